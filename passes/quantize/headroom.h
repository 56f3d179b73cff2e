// An int8 convolution or product adds its bias and its products in 32 bits, and the sum wraps.
#pragma once

#include <optional>
#include <vector>

#include "reaxis/tensor.h"

namespace reaxis {

/// Symmetric i8 weights, with one scale in all or one for each output channel.
struct IntegerWeights {
  Tensor codes;
  int channelAxis;
  std::vector<float> scales;
};

/// Weights with which no input makes a sum wrap. A nearly dead channel has so fine a scale that
/// its bias fills all the bits, so it gets a coarser one. There are none if that could move the
/// result by a quarter of a step. `bias` has a real number for each channel, or is empty.
std::optional<IntegerWeights> fitSumsTo32Bits(IntegerWeights weights,
                                              const std::vector<float>& bias, float dataScale,
                                              float resultScale);

}  // namespace reaxis
