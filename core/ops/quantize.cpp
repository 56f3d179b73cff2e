// Between real numbers and their integer or small-float codes: real = (code - zero_point) * scale.
// The parameters broadcast against x; along an axis with a `block`, one serves that many indices.
#include <cmath>

#include "core/ops/indexing.h"
#include "core/ops/narrowing.h"
#include "core/ops/support.h"

namespace reaxis {
namespace {

void checkParameters(const Op& op) {
  const Ints blocks = op.ints("block");
  check(std::ssize(blocks) == op.rank(kData) &&
            std::ranges::all_of(blocks, [](int64_t block) { return block >= 1; }),
        "expected a block of 1 or more for each of {} axes, found {}", op.rank(kData), blocks);
  Dims shape = op.shape(kData);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = ceilDiv(shape[axis], blocks[axis]);
  checkBroadcastsTo(op, kScale, shape);
  checkBroadcastsTo(op, kZeroPoint, shape);
}

/// The attribute `to` if it is set, or else the type of the operand `like`, or else u8.
DType resultDType(const Op& op, int like) {
  if (op.attributes.has("to")) return op.attribute("to").get<DType>();
  return op.has(like) ? op.type(like).dtype : DType::U8;
}

Types inferQuantize(const Op& op) {
  checkParameters(op);
  checkDType(op, kZeroPoint, resultDType(op, kZeroPoint));
  return {{resultDType(op, kZeroPoint), op.shape(kData)}};
}

Types inferDequantize(const Op& op) {
  checkParameters(op);
  checkDType(op, kZeroPoint, op.type(kData).dtype);
  return {{resultDType(op, kScale), op.shape(kData)}};
}

AxisRule blockedRule(const Op& op) {
  AxisRule rule = elementwiseRule(op);
  const Ints blocks = op.ints("block");
  for (size_t axis = 0; axis < blocks.size(); ++axis) {
    if (blocks[axis] > 1) rule.labels[axis].role = Role::Touched;
  }
  return rule;
}

/// The parameter for each element of the data; zeros if it is absent.
Floats parameterValues(const Op& op, int operand) {
  const Ints& shape = op.data(kData).shape();
  if (!op.has(operand)) return Floats(elementCount(shape));
  const Ints blocks = op.ints("block");
  Tensor parameter = op.data(operand);
  for (int own = 0; own < parameter.rank(); ++own) {
    const int axis = own + op.rank(kData) - parameter.rank();
    if (blocks[axis] == 1 || parameter.shape()[own] == 1) continue;
    Ints indices = countUp(0, shape[axis]);
    for (int64_t& index : indices) index /= blocks[axis];
    parameter = takeAlong(parameter, own, indices);
  }
  return broadcastValues<double>(parameter, shape);
}

Tensors evaluateQuantize(const Op& op) {
  const DType to = op.results[0].dtype;
  const Ints shape = resultShape(op);
  const Floats scales = parameterValues(op, kScale);
  const Floats zeros = parameterValues(op, kZeroPoint);
  Floats values = op.data(kData).values<double>();
  for (size_t i = 0; i < values.size(); ++i) {
    const float steps = static_cast<float>(values[i]) / static_cast<float>(scales[i]);
    values[i] = isInteger(to) ? std::nearbyint(steps) : steps;
    if (zeros[i] != 0) values[i] += zeros[i];  // Adding 0 would lose the sign of -0.
  }
  return {overflowsToSpecials(op) ? unsaturated(to, shape, values) : saturated(to, shape, values)};
}

Tensors evaluateDequantize(const Op& op) {
  const Floats scales = parameterValues(op, kScale);
  const Floats zeros = parameterValues(op, kZeroPoint);
  Floats values = op.data(kData).values<double>();
  for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - zeros[i]) * scales[i];
  return {Tensor::of(op.results[0].dtype, resultShape(op), values)};
}

Tensors evaluateDynamicQuantize(const Op& op) {
  const std::vector<float> x = op.data(kData).values<float>();
  float low = 0;
  float high = 0;
  for (float value : x) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const float scale = high == low ? 1 : (high - low) / 255;
  const float zero = std::nearbyint(-low / scale);
  Floats codes;
  for (float value : x) codes.push_back(std::nearbyint(value / scale) + zero);
  return {saturated(DType::U8, resultShape(op), codes), Tensor::scalar(DType::F32, scale),
          saturated(DType::U8, {}, {zero})};
}

}  // namespace

// None of these folds: a runtime wants to see the integer weights.
void addQuantizeOps(OpDefs& ops) {
  const std::vector<OperandDef> operands = {{"x"}, {"scale"}, {"zero_point", Arity::Optional}};
  const AttributeDef block = {"block", Kind::PerAxis, 1};
  const AttributeDef to = {.name = "to", .kind = Kind::DType, .optional = true};
  ops.push_back({
      .name = "quantize",
      .summary = "x / scale, rounded, plus zero_point, in the type `to` or that of the zero point.",
      .operands = operands,
      .attributes = {block, to, {"saturate", Kind::Bool, true}},
      .infer = inferQuantize,
      .axes = blockedRule,
      .evaluate = evaluateQuantize,
      .folds = false,
      .traits = withTraits({.example = "(f32[2, 3, 4], f32[3, 1])"}),
  });
  ops.push_back({
      .name = "dequantize",
      .summary = "(x - zero_point) * scale, in the type `to` or that of the scale.",
      .operands = operands,
      .attributes = {block, to},
      .infer = inferDequantize,
      .axes = blockedRule,
      .evaluate = evaluateDequantize,
      .folds = false,
      .traits = withTraits({.example = "(i8[2, 3, 4], f32[3, 1])"}),
  });
  ops.push_back({
      .name = "dynamic_quantize",
      .summary = "x as u8, with the scale and zero point that fit its range and 0.",
      .operands = {{"x"}},
      .infer =
          [](const Op& op) {
            checkDType(op, kData, DType::F32);
            return Types{{DType::U8, op.shape(kData)}, {DType::F32}, {DType::U8}};
          },
      .axes = [](const Op& op) { return AxisRule::carried(op.rank(kData)); },
      .evaluate = evaluateDynamicQuantize,
      .folds = false,
  });
}

}  // namespace reaxis
