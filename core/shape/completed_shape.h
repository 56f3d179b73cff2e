#pragma once

#include "reaxis/dim.h"

namespace reaxis {

/// The shape `to` of a reshape of `from`, with its unknown extents worked out where they can be.
Dims completedShape(const Dims& from, Dims to);

}  // namespace reaxis
