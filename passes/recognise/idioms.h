// The rewrites of recognise.
#pragma once

#include "reaxis/rewrite.h"

namespace reaxis {

/// GELU and hard swish, from the `mul` or `div` that ends them.
Replacement recogniseActivation(const Match& match);

}  // namespace reaxis
