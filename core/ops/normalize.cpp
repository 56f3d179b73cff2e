// Normalisations. Their parameters are broadcast against x, so they need no channel axis.
#include <cmath>

#include "core/ops/lanes.h"

namespace reaxis {
namespace {

Types inferWithParameters(const Op& op) {
  for (int i = kScale; i < op.operandCount(); ++i) checkBroadcastsTo(op, i, op.shape(kData));
  return {op.type(kData)};
}

AxisRule parameterRule(const Op& op) {
  AxisRule rule = elementwiseRule(op);
  rule.operands[kData].broadcasts = false;
  return rule;
}

/// Replaces each value by `combine` of it and the parameter, if the op has that one.
template <class Combine>
void applyParameter(Floats& values, const Op& op, int operand, Combine combine) {
  if (!op.has(operand)) return;
  std::ranges::transform(values, broadcastValues<double>(op.data(operand), resultShape(op)),
                         values.begin(), combine);
}

Tensors scaledAndShifted(const Op& op, Floats values) {
  applyParameter(values, op, kScale, std::multiplies<>());
  applyParameter(values, op, kBias, std::plus<>());
  return {Tensor::of(op.results[0].dtype, resultShape(op), values)};
}

void normalizeLane(std::string_view kind, double epsilon, std::span<double> lane) {
  const auto count = static_cast<double>(lane.size());
  if (kind == "standard") {
    const double mean = std::accumulate(lane.begin(), lane.end(), 0.0) / count;
    for (double& x : lane) x -= mean;
  }
  const bool isL1 = kind == "l1";
  double sum = 0;
  for (double x : lane) sum += isL1 ? std::abs(x) : x * x;
  const double divisor = isL1 || kind == "l2" ? std::max(isL1 ? sum : std::sqrt(sum), epsilon)
                                              : std::sqrt(sum / count + epsilon);
  for (double& x : lane) x = divisor == 0 ? 0 : x / divisor;
}

Tensors evaluateNormalize(const Op& op) {
  const std::string& kind = op.text("kind");
  const double epsilon = op.real("epsilon");
  const auto normalize = [&](std::span<double> lane) { normalizeLane(kind, epsilon, lane); };
  return scaledAndShifted(op,
                          changeLanes(op.data(kData), op.ints("axes"), normalize).values<double>());
}

Tensors evaluateBatchNorm(const Op& op) {
  const double epsilon = op.real("epsilon");
  Floats values = op.data(kData).values<double>();
  applyParameter(values, op, kMean, std::minus<>());
  applyParameter(values, op, kVariance,
                 [&](double x, double variance) { return x / std::sqrt(variance + epsilon); });
  return scaledAndShifted(op, std::move(values));
}

}  // namespace

void addNormalizeOps(OpDefs& ops) {
  ops.push_back({
      .name = "normalize",
      .summary = "Along `axes`: (x - mean) / sqrt(variance + epsilon) for `standard`, "
                 "x / sqrt(mean square + epsilon) for `rms`, x / max(norm, epsilon) for `l1` and "
                 "`l2`; then times scale, plus bias.",
      .operands = {{"x"}, {"scale", Arity::Optional}, {"bias", Arity::Optional}},
      .attributes = {AttributeDef::choice("kind", {"standard", "rms", "l1", "l2"}),
                     {"axes", Kind::AxisSet},
                     {"epsilon", Kind::Float, 0.0}},
      .infer = inferWithParameters,
      .axes =
          [](const Op& op) { return withRole(parameterRule(op), op.ints("axes"), Role::Reduced); },
      .evaluate = evaluateNormalize,
      .traits = withTraits({.example = "(f32[2, 3, 4], f32[4]) {axes = [2]}"}),
  });
  ops.push_back({
      .name = "batch_norm",
      .summary = "(x - mean) / sqrt(variance + epsilon) * scale + bias.",
      .operands = {{"x"}, {"scale"}, {"bias"}, {"mean"}, {"variance"}},
      .attributes = {{"epsilon", Kind::Float, 0.0}},
      .infer = inferWithParameters,
      .axes = parameterRule,
      .evaluate = evaluateBatchNorm,
      .traits =
          withTraits({.example = "(f32[2, 3, 4], f32[3, 1], f32[3, 1], f32[3, 1], f32[3, 1])"}),
  });
}

}  // namespace reaxis
