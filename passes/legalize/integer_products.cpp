// Exact products of integers, for a target that multiplies only matrices of floats.
#include "core/ops/operands.h"
#include "core/support/permutation.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

/// So many products of two bytes add up exactly in an f32.
constexpr int64_t kTermsInFloat = (1 << 24) / (UINT8_MAX * UINT8_MAX);

Replacement integerProductInRuns(const Original& op) {
  constexpr int64_t kMostRuns = 256;
  const bool isConv = op.is("conv_integer");
  if (isConv ? op.integer("groups") != 1 : !op.attributes.empty()) return std::nullopt;
  const int axisOfA = isConv ? 1 : op.rank(kA) - 1;
  const int axisOfB = isConv ? 1 : op.rank(kB) - 2;
  const Dim& depth = op.shape(kB)[axisOfB];
  const Dim taps = isConv ? extentOf(op.shape(kB), 2, op.rank(kB)) : 1;
  if (!allStatic({depth, taps}) || taps == 0) return std::nullopt;
  const int64_t run = kTermsInFloat / taps.value();
  if (depth.value() <= run || depth.value() > run * kMostRuns) return std::nullopt;
  std::optional<Expression> total;
  for (int64_t first = 0; first < depth.value(); first += run) {
    const int64_t count = std::min(run, depth.value() - first);
    ValueIds operands = op.node.operands;
    operands[kA] = op.operand(kA).sliced(axisOfA, first, count);
    operands[kB] = op.operand(kB).sliced(axisOfB, first, count);
    const Expression sums = op.x().with(op.builder.insert({op.def, operands, op.attributes})[0]);
    total = total ? *total + sums : sums;
  }
  return *total;
}

Replacement integerProductInI32(const Original& op) {
  if (!op.attributes.empty()) return std::nullopt;
  const auto centred = [&](int operand) {
    const Expression codes = op.operand(operand).cast(DType::I32);
    return op.has(operand + 2) ? codes - op.operand(operand + 2).cast(DType::I32) : codes;
  };
  return centred(kA).apply("matmul", {centred(kB)});
}

Replacement matmulAsSumOfProducts(const Original& op) {
  if (!isInteger(op.result().dtype) || op.real("alpha") != 1 || op.real("beta") != 1)
    return std::nullopt;
  const Expression a = op.flag("transpose_a") ? op.x().matrixTransposed() : op.x();
  const Expression b = op.flag("transpose_b") ? op.operand(kB) : op.operand(kB).matrixTransposed();
  const Expression terms = a.unsqueezed(a.rank() - 1) * b.unsqueezed(b.rank() - 2);
  Expression sums = terms.apply("reduce", {}, {{"kind", "sum"}, {"axes", Ints{terms.rank() - 1}}});
  if (op.flag("transpose_result")) sums = sums.matrixTransposed();
  return op.has(kBias) ? sums + op.operand(kBias) : sums;
}

}  // namespace

Decompositions integerProductDecompositions() {
  return {
      {"integer-product-in-runs",
       {"matmul_integer", "conv_integer"},
       {"op"},
       integerProductInRuns,
       Stage::Formulas},
      {"matmul-integer-in-i32", {"matmul_integer"}, {"op"}, integerProductInI32, Stage::Formulas},
      {"matmul-as-sum-of-products", {"matmul"}, {"integers"}, matmulAsSumOfProducts},
  };
}

}  // namespace reaxis::legalization
