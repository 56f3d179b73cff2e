// A product of codes for a kernel that needs the zero point 0 on one side.
#pragma once

#include "passes/quantize/codes.h"

namespace reaxis {

/// The operands of a matmul that gives exactly the sums of `product`, and whose operand `side` has
/// the zero point 0. They are real values, made by ops that each have an integer kernel.
///
///     a * (b - zero)  =  [a, a] * [b, -zero]
ValueIds centredOperands(Builder& builder, const Op& product, const Codes& other,
                         const Codes& centred, int side);

}  // namespace reaxis
