// Accelerators hold tensors of at most four axes. An op with more runs on a view that has four:
//
//     concat(f32[2, 3, 4, 5, 6], ...) {axis = 4}  =>  concat(f32[2, 3, 20, 6], ...) {axis = 3}
//
// The reshapes around it cancel once its neighbours have been lowered too.
#include "core/ir/op_hooks.h"
#include "core/rules/arrangement.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

constexpr int kViewRank = 4;

bool onlyRegroupsAxes(const Arrangement& arrangement) {
  return std::ranges::all_of(arrangement.layouts, &Layout::isRowMajor) &&
         std::ranges::all_of(arrangement.listOrders, &Ints::empty);
}

/// The op at a rank of at most four, if its axis rule lets enough axes merge.
std::optional<Op> withFourAxes(const Op& op) {
  const std::optional<AxisRule> rule = axisRuleOf(op);
  if (!rule || highestRank(op) <= kViewRank) return std::nullopt;
  for (int port : {op.operandCount(), 0}) {
    for (Arrangement& arrangement : arrange(op, *rule, {.port = port, .maxRank = kViewRank})) {
      if (onlyRegroupsAxes(arrangement) && highestRank(arrangement.op) <= kViewRank)
        return std::move(arrangement.op);
    }
  }
  return std::nullopt;
}

Replacement runOnFourAxes(const Original& op) {
  const std::optional<Op> lower = withFourAxes(op);
  if (!lower) return std::nullopt;
  Node node = op.node;
  node.attributes = lower->attributes;
  for (int i = 0; i < op.operandCount(); ++i) {
    if (op.has(i) && op.shape(i) != lower->shape(i))
      node.operands[i] = op.operand(i).reshaped(lower->shape(i));
  }
  ValueIds results = op.builder.insert(node, lower->results);
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = op.builder.reshape(results[i], op.results[i].shape);
  return results;
}

Replacement transposeMergedAxes(const Original& op) {
  if (!hasLayouts(op.shape(0))) return std::nullopt;
  const auto [shape, perm] = Layout::transposed(op.shape(0), op.ints("perm")).reordering();
  if (std::ssize(perm) >= op.rank(0)) return std::nullopt;
  if (perm.size() <= 1) return op.x().reshaped(op.result().shape);
  return op.x().reshaped(shape).transposed(perm).reshaped(op.result().shape);
}

/// One axis moves into its place, which takes four merged axes, and there joins the one before it.
Replacement placeOneAxisFirst(const Original& op) {
  if (op.rank(0) <= kViewRank || !hasLayouts(op.shape(0))) return std::nullopt;
  const auto [shape, perm] = Layout::transposed(op.shape(0), op.ints("perm")).reordering();
  if (std::ssize(perm) <= kViewRank) return std::nullopt;
  Ints first = countUp(0, std::ssize(perm));
  const auto [place, wanted] = std::ranges::mismatch(first, perm);
  const auto moved = std::ranges::find(first, *wanted);
  std::rotate(place, moved, moved + 1);
  return op.x()
      .reshaped(shape)
      .transposed(first)
      .transposed(permuted(inverted(first), perm))
      .reshaped(op.result().shape);
}

}  // namespace

Decompositions fourAxesDecompositions() {
  return {
      {"view-of-four-axes", {}, {"rank"}, runOnFourAxes, Stage::AfterLayout, true},
      {"transpose-of-merged-axes",
       {"transpose"},
       {"rank"},
       transposeMergedAxes,
       Stage::AfterLayout},
      {"transpose-one-axis-first", {"transpose"}, {"rank"}, placeOneAxisFirst, Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
