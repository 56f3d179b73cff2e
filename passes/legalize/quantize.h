// How the scale and the zero point of a quantize or dequantize line up with its data.
#pragma once

#include "reaxis/op.h"

namespace reaxis::legalization {

/// Their common shape, at the rank of the data.
Dims parameterShape(const Op& op);

Ints axesOtherThanOne(const Dims& perAxis);

}  // namespace reaxis::legalization
