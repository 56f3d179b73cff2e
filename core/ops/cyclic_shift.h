#pragma once

#include "reaxis/builder.h"

namespace reaxis {

/// A cyclic shift along `axis` as slices and a concat, of the part from `start` to `stop` on the
/// other axes. The shift may be 0.
ValueId shiftedPart(Builder& builder, ValueId x, int axis, int64_t shift, Dims start, Dims stop);

}  // namespace reaxis
