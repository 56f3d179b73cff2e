// Element-wise functions in terms of plainer ones.
#include <cmath>
#include <numbers>

#include "core/tensor/minifloat.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

Expression exp(Expression x) { return x.apply("exp"); }
Expression log(Expression x) { return x.apply("log"); }
Expression abs(Expression x) { return x.apply("abs"); }
Expression sqrt(Expression x) { return x.apply("sqrt"); }
Expression positivePart(Expression x) { return x.apply("max", {x.number(0)}); }
Expression negativePart(Expression x) { return x.apply("min", {x.number(0)}); }
Expression equal(Expression a, Expression b) { return a.apply("equal", {b}); }

/// log(1 + x), with a term for what the addition rounds away.
Expression log1p(Expression x) {
  const Expression sum = x + 1;
  return log(sum) + (x + (1 - sum)) / sum;
}

Expression softplus(Expression x) { return positivePart(x) + log1p(exp(-abs(x))); }

// tanh(log(1 + e)) is n / (n + 2) for n = e * (e + 2), and 1 in single precision from x = 20 on.
Expression mish(Expression x) {
  const Expression e = exp(x.apply("min", {x.number(20)}));
  const Expression n = e * (e + 2);
  return x * (n / (n + 2));
}

Expression cosh(Expression x) { return (exp(x) + exp(-x)) * 0.5; }
Expression asin(Expression x) { return (x / sqrt((1 - x) * (x + 1))).apply("atan"); }

/// An odd function, as x + cubic * x^3 near 0, where the formula `elsewhere` loses its digits.
Expression withSeriesNearZero(Expression x, double cubic, Expression elsewhere) {
  const Expression square = x * x;
  return where(square < 0.0025, x * (square * cubic + 1), elsewhere);
}

// In this form it does not matter if the square overflows.
Expression asinh(Expression x) {
  const Expression rest = log(sqrt(1 / (x * x) + 1) + 1);
  return withSeriesNearZero(x, -1.0 / 6, (log(abs(x)) + rest) * x.apply("sign"));
}

Expression atanh(Expression x) {
  return withSeriesNearZero(x, 1.0 / 3, log((x + 1) / (1 - x)) * 0.5);
}

/// x, or `alpha * (exp(x) - 1)` below 0.
Expression elu(Expression x, double alpha) {
  return positivePart(x) + negativePart(x).apply("elu") * alpha;
}

// Formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7, and the series near 0.
Expression erf(Expression x) {
  const Expression square = x * x;
  const Expression t = 1 / (abs(x) * 0.3275911 + 1);
  Expression sum = t * 1.061405429;
  for (double coefficient : {-1.453152027, 1.421413741, -0.284496736, 0.254829592})
    sum = (sum + coefficient) * t;
  const Expression magnitude = 1 - sum * exp(-square);
  const Expression series =
      x * ((square * 0.1 + -1.0 / 3) * square + 1) * (2 * std::numbers::inv_sqrtpi);
  return where(square < 0.01, series, magnitude * x.apply("sign"));
}

// Written with a clip to [0, 6], which a convolution or an addition can take over.
Replacement lowerHardSigmoid(const Original& op) {
  const auto timesSix = [&](const char* name) { return static_cast<float>(op.real(name) * 6); };
  const Expression x = op.x() * timesSix("alpha") + timesSix("beta");
  return x.apply("clip", {x.number(0), x.number(6)}) * (1.0 / 6);
}

Replacement lowerShrink(const Original& op) {
  // The parameters are no integers, even where x is.
  const Expression x = isFloat(op.type(0).dtype) ? op.x() : op.x().cast(DType::F32);
  const double lambda = op.real("lambda");
  const double bias = op.real("bias");
  return where(x < -lambda, x + bias, where(x > lambda, x + -bias, x.number(0)))
      .cast(op.result().dtype);
}

Replacement lowerIsInf(const Original& op) {
  // A type without an infinity would give its largest number in that place.
  const DType dtype = op.type(0).dtype;
  const Expression x = isFloat(dtype) && bitWidth(dtype) >= 16 ? op.x() : op.x().cast(DType::F32);
  if (op.flag("negative") && op.flag("positive")) return equal(abs(x), x.number(HUGE_VAL));
  if (!op.flag("negative") && !op.flag("positive")) return x < x;
  return equal(x, x.number(op.flag("positive") ? HUGE_VAL : -HUGE_VAL));
}

