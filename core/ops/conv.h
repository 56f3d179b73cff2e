// The parts of a convolution, for its integer relatives. Operand 0 is the data, and `kernel` is the
// number of the kernel operand.
#pragma once

#include "core/ir/padding_rule.h"
#include "core/ops/window.h"

namespace reaxis {

/// layout, kernel_layout, groups and the window's attributes.
std::vector<AttributeDef> convAttributes(int kernel);
Dims convShape(const Op& op, int kernel);
AxisRule convRule(const Op& op, int kernel);
/// See OpTraits::padding. A list among the operands `parameters` has an entry for each output
/// channel or one for all.
void convPadding(const Op& op, PaddingRule& rule, int kernel, int bias,
                 const std::vector<int>& parameters = {});
/// Convolves under the op's attributes, in the type of `x`; `bias` may be null.
Tensor convolve(const Op& op, const Tensor& x, const Tensor& kernel, const Tensor* bias);

/// The window of the convolution that a conv_transpose is the transpose of: its `input` is the
/// extent of the op's result.
std::vector<WindowAxis> transposedWindowAxes(const Op& op);

}  // namespace reaxis
