// A norm in steps. It stays one op until layouts are chosen, so that all steps get the same one.
#include <limits>

#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

Expression reduced(Expression x, const char* kind, const Ints& axes) {
  if (axes.empty()) return x;
  return x.apply("reduce", {}, {{"kind", kind}, {"axes", axes}, {"keep_dims", true}});
}

Expression meanAtOnce(Expression x, const Ints& axes) { return reduced(x, "mean", axes); }

// In a group norm with channels last, the few channels of a group are innermost, and kernels crawl
// over such short runs. So each channel is averaged first, and each gets a copy of the result.
Expression meanByChannel(Expression x, const Ints& axes) {
  const Expression mean = meanAtOnce(meanAtOnce(x, {axes.begin(), axes.end() - 1}), {axes.back()});
  return mean + x.constant(Tensor::zeros(x.type().dtype, {x.shape().back().value()}));
}

/// The epsilon, or else one that only keeps a lane of zeros from becoming NaN.
Expression positive(const Original& op, double epsilon) {
  const DType dtype = op.type(0).dtype;
  double least = std::numeric_limits<float>::min();
  if (dtype == DType::F16) least = 0x1p-24;
  if (dtype == DType::F64) least = std::numeric_limits<double>::min();
  return op.x().number(std::max(epsilon, least));
}

Expression scaledAndShifted(const Original& op, Expression x, bool scales = true) {
  const DType dtype = op.type(0).dtype;
  if (scales && op.has(kScale)) x = x * op.operand(kScale).cast(dtype);
  return op.has(kBias) ? x + op.operand(kBias).cast(dtype) : x;
}

Expression divideByNorm(const Original& op) {
  const bool isL1 = op.text("kind") == "l1";
  const double epsilon = op.real("epsilon");
  const Expression total = reduced(op.x().apply(isL1 ? "abs" : "square"), "sum", op.ints("axes"))
                               .apply("max", {positive(op, isL1 ? epsilon : epsilon * epsilon)});
  return scaledAndShifted(op, isL1 ? op.x() / total : op.x() * total.apply("rsqrt"));
}

Expression standardize(const Original& op, Expression (*mean)(Expression, const Ints&)) {
  const Ints axes = op.ints("axes");
  Expression x = op.x();
  if (op.text("kind") == "standard") x = x - mean(x, axes);
  const Expression variance = mean(x.apply("square"), axes);
  Expression factor = (variance + positive(op, op.real("epsilon"))).apply("rsqrt");
  // A scale that is the same along a lane joins the factor, which saves a pass over x.
  const bool scalesFactor =
      op.has(kScale) && broadcastShapes(factor.shape(), op.shape(kScale)) != op.shape(0);
  if (scalesFactor) factor = factor * op.operand(kScale).cast(op.type(0).dtype);
  return scaledAndShifted(op, x * factor, !scalesFactor);
}

bool dividesByNorm(const Op& op) { return op.text("kind").starts_with('l'); }

Replacement normalizeInSteps(const Original& op) {
  if (op.real("epsilon") < 0) return std::nullopt;
  return dividesByNorm(op) ? divideByNorm(op) : standardize(op, meanAtOnce);
}

Replacement normalizeByChannel(const Original& op) {
  const Ints axes = op.ints("axes");
  const int last = op.rank(0) - 1;
  const bool isInterleaved = axes.size() > 1 && axes.back() == last && !contains(axes, last - 1);
  if (dividesByNorm(op) || op.real("epsilon") < 0 || !isInterleaved ||
      !op.shape(0)[last].isStatic())
    return std::nullopt;
  return standardize(op, meanByChannel);
}

}  // namespace

Decompositions normDecompositions() {
  return {
      {"normalize-by-channel",
       {"normalize"},
       {"axes"},
       onFloats(normalizeByChannel),
       Stage::AfterLayout},
      {"normalize", {"normalize"}, {"op"}, onFloats(normalizeInSteps), Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
