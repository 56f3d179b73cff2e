// Passes that give one op the work of its neighbours.
#pragma once

#include "passes/target/named_target.h"
#include "reaxis/pass.h"

namespace reaxis {

/// fold-into-weights moves constant factors and addends into the convolutions and products
/// before them. It passes over a convolution that is not channels first.
///
///     %c = conv(%x, %w)
///     %y = mul(%c, %scale)  =>  %y = conv(%x, %scaled_w, %zeros)
Pass foldIntoWeights();

/// fuse-activations groups an activation with the op before it, where one kernel of the target does
/// both. Reshapes and transposes between the two move behind the activation.
///
///     %c = conv(%x, %w)
///     %y = relu(%c)         =>  %y = fused() { conv, relu }
Pass fuseActivations(NamedTarget named);

}  // namespace reaxis
