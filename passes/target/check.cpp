#include "passes/target/check.h"

#include <algorithm>

#include "core/ir/op_hooks.h"

namespace reaxis {

namespace {

void addBrokenLimits(const Graph& graph, const Target& target, RegionId region, bool withFallbacks,
                     Refusals& refusals) {
  for (NodeId id : graph[region].nodes) {
    const Node& node = graph[id];
    const std::vector<Target::Limit> limits = target.limitsOn(graph, node);
    const auto broken = std::ranges::find_if(limits, [&](const Target::Limit& limit) {
      return !limit.reason.empty() && (withFallbacks || !limit.fallsBack);
    });
    if (broken != limits.end()) refusals.add(node, broken->reason);
    // A target answers for a group as a whole, and for an op that it lacks with all that is in it.
    if (node.def->groupsNodes || isOpaque(*node.def)) continue;
    for (RegionId inner : node.regions)
      addBrokenLimits(graph, target, inner, withFallbacks, refusals);
  }
}

}  // namespace

Refusals findBrokenLimits(const Graph& graph, const Target& target, bool withFallbacks) {
  Refusals refusals(graph);
  addBrokenLimits(graph, target, RegionId::Body, withFallbacks, refusals);
  return refusals;
}

Pass checkLimits(NamedTarget target, bool withFallbacks) {
  return {"check", [target = std::move(target), withFallbacks](Graph& graph) {
            // All of a profile's limits fall back.
            const bool asksFormatAlone = !withFallbacks && target.createWithoutProfile;
            const auto& create = asksFormatAlone ? target.createWithoutProfile : target.create;
            findBrokenLimits(graph, *create(graph), withFallbacks).throwIfAny(target.title);
            return false;
          }};
}

}  // namespace reaxis
