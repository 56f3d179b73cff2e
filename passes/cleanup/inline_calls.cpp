// inline replaces each `call` and `fused` node by the nodes of its region.
#include "core/rewrite/walk.h"
#include "passes/cleanup/cleanup.h"

namespace reaxis {

bool inlineGroups(Graph& graph, const std::function<bool(const Node&)>& test) {
  const auto inlineGroup = [&](const Match& match) -> Replacement {
    const Node& node = match.node();
    if (!node.def->groupsNodes || !test(node)) return std::nullopt;
    const size_t firstCopy = graph.nodeCount();
    ValueIds results = inlineRegion(match.builder(), node.regions[0], node.operands);
    for (size_t i = firstCopy; i < graph.nodeCount() && !node.origin.name.empty(); ++i) {
      std::string& name = graph[static_cast<NodeId>(i)].origin.name;
      if (!name.empty()) name.insert(0, node.origin.name + "/");
    }
    return results;
  };
  const bool changed = applyRewrites(graph, {{"inline", {"call", "fused"}, inlineGroup}});
  // An operand may say more than the argument did, as a constant shape does.
  if (changed) inferAllTypes(graph);
  return changed;
}

Pass inlineAllGroups() {
  return {"inline",
          [](Graph& graph) { return inlineGroups(graph, [](const Node&) { return true; }); }};
}

}  // namespace reaxis
