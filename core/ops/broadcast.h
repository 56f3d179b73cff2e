// The steps of a `broadcast`: a transpose, a reshape, and then a broadcast as in NumPy.
#pragma once

#include "reaxis/op.h"

namespace reaxis {

/// The axes of the operand in the order in which the result has them.
Ints orderOfAxes(const Op& broadcast);
/// The extents of the operand at their places in the result, with 1 for the new axes.
Dims alignedByAxes(const Op& broadcast);

}  // namespace reaxis
