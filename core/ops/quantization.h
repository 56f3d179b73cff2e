// The parameters of quantize and dequantize, as a runtime keeps them with a tensor of codes.
#pragma once

#include <optional>
#include <vector>

#include "reaxis/op.h"

namespace reaxis {

/// real = scale * (code - zero point), with one entry in all or one per index of `axis`.
struct Quantization {
  std::vector<float> scales;
  Ints zeroPoints;
  int axis = 0;

  friend bool operator==(const Quantization&, const Quantization&) = default;
};

/// The parameters of an op between f32 and 8-bit codes. They must be constants, with one scale in
/// all or, for constant codes, one for each index of an axis.
std::optional<Quantization> quantizationOf(const Op& op);
/// The same for codes of any width, such as those of a bias.
std::optional<Quantization> constantParametersOf(const Op& op);

}  // namespace reaxis
