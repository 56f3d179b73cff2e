// An op that broadcasts its operands needs no copies of them.
//
//     %e = expand(%n) {shape = [1, 64]}
//     %y = div(%x, %e)                    =>  %y = div(%x, %n)
#include "passes/simplify/broadcasts.h"

#include "core/ops/support.h"
#include "passes/simplify/rules.h"

namespace reaxis {
namespace {

bool onlyBroadcasts(const Graph& graph, const Node& node) {
  if ((!node.is("expand") && !node.is("tile")) || node.operands.size() != 1) return false;
  const Dims& from = graph[node.operands[0]].type.shape;
  const Dims& to = graph[node.results[0]].type.shape;
  return std::equal(
      from.rbegin(), from.rend(), to.rbegin(),
      [](const Dim& before, const Dim& after) { return before == 1 || before == after; });
}

bool broadcastTogetherTo(const Graph& graph, const ValueIds& operands, const Dims& shape) {
  Dims whole;
  for (ValueId operand : operands) {
    if (!graph[operand].type.ranked) return false;
    whole = broadcastShapes(whole, graph[operand].type.shape);
  }
  return whole == shape;
}

Replacement readUnexpanded(const Match& match) {
  const Graph& graph = match.graph();
  const Node& node = match.node();
  for (size_t i = 0; i < node.operands.size(); ++i) {
    ValueIds operands = node.operands;
    operands[i] = beforeBroadcast(graph, operands[i]);
    if (operands[i] == node.operands[i]) continue;
    if (broadcastTogetherTo(graph, operands, graph[node.results[0]].type.shape))
      return ValueIds{addLike(match.builder(), node, operands, node.attributes)};
  }
  return std::nullopt;
}

}  // namespace

ValueId beforeBroadcast(const Graph& graph, ValueId value) {
  const NodeId producer = graph[value].producer;
  const bool isBroadcast = producer != NodeId::None && onlyBroadcasts(graph, graph[producer]);
  return isBroadcast ? graph[producer].operands[0] : value;
}

Rewrite implicitBroadcasting() {
  return {"broadcast-implicitly",
          {"add", "sub", "mul", "div", "min", "max", "pow", "where", "and", "or", "equal", "less",
           "less_equal", "greater", "greater_equal"},
          readUnexpanded};
}

}  // namespace reaxis
