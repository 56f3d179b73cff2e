// Upper bounds that Dim::upperBound() alone does not give.
#pragma once

#include "reaxis/dim.h"

namespace reaxis {

/// Takes minima and maxima apart, so it finds that `t - max(t - 3, 0)` is at most 3.
std::optional<int64_t> tightUpperBound(const Dim& dim);

/// A Dim::unknown() whose fresh symbol is to have this bound. Arithmetic drops the bound.
Dim unknownUpTo(int64_t bound);

}  // namespace reaxis
