// Ops on quantized values, as their float twins between dequantize and quantize. The exporter makes
// integer operators of those again wherever TFLite has one.
#include "core/ops/operands.h"
#include "frontends/tflite/lower/lowering.h"

namespace reaxis::tflite {
namespace {

/// Lines a parameter up with the axis that has `trailing` axes after it, unless it is one number.
Expression parameter(const Site& op, int operand, int trailing = 0) {
  Dims shape = op.shape(operand);
  shape.resize(shape.size() + trailing, 1);
  return op.operand(operand).reshaped(product(shape) == 1 ? Dims{} : shape);
}

Expression dequantized(const Site& op, int operand, int trailing = 0) {
  const ValueId zero = op.has(operand + 2) ? parameter(op, operand + 2, trailing) : ValueId::None;
  return op.operand(operand).apply("dequantize",
                                   {parameter(op, operand + 1, trailing).cast(DType::F32), zero});
}

Expression quantized(const Site& op, Expression real, int scale) {
  return real.apply("quantize", {parameter(op, scale).cast(DType::F32), parameter(op, scale + 1)});
}

Replacement lowerProduct(const Site& op, bool isConv) {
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

Replacement lowerWrapped(const Site& op, const std::string& name) {
  ValueIds operands;
  for (int i = 0; i + kPerValue < op.operandCount(); i += kPerValue)
    operands.push_back(dequantized(op, i));
  return quantized(op, op.x().with(op.builder.add(name, operands, op.attributes)),
                   op.operandCount() - 2);
}

// TFLite has no product with an i32 result, but a float one is exact while its sums fit in 24 bits.
Replacement lowerIntegerProduct(const Site& op, bool isConv) {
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

void addIntegerOpLowerings(Lowerings& lowerings) {
  lowerings.insert({
      {"qlinear_conv", [](const Site& op) { return lowerProduct(op, true); }},
      {"qlinear_matmul", [](const Site& op) { return lowerProduct(op, false); }},
      {"conv_integer", [](const Site& op) { return lowerIntegerProduct(op, true); }},
      {"matmul_integer", [](const Site& op) { return lowerIntegerProduct(op, false); }},
  });
  for (const std::string name :
       {"add", "average_pool", "concat", "leaky_relu", "mul", "reduce", "sigmoid", "softmax"}) {
    lowerings.emplace("qlinear_" + name, [name](const Site& op) { return lowerWrapped(op, name); });
  }
}

}  // namespace reaxis::tflite
