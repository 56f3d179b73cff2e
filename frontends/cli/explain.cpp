// reaxis explain: why each transpose stays.
#include "core/support/check.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/terminal.h"
#include "frontends/report/json.h"
#include "frontends/report/wording.h"

namespace reaxis::cli {

void explainCommand(const ExplainFlags& flags) {
  const Explanation explanation = explain(
      flags.input, {parseConversion(flags.conversion), flags.format, "", flags.report.page});
  clearProgress();
  fmt::print("{}", flags.report.json ? report::explanationJson(explanation)
                                     : report::explanationText(explanation));
}

}  // namespace reaxis::cli
