#include "passes/legalize/part_order.h"

#include <algorithm>
#include <span>
#include <unordered_set>

#include "core/ir/node_types.h"
#include "core/support/permutation.h"

namespace reaxis::legalization {
namespace {

/// Such a node goes first, since others may name the symbol without reading its results.
bool definesSymbol(const Graph& graph, const Node& node) {
  Strings known;
  const auto note = [&](const Dim& extent) {
    extent.forEachSymbol([&](const std::string& symbol) { known.push_back(symbol); });
  };
  forEachSymbolicDim(node.attributes, note);
  for (ValueId operand : node.operands) {
    if (operand == ValueId::None) continue;
    std::ranges::for_each(graph[operand].type.shape, note);
    std::ranges::for_each(graph[operand].contents.value_or(Dims{}), note);
  }
  return std::ranges::any_of(node.results, [&](ValueId result) {
    return std::ranges::any_of(graph[result].type.shape, [&](const Dim& extent) {
      return extent.symbolName() != nullptr && !contains(known, *extent.symbolName());
    });
  });
}

}  // namespace

void orderParts(Builder& builder, size_t firstNew, const ValueIds& results) {
  Graph& graph = builder.graph();
  std::vector<NodeId>& nodes = graph[builder.region()].nodes;
  const auto parts = std::span(nodes).subspan(firstNew);
  // A region reads values that are no operands.
  if (std::ranges::any_of(parts, [&](NodeId id) { return !graph[id].regions.empty(); })) return;
  ValueIds roots;
  for (NodeId id : parts) {
    if (definesSymbol(graph, graph[id])) roots.push_back(graph[id].results[0]);
  }
  roots.insert(roots.end(), results.begin(), results.end());

  std::unordered_set<NodeId> unplaced(parts.begin(), parts.end());
  nodes.resize(firstNew);
  // Each entry is a node, and the number of its operands that have been placed.
  std::vector<std::pair<NodeId, size_t>> path;
  const auto enter = [&](ValueId value) {
    if (value != ValueId::None && unplaced.erase(graph[value].producer) > 0)
      path.emplace_back(graph[value].producer, 0);
  };
  for (ValueId root : roots) {
    for (enter(root); !path.empty();) {
      auto& [id, placed] = path.back();
      if (placed < graph[id].operands.size()) {
        enter(graph[id].operands[placed++]);
      } else {
        nodes.push_back(id);
        path.pop_back();
      }
    }
  }
}

}  // namespace reaxis::legalization
