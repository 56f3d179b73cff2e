// Where most of a value is thrown away, as all tokens but one are at the end of a classifier, the
// pass narrow is tried.
#include <algorithm>

#include "core/rewrite/walk.h"
#include "passes/legalize/expression.h"
#include "passes/narrow/narrow.h"
#include "passes/restructure/cuts.h"
#include "passes/restructure/rewrites.h"
#include "passes/restructure/trial.h"
#include "passes/target/operation.h"

namespace reaxis::restructuring {
namespace {

/// The slices and gathers that alone read a computed value, and keep at most half of it.
std::vector<NodeId> findWastefulCuts(const Graph& graph) {
  std::vector<int> readers(graph.valueCount());
  graph.forEachNode([&](NodeId id) {
    for (ValueId operand : graph[id].operands) {
      if (operand != ValueId::None) ++readers[indexOf(operand)];
    }
  });
  std::vector<NodeId> cuts;
  for (NodeId id : graph.body().nodes) {
    const Node& node = graph[id];
    if ((!node.is("slice") && !node.is("gather")) || readers[indexOf(node.operands[0])] > 1)
      continue;
    const Value& whole = graph[node.operands[0]];
    if (whole.producer == NodeId::None || whole.contents) continue;
    const std::optional<Cut> cut = cutOf(graph, node);
    if (cut && 2 * cut->count() <= whole.type.shape[cut->axis].value()) cuts.push_back(id);
  }
  return cuts;
}

}  // namespace

bool cropEarly(Graph& graph, Ledger& ledger) {
  const std::vector<NodeId> cuts = findWastefulCuts(graph);
  // A crop between a product and its dequantized weights would hide them from the integer kernel.
  if (cuts.empty() || programOf(graph, 0).isQuantized) return false;
  Graph trial = graph;
  rewriteNodes(trial, [&](Builder& builder, const Node& node) -> Replacement {
    if (!node.is("gather") || !contains(cuts, trial[node.results[0]].producer)) return std::nullopt;
    const Cut cut = cutOf(trial, node).value();
    return Expression(builder, node.operands[0])
        .sliced(cut.axis, cut.ranges[0].first, 1)
        .reshaped(trial[node.results[0]].type.shape);
  });
  if (!narrowStaticAxes(trial)) return false;
  foldConstants().run(trial);
  const auto timeOf = [&](Builder& builder, NodeId id) {
    return ledger.timeOf(builder, builder.graph()[id]);
  };
  return keepIfFaster("early-crop", cuts.back(), graph, std::move(trial), ledger, timeOf);
}

}  // namespace reaxis::restructuring
