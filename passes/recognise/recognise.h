// recognise turns what exporters spell out into the one op that it stands for, so that each target
// can give it its own best spelling.
//
//     %g = hard_sigmoid(%x) {alpha = 0.16666667}
//     %y = mul(%x, %g)                             =>  %y = hard_swish(%x)
//
// The constants of a formula may be rounded to about six digits.
#pragma once

#include "reaxis/pass.h"

namespace reaxis {

Strings idiomNames();

/// Throws Error for a name that is not among idiomNames().
Pass recognise(const Strings& idioms = idiomNames());

}  // namespace reaxis
