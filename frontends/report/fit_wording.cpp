#include "frontends/report/fit_wording.h"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "frontends/report/wording.h"

namespace reaxis::report {

std::string fitText(const TargetFit& fit) {
  const std::string runs =
      legible(fit.target) + (fit.assumesQuantization ? ", after quantization, runs" : " runs");
  if (fit.fallbacks.empty()) return fmt::format("{} all {} operators", runs, fit.operators);
  std::string text =
      fmt::format("{} {} of {} operators, in {} partition{}; the others fall back:", runs,
                  fit.operators - std::ssize(fit.fallbacks), fit.operators, fit.partitions,
                  fit.partitions == 1 ? "" : "s");
  std::map<std::pair<std::string, std::string>, std::vector<const Fallback*>> groups;
  for (const Fallback& fallback : fit.fallbacks)
    groups[{fallback.op, fallback.reason}].push_back(&fallback);
  for (const auto& [key, group] : groups) {
    text += fmt::format("\n  {} x {}, {}`{}`: {}", group.size(), legible(key.first),
                        group.size() == 1 ? "" : "first ", legible(group[0]->name),
                        legible(key.second));
  }
  return text;
}

}  // namespace reaxis::report
