#include "tests/support/moved_ops.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/ir/op_hooks.h"

namespace reaxis {
namespace {

bool isSpecialAndMovable(const Label& label) {
  return label.role != Role::Carried && label.place != Place::First && label.place != Place::Last;
}

bool hasMoved(const Op& before, const Op& after) {
  const std::optional<AxisRule> rule = axisRuleOf(before);
  if (!rule || rule->operands.empty() || !rule->operands[0].labels) return false;
  if (!std::ranges::is_permutation(before.shape(0), after.shape(0))) return false;
  const std::vector<int>& labels = *rule->operands[0].labels;
  const auto isSpecial = [&](int label) { return isSpecialAndMovable(rule->labels[label]); };
  const bool anyWillDo = std::ranges::none_of(labels, isSpecial);
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    if ((anyWillDo || isSpecial(labels[axis])) && before.shape(0)[axis] != after.shape(0)[axis])
      return true;
  }
  return false;
}

}  // namespace

std::set<std::string> movedOps(const Graph& before, const Graph& after) {
  const auto keyOf = [](const Graph& graph, NodeId id) {
    return std::pair(graph[id].def->name, graph[graph[id].results.at(0)].name);
  };
  std::map<std::pair<std::string, std::string>, NodeId> originals;
  before.forEachNode([&](NodeId id) { originals.emplace(keyOf(before, id), id); });
  std::set<std::string> moved;
  after.forEachNode([&](NodeId id) {
    const auto original = originals.find(keyOf(after, id));
    if (original != originals.end() &&
        hasMoved(before.op(before[original->second]), after.op(after[id]))) {
      moved.insert(after[id].def->name);
    }
  });
  return moved;
}

}  // namespace reaxis
