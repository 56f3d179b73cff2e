// Which axes a resize works on, and the same resize on others.
#pragma once

#include "reaxis/op.h"

namespace reaxis {

/// The resized axes, without a dynamic batch or channel axis that only has its size repeated.
Ints interpolatedAxes(const Op& resize);

/// Whether run-time lists hide which axes change. Their order is then the one that runs.
bool hidesItsAxes(const Op& resize);

/// The attributes for another operand, whose axis i is the present axis `sources[i]`, or a new one
/// that stays as it is for -1.
Attributes resizeAttributesFor(const Op& resize, const Ints& sources);

}  // namespace reaxis
