// Floating-point formats of 16 bits or fewer.
#pragma once

#include <cstdint>

#include "reaxis/tensor.h"

namespace reaxis {

/// Of any float type.
double largestFinite(DType dtype);

double decodeMinifloat(DType dtype, uint16_t bits);

/// Rounds to nearest, ties to even. A value out of range becomes the largest one if `saturate` is
/// set, or else infinity, or NaN in a format without infinities.
uint16_t encodeMinifloat(DType dtype, double value, bool saturate);

/// Weights from f32 to f16 and back. Unlike those of Tensor::cast, the results are deferred, and
/// the elements are never held as doubles.
Tensor asFloat16(const Tensor& floats);
Tensor asFloat32(const Tensor& halves);

/// Whether no element of an f32 tensor would overflow.
bool fitsFloat16(const Tensor& floats);
bool isExactInFloat16(const Tensor& floats);

}  // namespace reaxis
