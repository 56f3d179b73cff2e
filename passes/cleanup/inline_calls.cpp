#include "core/rewrite/walk.h"
#include "passes/cleanup/cleanup.h"

namespace reaxis {

bool inlineCalls(Graph& graph, const std::function<bool(const Node&)>& test) {
  const auto inlineCall = [&](Builder& builder, const Node& node) -> Replacement {
    if (!node.is("call") || !test(node)) return std::nullopt;
    const size_t firstCopy = graph.nodeCount();
    ValueIds results = inlineRegion(builder, node.regions[0], node.operands);
    for (size_t i = firstCopy; i < graph.nodeCount() && !node.origin.name.empty(); ++i) {
      std::string& name = graph[static_cast<NodeId>(i)].origin.name;
      if (!name.empty()) name.insert(0, node.origin.name + "/");
    }
    return results;
  };
  bool changed = false;
  while (rewriteNodes(graph, inlineCall)) changed = true;
  // An operand may say more than the argument did, as a constant shape does.
  if (changed) inferAllTypes(graph);
  return changed;
}

}  // namespace reaxis
