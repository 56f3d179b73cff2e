// Products and choices for a back end that broadcasts their operands only in part, or not at all.
#include "core/ops/operands.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

Expression withLeadingUnitAxes(Expression x, int rank) {
  Dims shape = x.shape();
  shape.insert(shape.begin(), rank - x.rank(), 1);
  return x.reshaped(shape);
}

Expression expandedTo(Expression x, const Dims& whole) {
  x = withLeadingUnitAxes(x, static_cast<int>(whole.size()));
  Dims repeats = whole;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == whole[axis]) repeats[axis] = 1;
  }
  return x.shape() == whole ? x : x.apply("expand", {}, {{"shape", repeats}}).reshaped(whole);
}

/// Each branch is a scalar or has the result's shape, and the condition has its rank.
Replacement chooseAmongWholeBranches(const Original& op) {
  const Dims& whole = op.result().shape;
  const auto isScalar = [&](int i) { return product(op.shape(i)) == 1; };
  const auto branch = [&](int i) {
    return isScalar(i) ? op.operand(i).reshaped({}) : expandedTo(op.operand(i), whole);
  };
  const ValueIds operands = {withLeadingUnitAxes(op.x(), op.result().rank()), branch(1), branch(2)};
  if (operands == op.node.operands) return std::nullopt;
  return op.x().with(op.builder.add("where", operands)).reshaped(whole);
}

Replacement multiplyEqualBatches(const Original& op) {
  ValueIds operands = op.node.operands;
  for (int side : {kA, kB}) {
    Dims whole = op.result().shape;
    std::copy(op.shape(side).end() - 2, op.shape(side).end(), whole.end() - 2);
    operands[side] = expandedTo(op.operand(side), whole);
  }
  if (operands == op.node.operands) return std::nullopt;
  return op.x().with(op.builder.add("matmul", operands, op.attributes)).reshaped(op.result().shape);
}

/// Neighbouring matrices on the left that meet the same one on the right are one tall matrix.
Replacement stackRows(const Original& op) {
  if (op.flag("transpose_a") || op.flag("transpose_result") || op.has(kBias)) return std::nullopt;
  const int rank = op.result().rank();
  const Expression a = withLeadingUnitAxes(op.x(), rank);
  const Expression b = withLeadingUnitAxes(op.operand(kB), rank);
  int kept = rank - 2;
  while (kept > 0 && b.shape()[kept - 1] == 1) --kept;
  if (extentOf(a.shape(), kept, rank - 2) == 1) return std::nullopt;
  const auto stacked = [&](Expression x) {
    Dims shape(x.shape().begin(), x.shape().begin() + kept);
    shape.insert(shape.end(), {extentOf(x.shape(), kept, rank - 1), x.shape().back()});
    return x.reshaped(shape);
  };
  return stacked(a).apply("matmul", {stacked(b)}, op.attributes).reshaped(op.result().shape);
}

/// A product is the transposed product of the transposed operands in the other order.
Replacement multiplyInOtherOrder(const Original& op) {
  if (op.has(kBias)) return std::nullopt;
  const bool swaps = op.flag("transpose_result");
  if (!op.operands[swaps ? kB : kA].data) return std::nullopt;
  Attributes attributes = op.attributes;
  attributes.set("transpose_result", !swaps);
  return op.again(op.x(), attributes).matrixTransposed();
}

}  // namespace

Decompositions broadcastingDecompositions() {
  constexpr Stage kLate = Stage::AfterLayout;
  return {
      {"where-of-whole-branches", {"where"}, {"broadcast"}, chooseAmongWholeBranches, kLate},
      {"matmul-of-stacked-rows", {"matmul"}, {"broadcast"}, stackRows, kLate},
      {"matmul-of-equal-batches", {"matmul"}, {"broadcast"}, multiplyEqualBatches, kLate},
      {"matmul-with-constant-last", {"matmul"}, {"constant"}, multiplyInOtherOrder, kLate},
  };
}

}  // namespace reaxis::legalization
