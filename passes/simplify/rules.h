// The rewrites of simplify.
#pragma once

#include "core/rewrite/walk.h"

namespace reaxis {

Replacement mergePads(const Match& match);
Replacement foldPadIntoConv(const Match& match);

Rewrite implicitBroadcasting();

Replacement dropRequantize(const Match& match);
Replacement reshapeBeforeDequantize(const Match& match);
Replacement reshapeAfterQuantize(const Match& match);

/// Whether an op may be given another form.
using FormFilter = std::function<bool(const Op& proposed, const Op& current)>;

/// The op that gives the same elements as `op` in `shape`, which differs only in unit axes.
std::optional<Op> withResultShape(const Op& op, const Dims& shape);

/// Runs chains of ops with or without unit axes, where the reshapes around them then cancel. It
/// needs to know each value's readers, so it is a walk of its own. Returns whether it found any.
bool cancelUnitAxes(Graph& graph, const FormFilter& allows);

/// Adds a node like `original`, with its origin, and returns its only result.
inline ValueId addLike(Builder& builder, const Node& original, ValueIds operands,
                       Attributes attributes) {
  return builder.insert({original.def, std::move(operands), std::move(attributes), original.origin})
      .at(0);
}

/// The reshape that makes `value`, if both its shapes are known; or else null.
inline const Node* knownReshape(const Graph& graph, ValueId value) {
  const Node* node = graph.producer(value, "reshape");
  const bool isKnown =
      node != nullptr && node->operands.size() == 1 && graph[node->operands[0]].type.ranked;
  return isKnown ? node : nullptr;
}

}  // namespace reaxis
