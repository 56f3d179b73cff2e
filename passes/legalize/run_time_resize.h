// Decompositions of a resize whose extents or parameters are known only at run time. resize.cpp
// lists them among its own.
#pragma once

#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {

/// Moves sizes that the data gives from their operand into the attribute.
Replacement resizeToNamedSizes(const Original& op);

/// PyTorch's coordinates differ from half pixels only where an axis shrinks to one element.
Replacement resizeHalfPixelsAfterSlice(const Original& op);

/// Computes what each position reads, and gathers that.
Replacement resizeByComputedTaps(const Original& op);

}  // namespace reaxis::legalization
