// Ops on quantized values, as their float twins between dequantize and quantize. fuse-quantized
// makes integer kernels of those again wherever the target has one.
#include "core/ops/operands.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

/// Lines a parameter up with the axis that has `trailing` axes after it, unless it is one number.
Expression parameter(const Original& op, int operand, int trailing = 0) {
  Dims shape = op.shape(operand);
  shape.resize(shape.size() + trailing, 1);
  return op.operand(operand).reshaped(product(shape) == 1 ? Dims{} : shape);
}

Expression dequantized(const Original& op, int operand, int trailing = 0) {
  const ValueId zero = op.has(operand + 2) ? parameter(op, operand + 2, trailing) : ValueId::None;
  return op.operand(operand).apply("dequantize",
                                   {parameter(op, operand + 1, trailing).cast(DType::F32), zero});
}

Expression quantized(const Original& op, Expression real, int scale) {
  return real.apply("quantize", {parameter(op, scale).cast(DType::F32), parameter(op, scale + 1)});
}

Replacement transposeAroundProduct(const Original& op) {
  if (op.attributes.empty()) return std::nullopt;
  const int b = op.is("qlinear_matmul") ? kBCodes : kB;
  const bool swapsResult = op.flag("transpose_result");
  ValueIds operands = op.node.operands;
  for (int i = 0; i < op.operandCount(); ++i) {
    // Parameters broadcast against the result.
    const bool swaps = i == kA || i == b ? op.flag(i == kA ? "transpose_a" : "transpose_b")
                                         : swapsResult && op.has(i) && product(op.shape(i)) != 1;
    if (swaps) operands[i] = op.operand(i).matrixTransposed();
  }
  const Expression result = op.x().with(op.builder.add(op.def->name, operands));
  return swapsResult ? result.matrixTransposed() : result;
}

Replacement lowerProduct(const Original& op, bool isConv) {
  // Parameters follow the result's axes, which are the operands' own only without flags.
  if (!isConv && !op.attributes.empty()) return std::nullopt;
  ValueIds others = {dequantized(op, kBCodes, isConv ? op.rank(kBCodes) - 1 : 0)};
  if (op.has(kIntegerBias)) {
    others.push_back(op.operand(kIntegerBias).cast(DType::F32) *
                     (parameter(op, kACodes + 1).cast(DType::F32) *
                      parameter(op, kBCodes + 1).cast(DType::F32)));
  }
  return quantized(
      op, dequantized(op, kACodes).apply(isConv ? "conv" : "matmul", others, op.attributes),
      kResultScale);
}

Replacement lowerWrapped(const Original& op, const std::string& name) {
  ValueIds operands;
  for (int i = 0; i + kPerValue < op.operandCount(); i += kPerValue)
    operands.push_back(dequantized(op, i));
  return quantized(op, op.x().with(op.builder.add(name, operands, op.attributes)),
                   op.operandCount() - 2);
}

// A float product is exact while its sums fit in 24 bits.
Replacement lowerIntegerProduct(const Original& op, bool isConv) {
  constexpr int64_t kLongestExactSum = (1 << 24) / (UINT8_MAX * UINT8_MAX);
  const Dim terms =
      isConv ? product({op.shape(1).begin() + 1, op.shape(1).end()}) : op.shape(0).back();
  if ((!isConv && !op.attributes.empty()) || !provedAtMost(terms, kLongestExactSum))
    return std::nullopt;
  const auto centred = [&](int operand, int trailing) {
    const Expression codes = op.operand(operand).cast(DType::F32);
    return op.has(operand + 2) ? codes - parameter(op, operand + 2, trailing).cast(DType::F32)
                               : codes;
  };
  return centred(0, 0)
      .apply(isConv ? "conv" : "matmul", {centred(1, isConv ? op.rank(1) - 1 : 0)}, op.attributes)
      .cast(DType::I32);
}

}  // namespace

Decompositions integerOpDecompositions() {
  Decompositions all = {{"integer-product-without-flags",
                         {"qlinear_matmul", "matmul_integer"},
                         {"op", "flags"},
                         transposeAroundProduct,
                         Stage::Formulas}};
  const auto add = [&](const std::string& op, Decompose apply) {
    all.push_back({op, {op}, {"op"}, std::move(apply), Stage::Formulas});
  };
  add("qlinear_conv", [](const Original& op) { return lowerProduct(op, true); });
  add("qlinear_matmul", [](const Original& op) { return lowerProduct(op, false); });
  add("conv_integer", [](const Original& op) { return lowerIntegerProduct(op, true); });
  add("matmul_integer", [](const Original& op) { return lowerIntegerProduct(op, false); });
  for (const std::string name :
       {"add", "average_pool", "concat", "leaky_relu", "mul", "reduce", "sigmoid", "softmax"}) {
    add("qlinear_" + name, [name](const Original& op) { return lowerWrapped(op, name); });
  }
  return all;
}

}  // namespace reaxis::legalization
