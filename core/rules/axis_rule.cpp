#include "reaxis/axis_rule.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/rules/rule_words.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

std::string labelName(int label) {
  return label < 26 ? std::string(1, static_cast<char>('a' + label)) : fmt::format("x{}", label);
}

std::string portsText(const std::vector<PortAxes>& ports) {
  std::vector<std::string> texts;
  for (const PortAxes& port : ports) {
    if (!port.labels) {
      texts.emplace_back(port.listAxis ? "per-axis" : "fixed");
      continue;
    }
    std::vector<std::string> names;
    for (int label : *port.labels) names.push_back(labelName(label));
    texts.push_back(fmt::format("({})", fmt::join(names, ", ")));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

}  // namespace

AxisRule AxisRule::carried(int rank, int operands, int results) {
  check(std::min({rank, operands, results}) >= 0,
        "AxisRule::carried: expected counts of 0 or more, found {}, {} and {}", rank, operands,
        results);
  return {std::vector<Label>(rank), std::vector(operands, run(0, rank)),
          std::vector(results, run(0, rank))};
}

PortAxes AxisRule::run(int first, int count) {
  check(count >= 0, "AxisRule::run: expected a count of 0 or more, found {}", count);
  std::vector<int> labels(count);
  std::iota(labels.begin(), labels.end(), first);
  return {std::move(labels)};
}

PortAxes AxisRule::broadcast(int rank, int resultRank) {
  return {run(resultRank - rank, rank).labels, true};
}

int AxisRule::addLabel(Label label) {
  labels.push_back(label);
  return static_cast<int>(labels.size()) - 1;
}

std::string_view wordFor(Role role) {
  constexpr std::array kWords = {"carried", "touched",    "reduced", "row",
                                 "column",  "contracted", "pinned"};
  return kWords[static_cast<int>(role)];
}

std::string_view wordFor(Place place) {
  constexpr std::array kWords = {"anywhere", "first", "together", "last"};
  return kWords[static_cast<int>(place)];
}

std::string toString(const AxisRule& rule) {
  std::vector<std::string> notes;
  for (int i = 0; i < std::ssize(rule.labels); ++i) {
    const Label& label = rule.labels[i];
    if (label.role == Role::Carried && label.place == Place::Anywhere) continue;
    std::string& note =
        notes.emplace_back(fmt::format("{}: {}", labelName(i), wordFor(label.role)));
    if (label.grain > 1) note += fmt::format(" by {}", label.grain);
    if (label.place != Place::Anywhere) note += fmt::format(" {}", wordFor(label.place));
  }
  return fmt::format("{} -> {}{}{}", portsText(rule.operands), portsText(rule.results),
                     notes.empty() ? "" : " where ", fmt::join(notes, ", "));
}

}  // namespace reaxis
