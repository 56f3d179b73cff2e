// Floating-point formats of 16 bits or fewer.
#pragma once

#include <cstdint>

#include "reaxis/type.h"

namespace reaxis {

/// Of any float type.
double largestFinite(DType dtype);

double decodeMinifloat(DType dtype, uint16_t bits);

/// Rounds to nearest, ties to even. A value out of range becomes the largest one if `saturate` is
/// set, or else infinity, or NaN in a format without infinities.
uint16_t encodeMinifloat(DType dtype, double value, bool saturate);

}  // namespace reaxis
