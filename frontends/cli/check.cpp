// reaxis check: whether two models compute the same, or a back end takes all of one.
#include "core/support/check.h"
#include "core/support/quoting.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/check_models.h"
#include "frontends/driver/convert.h"
#include "frontends/driver/entry_points.h"
#include "frontends/report/fit_wording.h"
#include "frontends/report/json.h"
#include "passes/layout/ports.h"

namespace reaxis::cli {
namespace {

/// The flags mean what they meant to the conversion that made the second model.
std::vector<ChangedPort> changedPorts(const Graph& first, const ConvertOptions& options) {
  return blameOption({Setting::InputLayout, " or ", Setting::OutputLayout}, [&] {
    Strings notes;
    std::vector<ChangedPort> ports;
    for (const layout::PortChange& change : layout::findPortChanges(first, options.layout, notes)) {
      check(change.choices.size() == 1, "expected the layout that was chosen, found 'auto'");
      const Port& port = (change.isInput ? first.inputs : first.outputs)[change.position];
      ports.push_back({change.isInput, port.name, change.current.name(), change.choices[0].name()});
    }
    return ports;
  });
}

std::string verdict(const OutputCheck& output) {
  if (!output.difference.mismatch.empty()) return "DIFFERS: " + output.difference.mismatch;
  return output.vacuous ? "matches, but has no finite element" : "matches";
}

void checkFit(const CheckFlags& flags) {
  const TargetFit fit = checkTarget(flags.first, flags.target, flags.ports.load);
  fmt::print("{}", flags.json ? report::fitJson(fit) : report::fitText(fit) + '\n');
  std::fflush(stdout);
  check(fit.fallbacks.empty(), "{} does not run wholly on {}", flags.first, fit.target);
}

}  // namespace

CheckResult compareModels(const Readable& firstModel, const Readable& secondModel,
                          const CheckFlags& flags,
                          const std::function<void(const std::string&)>& progress) {
  progress("reading " + firstModel.name().string());
  ConvertOptions conversion = checkedOptions(parseConversion(flags.ports), outputFormat("-", {}));
  conversion.progress = nullptr;
  Graph first = loadFrom(firstModel, loadOptionsOf(conversion));
  const InterfaceChange change = changeInterface(first, conversion);
  fixExtents(first, conversion);
  progress("reading " + secondModel.name().string());
  const Graph second = loadFrom(secondModel, flags.ports.load);
  const CheckOptions options{flags.tolerance, changedPorts(first, conversion),
                             change.roundedOutputs};
  progress("running both models");
  return checkModels(first, second, inputData(first, flags.data, change.ranges), options);
}

void checkCommand(const CheckFlags& flags) {
  if (flags.second.empty() == flags.target.empty())
    throw UsageError({"expected either a second model or ", Setting::Target});
  if (flags.json && flags.target.empty()) throw UsageError({"--json: expected ", Setting::Target});
  if (flags.second.empty()) return checkFit(flags);
  const CheckResult result =
      compareModels(Readable::file(flags.first), Readable::file(flags.second), flags, showProgress);
  clearProgress();
  for (const OutputCheck& output : result.outputs) {
    fmt::print("{}: largest error {:.3g}, {}\n", quotedIfNeeded(output.name),
               output.difference.largestError, verdict(output));
  }
  std::fflush(stdout);
  check(result.matches(), "the models differ, first at {}", result.firstDifference);
}

}  // namespace reaxis::cli
