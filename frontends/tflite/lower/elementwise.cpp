// Functions that TFLite lacks, in terms of those it has.
#include <cmath>
#include <numbers>

#include "core/tensor/minifloat.h"
#include "frontends/tflite/lower/lowering.h"

namespace reaxis::tflite {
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

// Written with RELU6, which a convolution or an addition can take over.
Replacement lowerHardSigmoid(const Site& op) {
  const auto timesSix = [&](const char* name) { return static_cast<float>(op.real(name) * 6); };
  const Expression x = op.x() * timesSix("alpha") + timesSix("beta");
  return x.apply("clip", {x.number(0), x.number(6)}) * (1.0 / 6);
}

Replacement lowerShrink(const Site& op) {
  // The parameters are no integers, even where x is.
  const Expression x = isFloat(op.type(0).dtype) ? op.x() : op.x().cast(DType::F32);
  const double lambda = op.real("lambda");
  const double bias = op.real("bias");
  return where(x < -lambda, x + bias, where(x > lambda, x + -bias, x.number(0)))
      .cast(op.result().dtype);
}

Replacement lowerIsInf(const Site& op) {
  const Expression x = op.x();
  if (op.flag("negative") && op.flag("positive")) return equal(abs(x), x.number(HUGE_VAL));
  if (!op.flag("negative") && !op.flag("positive")) return x < x;
  return equal(x, x.number(op.flag("positive") ? HUGE_VAL : -HUGE_VAL));
}

Replacement lowerPower(const Site& op) {
  const Expression x = op.x();
  const std::optional<Tensor>& exponent = op.operands[1].data;
  if (exponent && exponent->size() == 1 && x.type() == op.result()) {
    const double value = exponent->values<double>()[0];
    if (value == 2) return x * x;
    if (value == 3) return x * x * x;
  }
  if (!isFloat(x.type().dtype) || op.type(1).dtype == x.type().dtype) return std::nullopt;
  return x.apply("pow", {op.operand(1).cast(x.type().dtype)});
}

Replacement lowerPrelu(const Site& op) {
  if (op.result() == op.type(0) && isFloat(op.type(0).dtype) && op.rank(0) <= 4)
    return std::nullopt;
  return positivePart(op.x()) + negativePart(op.x()) * op.operand(1);
}

Replacement spellOutLimits(const Site& op) {
  const DType dtype = op.type(0).dtype;
  if (!isFloat(dtype) || (op.has(1) && op.has(2))) return std::nullopt;
  const auto limit = [&](int operand, double sign) {
    return op.has(operand) ? op.operand(operand) : op.x().number(sign * largestFinite(dtype));
  };
  return op.x().apply("clip", {limit(1, -1), limit(2, 1)});
}

Replacement lowerMean(const Site& op) {
  const ValueIds others(op.node.operands.begin() + 1, op.node.operands.end());
  return op.x().apply("add", others) * (1.0 / op.operandCount());
}

Replacement lowerTruncatedRemainder(const Site& op) {
  const Expression rest = abs(op.x()).apply("mod", {abs(op.operand(1))});
  return where(op.x() < 0, -rest, rest);
}

Replacement lowerBatchNorm(const Site& op) {
  const auto parameter = [&](int index) { return op.operand(index).cast(op.result().dtype); };
  const Expression factor = parameter(1) / sqrt(parameter(4) + op.real("epsilon"));
  return op.x() * factor + (parameter(2) - parameter(3) * factor);
}

Lowering formula(Expression (*function)(Expression)) {
  return [function](const Site& op) { return function(op.x()); };
}

/// For a function that TFLite has only for floats.
Lowering integerFormula(Expression (*function)(Expression)) {
  return [function](const Site& op) -> Replacement {
    if (isFloat(op.type(0).dtype)) return std::nullopt;
    return function(op.x());
  };
}

}  // namespace

void addElementwiseLowerings(Lowerings& lowerings) {
  using E = Expression;
  lowerings.insert({
      {"reciprocal", formula([](E x) { return 1 / x; })},
      {"erf", formula(erf)},
      {"tan", formula([](E x) { return x.apply("sin") / x.apply("cos"); })},
      {"asin", formula(asin)},
      {"acos", formula([](E x) { return sqrt((1 - x) / (x + 1)).apply("atan") * 2; })},
      {"sinh", formula([](E x) { return x.apply("tanh") * cosh(x); })},
      {"cosh", formula(cosh)},
      {"asinh", formula(asinh)},
      {"acosh", formula([](E x) { return log(x + sqrt(x + -1) * sqrt(x + 1)); })},
      {"atanh", formula(atanh)},
      {"softplus", formula(softplus)},
      {"softsign", formula([](E x) { return x / (abs(x) + 1); })},
      {"mish", formula(mish)},
      {"is_nan", formula([](E x) { return equal(x, x).apply("not"); })},
      {"bit_not", formula([](E x) { return -1 - x; })},
      {"abs",
       integerFormula([](E x) { return isUnsigned(x.type().dtype) ? x : x.apply("max", {-x}); })},
      {"relu", integerFormula(positivePart)},
      {"sign", integerFormula([](E x) {
         return (x > 0).cast(x.type().dtype) - (x < 0).cast(x.type().dtype);
       })},
      {"swish",
       [](const Site& op) { return op.x() * (op.x() * op.real("alpha")).apply("sigmoid"); }},
      {"thresholded_relu",
       [](const Site& op) { return where(op.x() > op.real("alpha"), op.x(), op.x().number(0)); }},
      {"elu",
       [](const Site& op) -> Replacement {
         if (op.real("alpha") == 1) return std::nullopt;
         return elu(op.x(), op.real("alpha"));
       }},
      {"celu",
       [](const Site& op) {
         const E below =
             (exp(negativePart(op.x()) * (1 / op.real("alpha"))) + -1) * op.real("alpha");
         return positivePart(op.x()) + below;
       }},
      {"selu", [](const Site& op) { return elu(op.x(), op.real("alpha")) * op.real("gamma"); }},
      {"hard_sigmoid", lowerHardSigmoid},
      {"shrink", lowerShrink},
      {"is_inf", lowerIsInf},
      {"pow", lowerPower},
      {"prelu", lowerPrelu},
      {"clip", spellOutLimits},
      {"mean", lowerMean},
      {"fmod", lowerTruncatedRemainder},
      {"batch_norm", lowerBatchNorm},
  });
}

}  // namespace reaxis::tflite
