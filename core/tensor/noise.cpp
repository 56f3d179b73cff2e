#include "core/tensor/noise.h"

#include <cmath>
#include <random>

#include "core/tensor/strided.h"

namespace reaxis {

NoiseRange usualNoiseRange(DType dtype) {
  if (isFloat(dtype)) return {-1, 1};
  return {0, dtype == DType::Bool || bitWidth(dtype) == 2 ? 2.0 : 8.0};
}

Tensor noise(DType dtype, const Ints& shape, uint64_t seed, NoiseRange range) {
  std::mt19937_64 random(seed);
  std::vector<double> values(elementCount(shape));
  const bool whole = !isFloat(dtype);
  // The standard distributions differ between libraries; the generator does not.
  for (double& value : values) {
    value = range.low + (range.high - range.low) * static_cast<double>(random() >> 40) * 0x1p-24;
    if (whole) value = std::floor(value);
  }
  return Tensor::of(dtype, shape, values);
}

}  // namespace reaxis
