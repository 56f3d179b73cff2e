// Enlarging an image by whole factors. Linear interpolation between the centres of pixels is the
// same as repeating each pixel, and then averaging over the width of one.
#include <cmath>

#include "core/ops/resize.h"
#include "core/shape/bounds.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

constexpr int64_t kLargestSmoothedFactor = 32;

/// The whole factor by which a resize spreads the centres of an axis's elements, if it does so.
std::optional<int64_t> centredFactor(const Op& op, int axis) {
  const int64_t from = op.shape(0)[axis].value();
  const int64_t to = op.results[0].shape[axis].value();
  if (from == 0 || to == 0 || to % from != 0 || to > kMaxListedExtent) return std::nullopt;
  const int64_t factor = to / from;
  double centre = 0.5;
  for (const std::vector<Tap>& taps : resizeTaps(op, axis)) {
    double position = 0;
    for (const Tap& tap : taps) position += static_cast<double>(tap.index) * tap.weight;
    const double wanted = std::clamp(centre++ / double(factor) - 0.5, 0.0, double(from - 1));
    if (taps.empty() || std::abs(position - wanted) > 1e-6) return std::nullopt;
  }
  return factor;
}

/// A box as wide as `factor` elements around the centre of one. An even one ends in halves.
Floats boxOf(int64_t factor) {
  Floats box(factor / 2 * 2 + 1, 1 / static_cast<double>(factor));
  if (factor % 2 == 0) box.front() = box.back() = box[1] / 2;
  return box;
}

/// `x` has its channels first.
Expression smoothedRepeats(Expression x, int64_t down, int64_t across) {
  const int64_t channels = x.shape()[1].value();
  const Floats rows = boxOf(down);
  const Floats columns = boxOf(across);
  Floats weights;
  for (int64_t channel = 0; channel < channels; ++channel) {
    for (double row : rows) {
      for (double column : columns) weights.push_back(row * column);
    }
  }
  const Ints shape = {channels, 1, std::ssize(rows), std::ssize(columns)};
  const Ints margins = {0, 0, down / 2, across / 2};
  const Floats scales = {1, 1, static_cast<double>(down), static_cast<double>(across)};
  return x.apply("resize", {}, {{"mode", "nearest"}, {"scales", scales}})
      .apply("pad", {}, {{"low", margins}, {"high", margins}, {"mode", "symmetric"}})
      .apply("conv", {x.constant(Tensor::of(x.type().dtype, shape, weights))},
             {{"groups", channels}});
}

bool isPlainStaticResize(const Original& op) {
  return op.operandCount() == 1 && op.text("aspect") == "stretch" && op.type(0).isStatic() &&
         op.result().isStatic() && !contains(op.shape(0), 0);
}

Replacement interpolateBySmoothing(const Original& op) {
  if (!isPlainStaticResize(op) || op.rank(0) != 4 || op.text("mode") != "linear" ||
      op.flag("antialias") || !isFloat(op.type(0).dtype))
    return std::nullopt;
  const Ints axes = resizedAxes(op);
  if (axes.empty() || axes.size() > 2) return std::nullopt;
  const Ints perm = axes == Ints{1, 2} || axes == Ints{1} ? Ints{0, 3, 1, 2} : Ints{0, 1, 2, 3};
  if (contains(axes, perm[0]) || contains(axes, perm[1])) return std::nullopt;
  Ints factors;
  for (int64_t axis : {perm[2], perm[3]}) {
    const std::optional<int64_t> factor = centredFactor(op, static_cast<int>(axis));
    if (!factor || *factor > kLargestSmoothedFactor) return std::nullopt;
    factors.push_back(*factor);
  }
  return smoothedRepeats(op.x().transposed(perm), factors[0], factors[1])
      .transposed(inverted(perm));
}

}  // namespace

Decompositions upsamplingDecompositions() {
  return {
      {.name = "resize-by-smoothing",
       .ops = {"resize"},
       .lifts = {"factor"},
       .apply = interpolateBySmoothing,
       .lastStage = Stage::BeforeLayout},
  };
}

}  // namespace reaxis::legalization
