// reaxis info: what a model takes, gives and holds.
#include "frontends/driver/info.h"

#include "core/support/check.h"
#include "frontends/cli/commands.h"
#include "frontends/report/json.h"

namespace reaxis::cli {

void infoCommand(const InfoFlags& flags) {
  const report::ModelInfo info = readInfo(Readable::file(flags.model), flags.load);
  fmt::print("{}", flags.json ? report::infoJson(info) : report::infoText(info));
}

}  // namespace reaxis::cli
