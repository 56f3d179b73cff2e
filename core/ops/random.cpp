// Ops that draw random numbers. A runtime draws new ones in each run. The evaluator's depend only
// on the seed and the shape, so that a model and its conversion can be compared.
#include <cmath>
#include <numbers>

#include "core/ops/families.h"
#include "core/ops/support.h"
#include "core/tensor/noise.h"

namespace reaxis {
namespace {

/// Numbers in [0, 1) that an f32 holds.
Floats uniformDraws(const Op& op, int64_t count) {
  // ONNX's seeds are floats and TFLite's are integers, so only what both can say counts.
  const double given = op.attributes.has("seed") ? std::abs(op.real("seed")) : 0;
  const auto seed = static_cast<uint64_t>(std::isfinite(given) ? std::fmod(given, 0x1p24) : 0);
  Floats draws = noise(DType::F64, {count}, seed, {0, 1}).values<double>();
  for (double& draw : draws) draw = std::floor(draw * 0x1p24) / 0x1p24;
  return draws;
}

Types inferRandom(const Op& op) {
  const DType dtype = op.attribute("dtype").get<DType>();
  check(isFloat(dtype), "expected a type of floats, found {}", dtype);
  return {{dtype, op.dims("shape")}};
}

Tensors evaluateUniform(const Op& op) {
  Floats values = uniformDraws(op, product(op.results[0].shape).value());
  const double low = op.real("low");
  const double width = op.real("high") - low;
  for (double& value : values) value = low + value * width;
  return {Tensor::of(op.results[0].dtype, resultShape(op), values)};
}

Tensors evaluateNormal(const Op& op) {
  Floats values(product(op.results[0].shape).value());
  const Floats draws = uniformDraws(op, 2 * std::ssize(values));
  const double mean = op.real("mean");
  const double scale = op.real("scale");
  for (size_t i = 0; i < values.size(); ++i) {
    const double radius = std::sqrt(-2 * std::log(1 - draws[2 * i]));
    values[i] = mean + scale * radius * std::cos(2 * std::numbers::pi * draws[2 * i + 1]);
  }
  return {Tensor::of(op.results[0].dtype, resultShape(op), values)};
}

Tensors evaluateBernoulli(const Op& op) {
  Floats values = op.data(0).values<double>();
  std::ranges::transform(uniformDraws(op, std::ssize(values)), values, values.begin(),
                         [](double draw, double chance) { return draw < chance ? 1 : 0; });
  return {Tensor::of(op.results[0].dtype, resultShape(op), values)};
}

Types inferMultinomial(const Op& op) {
  checkRank(op, 0, 2);
  check(op.integer("samples") >= 1, "expected at least one sample, found {}",
        op.integer("samples"));
  check(op.shape(0)[1] != 0, "expected at least one class, found none");
  return {{op.attribute("dtype").get<DType>(), {op.shape(0)[0], op.integer("samples")}}};
}

Tensors evaluateMultinomial(const Op& op) {
  const Ints shape = resultShape(op);
  const int64_t classes = op.data(0).shape()[1];
  const Floats draws = uniformDraws(op, shape[0] * shape[1]);
  Floats logits = op.data(0).values<double>();
  Ints picks;
  for (int64_t row = 0; row < shape[0]; ++row) {
    const std::span sums = std::span(logits).subspan(row * classes, classes);
    const double largest = std::ranges::max(sums);
    double total = 0;
    for (double& entry : sums) entry = total += std::exp(entry - largest);
    for (int64_t i = 0; i < shape[1]; ++i) {
      const auto found = std::ranges::upper_bound(sums, draws[picks.size()] * total);
      picks.push_back(std::min<int64_t>(found - sums.begin(), classes - 1));
    }
  }
  return {Tensor::of(op.results[0].dtype, shape, picks)};
}

OpDef drawing(OpDef def) {
  def.attributes.push_back({.name = "seed", .kind = Kind::Float, .optional = true});
  def.folds = false;
  def.traits = withTraits({.isRandom = true});
  return def;
}

}  // namespace

void addRandomOps(OpDefs& ops) {
  const AttributeDef shape = {"shape", Kind::Dims};
  const AttributeDef floats = {"dtype", Kind::DType, DType::F32};
  ops.push_back(drawing({
      .name = "random_uniform",
      .summary = "Numbers that are drawn evenly from `low` up to `high`.",
      .attributes = {shape, floats, {"low", Kind::Float, 0.0}, {"high", Kind::Float, 1.0}},
      .infer = inferRandom,
      .evaluate = evaluateUniform,
  }));
  ops.push_back(drawing({
      .name = "random_normal",
      .summary = "Numbers that are drawn from a normal distribution.",
      .attributes = {shape, floats, {"mean", Kind::Float, 0.0}, {"scale", Kind::Float, 1.0}},
      .infer = inferRandom,
      .evaluate = evaluateNormal,
  }));
  ops.push_back(drawing({
      .name = "bernoulli",
      .summary = "1 with the probability x, or else 0.",
      .operands = {{"x"}},
      .attributes = {floats},
      .infer =
          [](const Op& op) {
            return Types{{op.attribute("dtype").get<DType>(), op.shape(0)}};
          },
      .evaluate = evaluateBernoulli,
  }));
  ops.push_back(drawing({
      .name = "multinomial",
      .summary = "Draws `samples` classes for each row, with the softmax of x as their chances.",
      .operands = {{"x"}},
      .attributes = {{"samples", Kind::Int, 1}, {"dtype", Kind::DType, DType::I32}},
      .infer = inferMultinomial,
      .evaluate = evaluateMultinomial,
  }));
}

}  // namespace reaxis
