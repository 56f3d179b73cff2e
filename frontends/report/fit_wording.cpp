#include "frontends/report/fit_wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <vector>

#include "frontends/report/form_wording.h"
#include "frontends/report/wording.h"

namespace reaxis::report {

std::string estimateText(const TargetFit& fit) {
  return fit.nanoseconds ? ", in about " + timeText(*fit.nanoseconds) : "";
}

std::vector<std::string> fitLines(const TargetFit& fit) {
  const std::string runs =
      legible(fit.target) + (fit.assumesQuantization ? ", after quantization, runs" : " runs");
  if (fit.fallbacks.empty())
    return {fmt::format("{} all {} operators{}", runs, fit.operators, estimateText(fit))};
  std::vector lines = {
      fmt::format("{} {} of {} operators, in {} partition{}{}; the others fall back:", runs,
                  fit.operators - std::ssize(fit.fallbacks), fit.operators, fit.partitions,
                  fit.partitions == 1 ? "" : "s", estimateText(fit))};
  std::map<std::pair<std::string, std::string>, std::vector<const Fallback*>> groups;
  std::map<std::vector<std::string>, int> helped;
  for (const Fallback& fallback : fit.fallbacks) {
    groups[{fallback.op, fallback.reason}].push_back(&fallback);
    if (!fallback.flags.empty()) ++helped[fallback.flags];
  }
  for (const auto& [key, group] : groups) {
    lines.push_back(fmt::format("{} x {}, {}`{}`: {}", group.size(), legible(key.first),
                                group.size() == 1 ? "" : "first ", legible(group[0]->name),
                                legible(key.second)));
  }
  for (const auto& [flags, count] : helped)
    lines.push_back(fmt::format("`{}` would help {} of them", legible(commandLine(flags)), count));
  return lines;
}

std::string fitText(const TargetFit& fit) {
  return fmt::format("{}", fmt::join(fitLines(fit), "\n  "));
}

}  // namespace reaxis::report
