#pragma once

#include "core/ir/box.h"
#include "reaxis/op.h"

namespace reaxis {

/// The operands of a pad.
constexpr int kPadWidths = 1;
constexpr int kPadValue = 2;

/// A scalar as an element of a tensor of `dtype`. Floats may round; throws Error if the value
/// changes in any other way.
Tensor padValueAs(const Tensor& value, DType dtype);

/// What a constant pad fills with, in the tensor's element type, if that is known.
std::optional<Tensor> knownPadValue(const Op& op);

/// The indices of the operand that a pad with `mode` copies along an axis without interior widths,
/// with -1 for the pad value.
Ints padSources(std::string_view mode, int64_t extent, int64_t low, int64_t high);
/// As a constant for a gather; nothing if the axis is symbolic, or too long to list.
std::optional<Ints> listedPadSources(std::string_view mode, const Dim& extent, const Dim& low,
                                     const Dim& high);

/// See OpTraits::narrow.
void narrowPad(const Op& op, const Box& wanted, Narrowing& narrowing);

}  // namespace reaxis