Replacement powerAsProduct(const Original& op) {
  const Expression x = op.x();
  const std::optional<Tensor>& exponent = op.operands[1].data;
  if (!exponent || exponent->size() != 1 || x.type() != op.result()) return std::nullopt;
  const double value = exponent->values<double>()[0];
  if (value != 2 && value != 3) return std::nullopt;
  return value == 2 ? x * x : x * x * x;
}

Replacement castExponent(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (!isFloat(dtype) || op.type(1).dtype == dtype) return std::nullopt;
  return op.x().apply("pow", {op.operand(1).cast(dtype)});
}

Replacement lowerPrelu(const Original& op) {
  return positivePart(op.x()) + negativePart(op.x()) * op.operand(1);
}

Replacement clipByComparing(const Original& op) {
  const DType dtype = op.type(0).dtype;
  const auto isNumber = [&](int operand, double number) {
    const std::optional<Tensor>& data = op.operands[operand].data;
    return data && data->size() == 1 && data->rank() <= op.rank(0) && isFloat(dtype) &&
           data->values<double>()[0] == number;
  };
  Expression x = op.x();
  for (const auto& [operand, pick, sign] : {std::tuple{1, "max", -1.0}, {2, "min", 1.0}}) {
    if (!op.has(operand)) {
      if (isFloat(dtype)) x = x.apply(pick, {x.number(sign * largestFinite(dtype))});
    } else if (operand == 1 && isNumber(operand, 0)) {
      x = x.apply("relu");
    } else if (!isNumber(operand, sign * HUGE_VAL)) {
      x = x.apply(pick, {op.operand(operand)});
    }
  }
  return x;
}

Replacement combineInPairs(const Original& op) {
  if (op.operandCount() == 2) return std::nullopt;
  Expression x = op.x();
  for (int i = 1; i < op.operandCount(); ++i) x = x.apply(op.def->name, {op.operand(i)});
  return x;
}

Replacement lowerMean(const Original& op) {
  const ValueIds others(op.node.operands.begin() + 1, op.node.operands.end());
  return op.x().apply("add", others) * (1.0 / op.operandCount());
}

Replacement lowerTruncatedRemainder(const Original& op) {
  const Expression rest = abs(op.x()).apply("mod", {abs(op.operand(1))});
  return where(op.x() < 0, -rest, rest);
}

Replacement lowerFlooredRemainder(const Original& op) {
  const Expression divisor = op.operand(1);
  const Expression rest = op.x().apply("fmod", {divisor});
  const Expression sign = rest.apply("sign");
  const Expression isOpposed = sign * divisor.apply("sign") < 0;
  return where(isOpposed, rest + divisor, rest);
}

Replacement lowerBitsOfBooleans(const Original& op) {
  if (op.type(0).dtype != DType::Bool && op.result().dtype != DType::Bool) return std::nullopt;
  return op.is("bit_not") ? op.x().apply("not") : op.x().cast(op.result().dtype);
}

Replacement lowerBatchNorm(const Original& op) {
  const auto parameter = [&](int index) { return op.operand(index).cast(op.result().dtype); };
  const Expression factor = parameter(1) / sqrt(parameter(4) + op.real("epsilon"));
  return op.x() * factor + (parameter(2) - parameter(3) * factor);
}

/// Replaces an op that a target lacks altogether.
Decomposition formula(const char* op, Decompose apply) {
  return {op, {op}, {"op"}, std::move(apply), Stage::Formulas};
}

Decomposition floatFormula(const char* op, Expression (*function)(Expression)) {
  return formula(op,
                 onFloats([function](const Original& original) { return function(original.x()); }));
}

/// For a function that a target has only for floats.
Decomposition integerFormula(const std::string& op, Expression (*function)(Expression)) {
  const auto apply = [function](const Original& original) -> Replacement {
    if (isFloat(original.type(0).dtype)) return std::nullopt;
    return function(original.x());
  };
  return {op + "-of-integers", {op}, {"type"}, apply, Stage::Formulas};
}

