#include "frontends/cli/pass_printer.h"

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/option_error.h"
#include "frontends/testing/line_diff.h"
#include "reaxis/text.h"

namespace reaxis::cli {
namespace {

std::string headed(std::string_view when, const std::string& pass, std::string_view text) {
  return fmt::format("{}{} {} -----\n{}", kDumpHeading, when, pass, text);
}

void printDump(std::string_view when, const std::string& pass, std::string_view text) {
  clearProgress();
  fmt::print(stderr, "{}\n", headed(when, pass, text));
}

}  // namespace

PassPrinter::PassPrinter(DumpFlags flags, const Format& format) : flags_(std::move(flags)) {
  Strings known;
  for (const PassInfo& pass : registeredPasses()) known.push_back(pass.name);
  for (const std::vector<Pass>* passes : {&format.opening, &format.lowering}) {
    for (const Pass& pass : *passes) {
      if (!contains(known, pass.name)) known.push_back(pass.name);
    }
  }
  if (!format.lowering.empty()) {
    lowering_ = known.emplace_back("lower-for-" + format.name());
    firstOfLowering_ = format.lowering[0].name;
  }
  const auto checkNames = [&](const Strings& names) {
    for (const std::string& name : names) {
      check(contains(known, name), "unknown pass '{}'; the passes are: {}", name,
            fmt::join(known, ", "));
    }
  };
  blameOption({"--print-ir-before"}, [&] { checkNames(flags_.before); });
  blameOption({"--print-ir-after"}, [&] { checkNames(flags_.after); });
}

PassObserver PassPrinter::observer() {
  return {[this](const Pass& pass, const Graph& graph) { beforePass(pass, graph); },
          [this](const Pass& pass, const Graph& graph, bool changed, double seconds) {
            timings_.emplace_back(pass.name, seconds);
            afterPass(pass, graph, changed);
          }};
}

void PassPrinter::beforePass(const Pass& pass, const Graph& graph) {
  if (latest_.empty() && (flags_.diff || !flags_.folder.empty())) latest_ = dump(graph);
  if (!folder_ && !flags_.folder.empty())
    folder_.emplace(flags_.folder).add("input", headed("before", pass.name, latest_));
  if (pass.name == firstOfLowering_ && contains(flags_.before, lowering_))
    printDump("before", lowering_, dump(graph));
  if (pass.name == "convert-layout" && contains(flags_.after, lowering_))
    printDump("after", lowering_, dump(graph));
  if (flags_.beforeAll || contains(flags_.before, pass.name))
    printDump("before", pass.name, dump(graph));
}

void PassPrinter::afterPass(const Pass& pass, const Graph& graph, bool changed) {
  const std::string earlier = latest_.empty() ? "" : std::exchange(latest_, dump(graph));
  if (folder_) folder_->add(pass.name, headed("after", pass.name, latest_));
  if (!flags_.diff) {
    if (dumpsAfter(pass, changed)) printDump("after", pass.name, dump(graph));
  } else if (earlier != latest_ && (flags_.after.empty() || contains(flags_.after, pass.name))) {
    printDump("changed by", pass.name, lineDiff(earlier, latest_));
  }
}

bool PassPrinter::dumpsAfter(const Pass& pass, bool changed) const {
  if (flags_.afterChange && !changed) return false;
  return flags_.afterAll || contains(flags_.after, pass.name) ||
         (flags_.afterChange && flags_.after.empty());
}

void PassPrinter::printTimings() const {
  if (!flags_.timing) return;
  double total = 0;
  for (const auto& [name, seconds] : timings_) {
    fmt::print(stderr, "{:10.2f} ms  {}\n", 1e3 * seconds, name);
    total += seconds;
  }
  fmt::print(stderr, "{:10.2f} ms  all passes\n", 1e3 * total);
}

}  // namespace reaxis::cli
