// Along which axes ONNX Runtime's providers resize. Nearest neighbours may lie along any, but they
// interpolate only over the innermost two axes of four, or three of five. The CPU provider also
// has a linear kernel for the middle two of four; on those, the WebGPU provider gives wrong values.
#pragma once

#include "reaxis/op.h"

namespace reaxis::onnx {

/// The resized axes, without a dynamic batch or channel axis that only has its size repeated.
Ints interpolatedAxes(const Op& resize);
/// Whether it is right as a plain Resize on each provider that has its element type.
bool isPlainResize(const Op& resize);
/// Whether it is no plain Resize, but would be one as NCHW if its operand is taken to be NHWC.
bool isChannelsLastInterpolation(const Op& resize);
/// Whether run-time lists hide which axes change. Their order is then the one that runs.
bool hidesItsAxes(const Op& resize);

/// The attributes for another operand, whose axis i is the present axis `sources[i]`, or a new one
/// that stays as it is for -1.
Attributes resizeAttributesFor(const Op& resize, const Ints& sources);

}  // namespace reaxis::onnx
