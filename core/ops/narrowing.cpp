#include "core/ops/narrowing.h"

#include <algorithm>
#include <cmath>

#include "core/tensor/minifloat.h"

namespace reaxis {

Tensor saturated(DType dtype, Ints shape, Floats values) {
  if (isInteger(dtype)) {
    const double count = std::ldexp(1.0, bitWidth(dtype));
    const double low = isUnsigned(dtype) ? 0 : -count / 2;
    for (double& value : values) value = std::clamp(std::nearbyint(value), low, low + count - 1);
  }
  return Tensor::of(dtype, std::move(shape), values);
}

bool overflowsToSpecials(const Op& op) {
  const DType dtype = op.results[0].dtype;
  return !op.flag("saturate") && isFloat(dtype) && bitWidth(dtype) == 8;
}

Tensor unsaturated(DType dtype, Ints shape, const Floats& values) {
  return Tensor::build(dtype, std::move(shape), [&](std::span<std::byte> out) {
    std::ranges::transform(values, out.begin(), [&](double value) {
      return static_cast<std::byte>(encodeMinifloat(dtype, value, false));
    });
  });
}

}  // namespace reaxis
