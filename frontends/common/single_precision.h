#pragma once

#include <cmath>

#include "core/support/check.h"

namespace reaxis {

/// Files store attributes as 32-bit floats. Throws if `value` would turn into 0 or an infinity.
inline float inSinglePrecision(double value) {
  const auto rounded = static_cast<float>(value);
  check(std::isinf(rounded) == std::isinf(value) && (rounded == 0) == (value == 0),
        "expected attributes in the range of 32-bit floats, found {}", value);
  return rounded;
}

}  // namespace reaxis
