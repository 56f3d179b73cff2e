#include "passes/quantize/headroom.h"

#include <cmath>

#include "core/ops/support.h"

namespace reaxis {
namespace {

/// How far a code can be from its zero point.
constexpr double kDataReach = UINT8_MAX;

/// The sums of one output channel, in steps of the data's scale times that of the weights.
struct Sums {
  double bias;
  /// The total magnitude of the weights' codes.
  double weights;
  /// From these steps to those of the result.
  double multiplier;

  /// With steps that are `coarser` times as large. Kernels shift left for a large multiplier.
  bool fit(double coarser = 1) const {
    const double reach = (bias + kDataReach * weights * (coarser == 1 ? 1 : 2)) / coarser + 1;
    return multiplier * coarser < 256 && reach * std::max(1.0, 2 * multiplier * coarser) < 0x1p31;
  }
};

}  // namespace

std::optional<IntegerWeights> fitSumsTo32Bits(IntegerWeights weights,
                                              const std::vector<float>& bias, float dataScale,
                                              float resultScale) {
  const AxisSplit split = splitAt(weights.codes.shape(), weights.channelAxis);
  const auto scaleOf = [&](int64_t channel) { return channel % std::ssize(weights.scales); };
  const auto channelOf = [&](int64_t element) { return element / split.inner % split.extent; };
  std::vector<Sums> sums;
  for (int64_t channel = 0; channel < split.extent; ++channel) {
    const double step = dataScale * weights.scales[scaleOf(channel)];
    sums.push_back({bias.empty() ? 0 : std::abs(bias[channel % std::ssize(bias)]) / step,
                    -INT8_MIN * static_cast<double>(split.outer * split.inner),
                    step / resultScale});
  }
  // Most weights fit whatever they are, and then need not be read.
  if (std::ranges::all_of(sums, [](const Sums& own) { return own.fit(); })) return weights;

  std::vector<float> codes = weights.codes.values<float>();
  for (Sums& own : sums) own.weights = 0;
  for (int64_t i = 0; i < std::ssize(codes); ++i) sums[channelOf(i)].weights += std::abs(codes[i]);
  Floats coarser(weights.scales.size(), 1);
  for (int64_t channel = 0; channel < split.extent; ++channel) {
    for (double& factor = coarser[scaleOf(channel)]; !sums[channel].fit(factor); factor *= 2) {
      if (!(sums[channel].multiplier * factor < 256) || std::isinf(factor)) return std::nullopt;
    }
  }

  Floats errors(split.extent);
  for (int64_t i = 0; i < std::ssize(codes); ++i) {
    const double factor = coarser[scaleOf(channelOf(i))];
    const double code = std::nearbyint(codes[i] / factor);
    errors[channelOf(i)] +=
        std::abs(codes[i] - code * factor) * kDataReach * sums[channelOf(i)].multiplier;
    codes[i] = static_cast<float>(code);
  }
  if (std::ranges::any_of(errors, [](double steps) { return steps > 0.25; })) return std::nullopt;
  weights.codes = Tensor::of(DType::I8, weights.codes.shape(), codes);
  for (size_t i = 0; i < coarser.size(); ++i)
    weights.scales[i] = static_cast<float>(weights.scales[i] * coarser[i]);
  return weights;
}

}  // namespace reaxis
