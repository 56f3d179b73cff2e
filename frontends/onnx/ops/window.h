// The attributes of a sliding window, which convolutions and pools share.
#pragma once

#include "core/ops/window.h"
#include "frontends/onnx/mapping.h"

namespace reaxis::onnx {

/// Reads strides, dilations, pads and auto_pad as the IR's window attributes.
Attributes importWindow(NodeImport& in);
/// The reverse, for those that the op sets.
Attributes exportWindow(const Op& op);

/// `auto_pad` cannot stand for automatic padding with dilations, or where the windows may end
/// before the input does.
void windowLimits(NodeLimits& limits);

/// For Conv and its relatives, whose kernel is input `kernel`: the window, `group` and
/// `kernel_shape`. The import gives a rank to data or a kernel that lacks one.
Attributes importConvAttributes(NodeImport& in, int kernel);
Attributes exportConvAttributes(const Op& op, int kernel);

}  // namespace reaxis::onnx
