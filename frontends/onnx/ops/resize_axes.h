// Along which axes ONNX Runtime's providers resize. Nearest neighbours may lie along any, but they
// interpolate only over the innermost two axes of four, or three of five. The CPU provider also
// has a linear kernel for the middle two of four; on those, the WebGPU provider gives wrong values.
#pragma once

#include "passes/legalize/resized_axes.h"

namespace reaxis::onnx {

/// Whether it is right as a plain Resize on each provider that has its element type.
bool isPlainResize(const Op& resize);
/// Whether it is no plain Resize, but would be one as NCHW if its operand is taken to be NHWC.
bool isChannelsLastInterpolation(const Op& resize);

}  // namespace reaxis::onnx
