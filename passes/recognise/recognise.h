// recognise turns what exporters spell out into the one op that it stands for, so that each target
// can give it its own best spelling.
//
//     %g = hard_sigmoid(%x) {alpha = 0.16666667}
//     %y = mul(%x, %g)                             =>  %y = hard_swish(%x)
//
// The idioms, each of which has a file that describes it:
//
//     dilations    blocks of pixels moved into the batch and back, around a convolution
//     upsampling   a tile that repeats the rows or columns of an image
//     frames       convolutions over a video's frames and over its time, which get a depth
//     guards       the test for NaN after an attention's softmax, whose scores are taken as finite
//     activations  GELU and hard swish, whose constants may be rounded to about six digits
//     norms        layer, group, instance and RMS norms, and L2 normalisation
//     products     products of codes whose sums are only cast to floats
//
// They expect a graph that has been cleaned up.
#pragma once

#include "reaxis/pass.h"

namespace reaxis {

Strings idiomNames();

/// Throws Error for a name that is not among idiomNames().
Pass recognise(const Strings& idioms = idiomNames());

}  // namespace reaxis
