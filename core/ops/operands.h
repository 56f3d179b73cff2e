// The positions of operands that the ops' definitions and the frontends both speak of.
#pragma once

namespace reaxis {

/// The first operand of most ops.
constexpr int kData = 0;
/// Of convolutions, matrix products and normalisations.
constexpr int kBias = 2;
/// Of convolutions.
constexpr int kKernel = 1;
/// Of matrix products.
constexpr int kA = 0, kB = 1;
/// Of normalisations, and of quantize and dequantize.
constexpr int kScale = 1;
/// Of quantize and dequantize.
constexpr int kZeroPoint = 2;
/// Of batch_norm.
constexpr int kMean = 3, kVariance = 4;

/// A quantized operand of a qlinear op is its codes, its scale and its zero point.
constexpr int kPerValue = 3;
/// Of qlinear_conv and qlinear_matmul.
enum QLinearOperand : int {
  kACodes,
  kAScale,
  kBCodes = kPerValue,
  kBScale,
  kResultScale = 2 * kPerValue,
  kResultZeroPoint,
  kIntegerBias,
};

}  // namespace reaxis
