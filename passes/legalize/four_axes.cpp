// Accelerators hold tensors of at most four axes. An op with more runs on a view that has four:
//
//     concat(f32[2, 3, 4, 5, 6], ...) {axis = 4}  =>  concat(f32[2, 3, 20, 6], ...) {axis = 3}
//
// The reshapes around it cancel once its neighbours have been lowered too.
#include "core/ir/op_hooks.h"
#include "core/rules/arrangement.h"
#include "passes/legalize/decomposition.h"
#include "passes/simplify/rules.h"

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

/// `view` is the same op on the same elements in other shapes.
Replacement runAs(const Original& op, const std::optional<Op>& view) {
  if (!view) return std::nullopt;
  Node node = op.node;
  node.attributes = view->attributes;
  for (int i = 0; i < op.operandCount(); ++i) {
    if (op.has(i) && op.shape(i) != view->shape(i))
      node.operands[i] = op.operand(i).reshaped(view->shape(i));
  }
  ValueIds results = op.builder.insert(node, view->results);
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = op.builder.reshape(results[i], op.results[i].shape);
  return results;
}

Replacement runOnFourAxes(const Original& op) { return runAs(op, withFourAxes(op)); }

Replacement addLeadingAxes(const Original& op) {
  if (op.results.size() != 1 || highestRank(op) >= kViewRank) return std::nullopt;
  Dims shape = op.result().shape;
  shape.insert(shape.begin(), kViewRank - shape.size(), 1);
  return runAs(op, withResultShape(op, shape));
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
      {"leading-unit-axes", {}, {"low_rank"}, addLeadingAxes, Stage::AfterLayout, true},
      {"transpose-of-merged-axes",
       {"transpose"},
       {"rank"},
       transposeMergedAxes,
       Stage::AfterLayout},
      {"transpose-one-axis-first", {"transpose"}, {"rank"}, placeOneAxisFirst, Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
