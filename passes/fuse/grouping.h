#pragma once

#include <functional>

#include "core/ir/op_hooks.h"
#include "reaxis/builder.h"

namespace reaxis {

/// Adds a `fused` node with that origin. `fill` builds its region and gives the results.
inline ValueIds addFused(Builder& builder, const Origin& origin,
                         const std::function<ValueIds(Builder&)>& fill) {
  Graph& graph = builder.graph();
  Builder inner(graph, graph.addRegion());
  ValueIds results = fill(inner);
  graph[inner.region()].results = std::move(results);
  return builder.insert(
      {.def = &builtInOp("fused"), .origin = origin, .regions = {inner.region()}});
}

/// Adds a copy of `node` whose first operand is `x`, with the shapes that `node` has.
inline ValueIds addAgainOn(Builder& builder, Node node, ValueId x) {
  std::vector<Type> types = builder.graph().op(node).results;
  for (Type& type : types) type.dtype = DType::Unknown;
  node.operands[0] = x;
  return builder.insert(std::move(node), types);
}

}  // namespace reaxis
