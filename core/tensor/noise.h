// Seeded tensors that are the same on every platform.
#pragma once

#include <cstdint>

#include "reaxis/tensor.h"

namespace reaxis {

/// From `low` up to, but without, `high`.
struct NoiseRange {
  double low, high;
};

/// [-1, 1) for floats, 0 and 1 for booleans, 0 to 7 for integers that can hold them.
NoiseRange usualNoiseRange(DType dtype);
/// Far from the small seeds that constants are given, so that no input repeats a weight.
inline uint64_t seedOfInput(uint64_t seed, size_t input) {
  return seed + (uint64_t{input + 1} << 32);
}
Tensor noise(DType dtype, const Ints& shape, uint64_t seed, NoiseRange range);

}  // namespace reaxis
