// Ops that take and give quantized values, with the scales and zero points as operands.
#include <array>
#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ops/conv.h"
#include "core/ops/matmul.h"
#include "core/ops/narrowing.h"

namespace reaxis {
namespace {

/// Where a product finds its operands.
struct Factors {
  int b, aZeroPoint, bZeroPoint;
  bool requantizes;
};
constexpr Factors kInteger = {1, 2, 3, false};
constexpr Factors kQLinear = {3, 2, 5, true};

std::vector<int> parametersOfA(const Factors& at) {
  return at.requantizes ? std::vector<int>{at.aZeroPoint, kAScale} : std::vector{at.aZeroPoint};
}

std::vector<int> parametersOfB(const Factors& at) {
  return at.requantizes ? std::vector<int>{at.bZeroPoint, kBScale} : std::vector{at.bZeroPoint};
}

Types productType(const Op& op, const Factors& at, const Dims& shape) {
  checkDType(op, at.aZeroPoint, op.type(0).dtype);
  checkDType(op, at.bZeroPoint, op.type(at.b).dtype);
  if (at.requantizes) {
    for (const int scale : std::array<int, 3>{kAScale, kBScale, kResultScale}) {
      const DType dtype = op.type(scale).dtype;
      check(isFloat(dtype) || dtype == DType::Unknown, "expected scales of floats, found {}",
            dtype);
    }
  } else {
    for (const DType dtype : {op.type(0).dtype, op.type(at.b).dtype})
      check(!isFloat(dtype), "expected factors of integers, found {}", dtype);
  }
  checkSingle(op, kResultScale);
  checkSingle(op, kResultZeroPoint);
  return {{at.requantizes ? op.type(kResultZeroPoint).dtype : DType::I32, shape}};
}

/// A parameter, or 0, with `trailing` unit axes added to line it up with a channel axis.
Tensor parameter(const Op& op, int operand, int trailing = 0) {
  if (!op.has(operand)) return Tensor::scalar(DType::I64, 0);
  if (op.data(operand).size() == 1) return op.data(operand).reshaped({});
  Ints shape = op.data(operand).shape();
  shape.resize(shape.size() + trailing, 1);
  return op.data(operand).reshaped(shape);
}

Tensor centred(const Tensor& codes, const Tensor& zeroPoint) {
  Floats values = codes.values<double>();
  const Floats zeros = broadcastValues<double>(zeroPoint, codes.shape());
  std::ranges::transform(values, zeros, values.begin(), std::minus<>());
  return Tensor::of(DType::F64, codes.shape(), values);
}

/// `scaleA` and `scaleB` broadcast against the sums.
Tensor requantized(const Op& op, const Tensor& sums, const Tensor& scaleA, const Tensor& scaleB) {
  const std::vector<float> a = broadcastValues<float>(scaleA, sums.shape());
  const std::vector<float> b = broadcastValues<float>(scaleB, sums.shape());
  const float scale = op.data(kResultScale).values<float>()[0];
  const double zero = op.data(kResultZeroPoint).values<double>()[0];
  const DType dtype = op.results[0].dtype;
  Floats values = sums.values<double>();
  for (size_t i = 0; i < values.size(); ++i) {
    const float steps = static_cast<float>(values[i]) * (a[i] * b[i] / scale);
    values[i] = (isInteger(dtype) ? std::nearbyint(steps) : steps) + zero;
  }
  return saturated(dtype, sums.shape(), values);
}

Types inferConv(const Op& op, const Factors& at) {
  const Dims shape = convShape(op, at.b);
  for (int operand : parametersOfA(at)) checkSingle(op, operand);
  for (int operand : parametersOfB(at)) checkBroadcastsTo(op, operand, {shape[1]});
  checkRank(op, kIntegerBias, 1);
  if (op.has(kIntegerBias))
    sameExtent(shape[1], op.shape(kIntegerBias)[0], "the length of the bias");
  return productType(op, at, shape);
}

void integerConvPadding(const Op& op, PaddingRule& rule, const Factors& at) {
  convPadding(op, rule, at.b, kIntegerBias, parametersOfB(at));
  if (!rule.factors.empty() && op.has(at.bZeroPoint)) rule.zeroPoint = at.bZeroPoint;
}

Tensor evaluateConv(const Op& op, const Factors& at) {
  const int spatial = op.rank(0) - 2;
  const Tensor sums = convolve(op, centred(op.data(0), parameter(op, at.aZeroPoint)),
                               centred(op.data(at.b), parameter(op, at.bZeroPoint, spatial + 1)),
                               op.has(kIntegerBias) ? &op.data(kIntegerBias) : nullptr);
  if (!at.requantizes) return sums.cast(DType::I32);
  return requantized(op, sums, parameter(op, kAScale), parameter(op, kBScale, spatial));
}

// A matrix's parameters broadcast against the result, so that they follow its layout as a bias
// does. They may vary along the matrix's own axes, apart from the inner one.
void checkMatrixParameters(const Op& op, int matrix, const std::vector<int>& parameters) {
  const bool isA = matrix == 0;
  Dims shape = op.shape(matrix);
  const std::span last = std::span(shape).last(2);
  if (op.flag(isA ? "transpose_a" : "transpose_b")) std::swap(last[0], last[1]);
  last[isA ? 1 : 0] = 1;
  if (op.flag("transpose_result")) std::swap(last[0], last[1]);
  for (int operand : parameters) checkBroadcastsTo(op, operand, shape);
}

Types inferIntegerMatmul(const Op& op, const Factors& at) {
  const Dims shape = matmulShape(op, 0, at.b);
  checkMatrixParameters(op, 0, parametersOfA(at));
  checkMatrixParameters(op, at.b, parametersOfB(at));
  checkBroadcastsTo(op, kIntegerBias, shape);
  return productType(op, at, shape);
}

AxisRule ruleWithParameters(const Op& op, const Factors& at) {
  AxisRule rule = matmulRule(op, 0, at.b);
  const std::vector<int>& labels = *rule.results[0].labels;
  for (int i = 1; i < op.operandCount(); ++i) {
    const bool isOfResult = i == kResultScale || i == kResultZeroPoint;
    if (i != at.b && !isOfResult && op.has(i) && product(op.shape(i)) != 1)
      rule.operands[i] = {std::vector(labels.end() - op.rank(i), labels.end()), true};
  }
  return rule;
}

/// A matrix with the given flag, less its zero point.
Tensor centredMatrix(const Op& op, int matrix, int zeroPoint, const char* flag) {
  const Tensor zero = parameter(op, zeroPoint);
  Ints shape = zero.shape();
  shape.insert(shape.begin(), std::max(2 - zero.rank(), 0), 1);
  if (op.flag(flag) != op.flag("transpose_result"))
    std::swap(shape[shape.size() - 2], shape.back());
  return centred(op.data(matrix), zero.reshaped(shape));
}

Tensor evaluateIntegerMatmul(const Op& op, const Factors& at) {
  const Tensor sums = matmulProduct(op, centredMatrix(op, 0, at.aZeroPoint, "transpose_a"),
                                    centredMatrix(op, at.b, at.bZeroPoint, "transpose_b"));
  if (!at.requantizes) return sums.cast(DType::I32);
  Floats biased = broadcastValues<double>(parameter(op, kIntegerBias), sums.shape());
  std::ranges::transform(biased, sums.values<double>(), biased.begin(), std::plus<>());
  return requantized(op, Tensor::of(DType::F64, sums.shape(), biased), parameter(op, kAScale),
                     parameter(op, kBScale));
}

std::vector<OperandDef> productOperands(const Factors& at, const std::string& a,
                                        const std::string& b) {
  if (!at.requantizes)
    return {{a}, {b}, {a + "_zero_point", Arity::Optional}, {b + "_zero_point", Arity::Optional}};
  return {{a},       {a + "_scale"}, {a + "_zero_point"},
          {b},       {b + "_scale"}, {b + "_zero_point"},
          {"scale"}, {"zero_point"}, {"bias", Arity::Optional}};
}

OpDef convOf(const char* name, const char* summary, const Factors& at) {
  return {
      .name = name,
      .summary = summary,
      .operands = productOperands(at, "x", "kernel"),
      .attributes = convAttributes(at.b),
      .canonicalize = dropDefaultWindowAttributes,
      .infer = [at](const Op& op) { return inferConv(op, at); },
      .axes = [at](const Op& op) { return convRule(op, at.b); },
      .evaluate = [at](const Op& op) { return Tensors{evaluateConv(op, at)}; },
      .traits = withTraits(
          {.padding = at.requantizes
                          ? +[](const Op& op,
                                PaddingRule& rule) { integerConvPadding(op, rule, kQLinear); }
                          : +[](const Op& op,
                                PaddingRule& rule) { integerConvPadding(op, rule, kInteger); },
           .example = at.requantizes
                          ? "(u8[1, 4, 8], f32[], u8[], u8[6, 4, 3], f32[], u8[], f32[], u8[])"
                          : "(u8[1, 4, 8], u8[6, 4, 3])"}),
  };
}

OpDef matmulOf(const char* name, const char* summary, const Factors& at) {
  return {
      .name = name,
      .summary = summary,
      .operands = productOperands(at, "a", "b"),
      .attributes = matmulFlags(0, at.b),
      .infer = [at](const Op& op) { return inferIntegerMatmul(op, at); },
      .axes = [at](const Op& op) { return ruleWithParameters(op, at); },
      .evaluate = [at](const Op& op) { return Tensors{evaluateIntegerMatmul(op, at)}; },
      .traits = withTraits(
          {.example = at.requantizes
                          ? "(u8[2, 3, 4], f32[], u8[], u8[4, 5], f32[], u8[], f32[], u8[])"
                          : "(u8[2, 3, 4], u8[4, 5])"}),
  };
}

// The remaining ops wrap an op on real numbers. Their operands are a value, its scale and its zero
// point for each operand of that op, and then the result's scale and zero point.

Op realOp(const Op& op, const std::string& name) {
  check(op.operandCount() % kPerValue == 2,
        "expected a scale and a zero point for each value and for the result, found {} operands",
        op.operandCount());
  Op real{&opNamed(name), op.attributes, {}, op.results};
  for (int i = 0; i + kPerValue < op.operandCount(); i += kPerValue)
    real.operands.push_back({.type = {DType::F32, op.shape(i)}});
  canonicalize(real);
  return real;
}

Types inferWrapped(const Op& op, const std::string& name) {
  Types results = inferResults(realOp(op, name));
  for (int i = 0; i < op.operandCount(); ++i) {
    if (i % kPerValue != 0 || i + kPerValue > op.operandCount()) checkSingle(op, i);
  }
  results[0].dtype = op.operands.back().type.dtype;
  return results;
}

AxisRule wrappedRule(const Op& op, const std::string& name) {
  AxisRule rule = axisRuleOf(realOp(op, name)).value();
  std::vector<PortAxes> ports(op.operands.size());
  for (size_t i = 0; i < rule.operands.size(); ++i) ports[i * kPerValue] = rule.operands[i];
  rule.operands = ports;
  return rule;
}

Tensors evaluateWrapped(const Op& op, const std::string& name) {
  const auto convert = [&](const char* how, const Tensor& x, int scale) {
    return evaluateOp({&opNamed(how),
                       {},
                       {operandOf(x), operandOf(parameter(op, scale).cast(DType::F32)),
                        operandOf(parameter(op, scale + 1))}})[0];
  };
  Op real = realOp(op, name);
  for (int i = 0; i < real.operandCount(); ++i)
    real.operands[i] = operandOf(convert("dequantize", op.data(i * kPerValue), i * kPerValue + 1));
  return {convert("quantize", evaluateOp(real)[0], op.operandCount() - 2)};
}

OpDef wrapped(const OpDef& real, const char* example) {
  const std::string name = real.name;
  return {
      .name = "qlinear_" + name,
      .summary = fmt::format("`{}` on quantized values. Each value is followed by its scale and "
                             "zero point, and those of the result come last.",
                             name),
      .operands = {{"x"}, {"x_scale"}, {"x_zero_point"}, {"rest", Arity::Variadic}},
      .attributes = real.attributes,
      .infer = [name](const Op& op) { return inferWrapped(op, name); },
      .axes = [name](const Op& op) { return wrappedRule(op, name); },
      .evaluate = [name](const Op& op) { return evaluateWrapped(op, name); },
      .traits = withTraits({.padding = traitsOf(real).padding, .example = example}),
  };
}

}  // namespace

void addQLinearOps(OpDefs& ops) {
  ops.insert(
      ops.end(),
      {convOf("conv_integer", "A convolution of codes less their zero points, in i32.", kInteger),
       convOf("qlinear_conv", "conv_integer plus an i32 bias, quantized again.", kQLinear),
       matmulOf("matmul_integer", "A matrix product of codes less their zero points, in i32.",
                kInteger),
       matmulOf("qlinear_matmul", "matmul_integer plus an i32 bias, quantized again.", kQLinear)});
  const auto wrap = [&](const char* name, const char* example) {
    const auto real = std::ranges::find(ops, name, &OpDef::name);
    ensure(real != ops.end(), "the ops on real numbers are defined first");
    ops.push_back(wrapped(*real, example));
  };
  wrap("add", "(u8[2, 3, 4], f32[], u8[], u8[2, 3, 4], f32[], u8[], f32[], u8[])");
  wrap("average_pool", "(u8[1, 4, 8], f32[], u8[], f32[], u8[]) {window = [2]}");
  wrap("concat", "(u8[2, 3, 4], f32[], u8[], u8[2, 3, 4], f32[], u8[], f32[], u8[]) {axis = 1}");
  wrap("leaky_relu", "(u8[2, 3, 4], f32[], u8[], f32[], u8[])");
  wrap("mul", "(u8[2, 3, 4], f32[], u8[], u8[2, 3, 4], f32[], u8[], f32[], u8[])");
  wrap("reduce", R"((u8[2, 3, 4], f32[], u8[], f32[], u8[]) {kind = "mean", axes = [1]})");
  wrap("sigmoid", "(u8[2, 3, 4], f32[], u8[], f32[], u8[])");
  wrap("softmax", "(u8[2, 3, 4], f32[], u8[], f32[], u8[]) {axes = [1]}");
}

}  // namespace reaxis