Replacement lowerSwish(const Original& op) {
  return op.x() * (op.x() * op.real("alpha")).apply("sigmoid");
}

Replacement lowerThresholdedRelu(const Original& op) {
  return where(op.x() > op.real("alpha"), op.x(), op.x().number(0));
}

Replacement lowerElu(const Original& op) { return elu(op.x(), op.real("alpha")); }

Replacement lowerCelu(const Original& op) {
  const double alpha = op.real("alpha");
  // Beyond these, 1 / alpha may be infinite, or the subtraction leaves too few digits.
  const bool isModerate = std::abs(alpha) >= 1e-4 && std::abs(alpha) <= 1e3;
  if (!isModerate) return std::nullopt;
  return positivePart(op.x()) + (exp(negativePart(op.x()) * (1 / alpha)) + -1) * alpha;
}

Replacement lowerSelu(const Original& op) {
  return elu(op.x(), op.real("alpha")) * op.real("gamma");
}

}  // namespace

Decompositions elementwiseDecompositions() {
  using E = Expression;
  return {
      floatFormula("reciprocal", [](E x) { return 1 / x; }),
      floatFormula("rsqrt", [](E x) { return sqrt(x).apply("reciprocal"); }),
      formula("square", [](const Original& op) { return op.x() * op.x(); }),
      floatFormula("erf", erf),
      floatFormula("tan", [](E x) { return x.apply("sin") / x.apply("cos"); }),
      floatFormula("asin", asin),
      floatFormula("acos", [](E x) { return sqrt((1 - x) / (x + 1)).apply("atan") * 2; }),
      floatFormula("sinh", [](E x) { return x.apply("tanh") * cosh(x); }),
      floatFormula("cosh", cosh),
      floatFormula("asinh", asinh),
      floatFormula("acosh", [](E x) { return log(x + sqrt(x + -1) * sqrt(x + 1)); }),
      floatFormula("atanh", atanh),
      floatFormula("softplus", softplus),
      floatFormula("softsign", [](E x) { return x / (abs(x) + 1); }),
      floatFormula("mish", mish),
      formula("is_nan", [](const Original& op) { return equal(op.x(), op.x()).apply("not"); }),
      formula("bit_not", [](const Original& op) { return -1 - op.x(); }),
      integerFormula("abs",
                     [](E x) { return isUnsigned(x.type().dtype) ? x : x.apply("max", {-x}); }),
      integerFormula("relu", positivePart),
      integerFormula("floor", [](E x) { return x; }),
      integerFormula("ceil", [](E x) { return x; }),
      integerFormula("round", [](E x) { return x; }),
      integerFormula(
          "sign", [](E x) { return (x > 0).cast(x.type().dtype) - (x < 0).cast(x.type().dtype); }),
      formula("swish", onFloats(lowerSwish)),
      formula("thresholded_relu", onFloats(lowerThresholdedRelu)),
      formula("celu", onFloats(lowerCelu)),
      formula("selu", onFloats(lowerSelu)),
      formula("hard_sigmoid", onFloats(lowerHardSigmoid)),
      formula("shrink", lowerShrink),
      formula("is_inf", lowerIsInf),
      {"prelu", {"prelu"}, {"op", "quantizer"}, lowerPrelu, Stage::Formulas},
      formula("mean", onFloats(lowerMean)),
      formula("fmod", lowerTruncatedRemainder),
      formula("batch_norm", onFloats(lowerBatchNorm)),
      {"elu-with-alpha", {"elu"}, {"alpha"}, onFloats(lowerElu), Stage::Formulas},
      {"pow-as-product", {"pow"}, {"exponent"}, powerAsProduct, Stage::Formulas},
      {"pow-in-one-type", {"pow"}, {"exponent"}, castExponent, Stage::Formulas},
      {"mod-by-fmod", {"mod"}, {"sign"}, lowerFlooredRemainder, Stage::Formulas},
      {"bits-of-booleans", {"bit_cast", "bit_not"}, {"type"}, lowerBitsOfBooleans, Stage::Formulas},
      {"clip-by-comparing", {"clip"}, {"limits"}, clipByComparing},
      {"combine-in-pairs", {"add", "max", "min"}, {"operands"}, combineInPairs, Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
