// Functions of one element.
#include <cmath>
#include <numbers>

#include "core/ops/elements.h"
#include "core/ops/narrowing.h"

namespace reaxis {
namespace {

/// Gets the element and the op's first two attributes.
using RealFunction = double (*)(double x, double first, double second);
using IntegerFunction = int64_t (*)(int64_t);

struct UnaryFunction {
  const char* name;
  const char* summary;
  RealFunction real;
  std::vector<AttributeDef> attributes;
  /// For functions that must be exact on integers too large for a double.
  IntegerFunction integer = nullptr;
  bool givesBool = false;
};

template <double (*F)(double)>
double plain(double x, double /*first*/, double /*second*/) {
  return F(x);
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double clampToUnit(double x) { return std::clamp(x, 0.0, 1.0); }
int64_t negate(int64_t x) { return static_cast<int64_t>(0 - static_cast<uint64_t>(x)); }

double gelu(double x, double approximate, double /*second*/) {
  if (approximate == 0) return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

// Defaults are f32 values, so that they equal what model files hold.
AttributeDef parameter(const char* name, float fallback) {
  return {name, Kind::Float, double{fallback}};
}

std::vector<UnaryFunction> mathFunctions() {
  return {
      {"abs", "|x|", plain<std::fabs>, {}, [](int64_t x) { return x < 0 ? negate(x) : x; }},
      {"neg", "-x", [](double x, double, double) { return -x; }, {}, negate},
      {"sign", "-1, 0 or 1", [](double x, double, double) { return x > 0 ? 1 : (x < 0 ? -1 : x); }},
      {"reciprocal", "1 / x", [](double x, double, double) { return 1 / x; }},
      {"ceil", "x rounded up", plain<std::ceil>},
      {"floor", "x rounded down", plain<std::floor>},
      {"round", "x rounded to nearest, ties to even", plain<std::nearbyint>},
      {"sqrt", "The square root", plain<std::sqrt>},
      {"rsqrt", "1 / sqrt(x)", [](double x, double, double) { return 1 / std::sqrt(x); }},
      {"square", "x * x", [](double x, double, double) { return x * x; }},
      {"exp", "e to the power x", plain<std::exp>},
      {"log", "The natural logarithm", plain<std::log>},
      {"erf", "The error function", plain<std::erf>},
      {"sin", "The sine", plain<std::sin>},
      {"cos", "The cosine", plain<std::cos>},
      {"tan", "The tangent", plain<std::tan>},
      {"asin", "The inverse sine", plain<std::asin>},
      {"acos", "The inverse cosine", plain<std::acos>},
      {"atan", "The inverse tangent", plain<std::atan>},
      {"sinh", "The hyperbolic sine", plain<std::sinh>},
      {"cosh", "The hyperbolic cosine", plain<std::cosh>},
      {"tanh", "The hyperbolic tangent", plain<std::tanh>},
      {"asinh", "The inverse hyperbolic sine", plain<std::asinh>},
      {"acosh", "The inverse hyperbolic cosine", plain<std::acosh>},
      {"atanh", "The inverse hyperbolic tangent", plain<std::atanh>},
      {"not", "Logical negation", nullptr, {}, [](int64_t x) -> int64_t { return x == 0 ? 1 : 0; }},
      {"bit_not", "Each bit inverted", nullptr, {}, [](int64_t x) { return ~x; }},
      {"is_nan",
       "Whether x is NaN",
       [](double x, double, double) { return std::isnan(x) ? 1.0 : 0; },
       {},
       nullptr,
       true},
      {"is_inf",
       "Whether x is an infinity of a sign that is asked for",
       [](double x, double negative, double positive) {
         return std::isinf(x) ? (x < 0 ? negative : positive) : 0;
       },
       {{"negative", Kind::Bool, true}, {"positive", Kind::Bool, true}},
       nullptr,
       true},
  };
}

std::vector<UnaryFunction> activations() {
  return {
      {"relu",
       "max(x, 0)",
       [](double x, double, double) { return x < 0 ? 0 : x; },
       {},
       [](int64_t x) { return std::max<int64_t>(x, 0); }},
      {"sigmoid", "1 / (1 + exp(-x))", plain<sigmoid>},
      {"softplus", "log(1 + exp(x))", plain<softplus>},
      {"softsign", "x / (1 + |x|)", [](double x, double, double) { return x / (1 + std::abs(x)); }},
      {"mish", "x * tanh(softplus(x))",
       [](double x, double, double) { return x * std::tanh(softplus(x)); }},
      {"hard_swish", "x * clip(x / 6 + 0.5, 0, 1)",
       [](double x, double, double) { return x * clampToUnit(x / 6 + 0.5); }},
      {"gelu",
       "x times the normal distribution function, or its tanh approximation",
       gelu,
       {{"approximate", Kind::Bool, false}}},
      {"swish",
       "x * sigmoid(alpha * x)",
       [](double x, double alpha, double) { return x * sigmoid(alpha * x); },
       {parameter("alpha", 1)}},
      {"leaky_relu",
       "x, or alpha * x below 0",
       [](double x, double alpha, double) { return x < 0 ? alpha * x : x; },
       {parameter("alpha", 0.01F)}},
      {"thresholded_relu",
       "x above alpha, or else 0",
       [](double x, double alpha, double) { return x > alpha ? x : 0; },
       {parameter("alpha", 1)}},
      {"elu",
       "x, or alpha * (exp(x) - 1) below 0",
       [](double x, double alpha, double) { return x < 0 ? alpha * std::expm1(x) : x; },
       {parameter("alpha", 1)}},
      {"celu",
       "x, or alpha * (exp(x / alpha) - 1) below 0",
       [](double x, double alpha, double) { return x < 0 ? alpha * std::expm1(x / alpha) : x; },
       {parameter("alpha", 1)}},
      {"selu",
       "gamma * elu(x)",
       [](double x, double alpha, double gamma) {
         return gamma * (x < 0 ? alpha * std::expm1(x) : x);
       },
       {parameter("alpha", 1.67326319217681884765625F),
        parameter("gamma", 1.05070102214813232421875F)}},
      {"hard_sigmoid",
       "clip(alpha * x + beta, 0, 1)",
       [](double x, double alpha, double beta) { return clampToUnit(alpha * x + beta); },
       {parameter("alpha", 0.2F), parameter("beta", 0.5F)}},
      {"shrink",
       "x moved towards 0 by bias, or 0 within lambda of it",
       [](double x, double bias, double lambda) {
         return x < -lambda ? x + bias : (x > lambda ? x - bias : 0);
       },
       {parameter("bias", 0), parameter("lambda", 0.5F)}},
  };
}

Tensors evaluateFunction(const UnaryFunction& function, const Op& op) {
  const Tensor& x = op.data(0);
  if (function.real == nullptr || (function.integer != nullptr && !isFloat(x.dtype()))) {
    Ints values = x.values<int64_t>();
    // A boolean is one bit.
    const int64_t mask = x.dtype() == DType::Bool ? 1 : -1;
    for (int64_t& value : values) value = function.integer(value) & mask;
    return {Tensor::of(x.dtype(), x.shape(), values)};
  }
  Floats parameters;
  for (const AttributeDef& def : function.attributes) {
    parameters.push_back(def.kind == Kind::Bool ? static_cast<double>(op.flag(def.name))
                                                : op.real(def.name));
  }
  parameters.resize(2);
  Floats values = x.values<double>();
  for (double& value : values) value = function.real(value, parameters[0], parameters[1]);
  return {Tensor::of(op.results[0].dtype, x.shape(), values)};
}

std::optional<Dims> trackNegation(const Op& op) {
  std::optional<Dims> contents = op.operands[0].contents;
  if (contents) std::ranges::transform(*contents, contents->begin(), std::negate<>());
  return contents;
}

OpDef defineUnary(const UnaryFunction& function) {
  return {
      .name = function.name,
      .summary = fmt::format("{}.", function.summary),
      .operands = {{"x"}},
      .attributes = function.attributes,
      .infer =
          [givesBool = function.givesBool](const Op& op) {
            return Types{{givesBool ? DType::Bool : op.type(0).dtype, op.shape(0)}};
          },
      .axes = elementwiseRule,
      .evaluate = inChunks([function](const Op& op) { return evaluateFunction(function, op); }),
      .track = function.integer == negate ? trackNegation : nullptr,
      .traits = withTraits({.isMonotone = function.integer == negate}),
  };
}

DType targetOf(const Op& op) { return op.attribute("to").get<DType>(); }

Tensors evaluateCast(const Op& op) {
  if (!overflowsToSpecials(op)) return {op.data(0).cast(targetOf(op))};
  return {unsaturated(targetOf(op), resultShape(op), op.data(0).values<double>())};
}

// Extents are taken to fit in 32 bits where a model casts them to that.
std::optional<Dims> trackCast(const Op& op) {
  const std::optional<Dims>& contents = op.operands[0].contents;
  if (!contents || targetOf(op) == DType::Bool) return std::nullopt;
  const bool wraps =
      targetOf(op) == DType::I32 && std::ranges::any_of(*contents, [](const Dim& value) {
        return value.isStatic() && !std::in_range<int32_t>(value.value());
      });
  return wraps ? std::nullopt : contents;
}

OpDef cast() {
  return {
      .name = "cast",
      .summary = "x as another type of element. `saturate` applies to 8-bit floats.",
      .operands = {{"x"}},
      .attributes = {{"to", Kind::DType}, {"saturate", Kind::Bool, true}},
      .infer =
          [](const Op& op) {
            return Types{{targetOf(op), op.shape(0)}};
          },
      .axes = elementwiseRule,
      .evaluate = evaluateCast,
      .track = trackCast,
      .isIdentity =
          [](const Op& op) {
            return op.type(0).dtype == targetOf(op) && bitWidth(targetOf(op)) != 8;
          },
      .traits = withTraits({.isMonotone = true, .example = "(f32[2, 3, 4]) {to = f16}"}),
  };
}

Types inferBitCast(const Op& op) {
  check(bitWidth(targetOf(op)) == bitWidth(op.type(0).dtype) && bitWidth(targetOf(op)) >= 8,
        "expected types of the same whole number of bytes, found {} and {}", op.type(0).dtype,
        targetOf(op));
  return {{targetOf(op), op.shape(0)}};
}

OpDef bitCast() {
  return {
      .name = "bit_cast",
      .summary = "The bits of x, read as another type of the same width.",
      .operands = {{"x"}},
      .attributes = {{"to", Kind::DType}},
      .infer = inferBitCast,
      .axes = elementwiseRule,
      .evaluate =
          [](const Op& op) {
            return Tensors{
                Tensor::build(targetOf(op), resultShape(op), [&](std::span<std::byte> out) {
                  std::ranges::copy(op.data(0).bytes(), out.begin());
                })};
          },
      .traits = withTraits({.example = "(f32[2, 3, 4]) {to = i32}"}),
  };
}

}  // namespace

void addUnaryOps(OpDefs& ops) {
  for (const UnaryFunction& function : mathFunctions()) ops.push_back(defineUnary(function));
  for (const UnaryFunction& function : activations()) ops.push_back(defineUnary(function));
  ops.insert(ops.end(), {cast(), bitCast()});
}

}  // namespace reaxis
