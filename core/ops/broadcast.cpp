// A broadcast that is told which axis of the result each axis of its operand becomes, as XLA's
// BroadcastInDim and Nx's broadcast are.
#include "core/ops/broadcast.h"

#include <span>

#include "core/ops/support.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

// An extent that x already has becomes 1, which leaves its axis free to be split.
void canonicalizeBroadcast(Op& op) {
  Dims shape = op.dims("shape");
  const int64_t rank = std::ssize(shape);
  checkRankLimit(rank);
  Ints axes = op.ints("axes");
  check(std::ssize(axes) == op.rank(0), "expected a result axis for each of {} axes, found {}",
        op.rank(0), axes);
  for (size_t own = 0; own < axes.size(); ++own) {
    int64_t& axis = axes[own];
    check(axis >= -rank && axis < rank, "expected an axis of a rank-{} result, found {}", rank,
          axis);
    if (axis < 0) axis += rank;
    check(!contains(std::span(axes).first(own), axis), "expected distinct axes, found {}",
          op.ints("axes"));
  }
  op.attributes.set("axes", axes);
  const Dims before = alignedByAxes(op);
  const Dims after = broadcastShapes(before, shape);
  for (int64_t axis : axes) {
    if (before[axis] == after[axis]) shape[axis] = 1;
  }
  op.attributes.set("shape", shape);
}

AxisRule broadcastRule(const Op& op) {
  const Dims shape = op.dims("shape");
  const Ints axes = op.ints("axes");
  AxisRule rule = AxisRule::carried(op.results[0].rank());
  rule.attributesFollowResult = true;
  rule.operands[0].labels = {axes.begin(), axes.end()};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) rule.labels[axis] = {Role::Touched};
  }
  return rule;
}

Tensors evaluateBroadcast(const Op& op) {
  const Tensor aligned = op.data(0).transposed(orderOfAxes(op)).reshaped(toInts(alignedByAxes(op)));
  return {broadcastTo(aligned, resultShape(op))};
}

}  // namespace

Ints orderOfAxes(const Op& broadcast) {
  const Ints axes = broadcast.ints("axes");
  Ints order = countUp(0, std::ssize(axes));
  std::ranges::sort(order, {}, [&](int64_t own) { return axes[own]; });
  return order;
}

Dims alignedByAxes(const Op& broadcast) {
  const Ints axes = broadcast.ints("axes");
  Dims shape(broadcast.dims("shape").size(), 1);
  for (size_t own = 0; own < axes.size(); ++own) shape[axes[own]] = broadcast.shape(0)[own];
  return shape;
}

void addBroadcastOps(OpDefs& ops) {
  ops.push_back({
      .name = "broadcast",
      .summary = "Axis i of x becomes axis `axes[i]` of the result, and x is repeated to fill "
                 "`shape`, in which 1 keeps the extent of x.",
      .operands = {{"x"}},
      .attributes = {{"shape", Kind::PerAxis, 1}, {"axes", Kind::ResultAxes}},
      .canonicalize = canonicalizeBroadcast,
      .infer =
          [](const Op& op) {
            return Types{{op.type(0).dtype, broadcastShapes(alignedByAxes(op), op.dims("shape"))}};
          },
      .axes = broadcastRule,
      .evaluate = evaluateBroadcast,
      .isIdentity =
          [](const Op& op) {
            return !op.attributes.has("shape") && std::ranges::is_sorted(op.ints("axes"));
          },
      .copiedOperands = 1,
      .traits = withTraits({.example = "(f32[3]) {shape = [2, 3, 4], axes = [1]}"}),
  });
}

}  // namespace reaxis
