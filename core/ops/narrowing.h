// Storing real results as narrower types.
#pragma once

#include "reaxis/op.h"

namespace reaxis {

/// Like Tensor::of, but to an integer type it rounds half to even and stops at the type's limits.
Tensor saturated(DType dtype, Ints shape, Floats values);

/// Whether the op's result is an 8-bit float, and its flag `saturate` is off.
bool overflowsToSpecials(const Op& op);
/// As an 8-bit float, in which what is too large becomes an infinity or NaN.
Tensor unsaturated(DType dtype, Ints shape, const Floats& values);

}  // namespace reaxis
