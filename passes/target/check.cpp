#include "passes/target/check.h"

#include <algorithm>

#include "core/ir/op_hooks.h"

namespace reaxis {

namespace {

void addBrokenLimits(const Graph& graph, const Target& target, RegionId region,
                     Refusals& refusals) {
  for (NodeId id : graph[region].nodes) {
    const Node& node = graph[id];
    const std::vector<Target::Limit> limits = target.limitsOn(graph, node);
    const auto broken = std::ranges::find_if(
        limits, [](const Target::Limit& limit) { return !limit.reason.empty(); });
    if (broken != limits.end()) refusals.add(node, broken->reason);
    // A target answers for a group as a whole, and for an op that it lacks with all that is in it.
    if (node.def->groupsNodes || isOpaque(*node.def)) continue;
    for (RegionId inner : node.regions) addBrokenLimits(graph, target, inner, refusals);
  }
}

}  // namespace

Refusals findBrokenLimits(const Graph& graph, const Target& target) {
  Refusals refusals(graph);
  addBrokenLimits(graph, target, RegionId::Body, refusals);
  return refusals;
}

Pass checkLimits(NamedTarget target) {
  return {"check", [target = std::move(target)](Graph& graph) {
            findBrokenLimits(graph, *target.create(graph)).throwIfAny(target.title);
            return false;
          }};
}

}  // namespace reaxis
