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

/// fold-preprocessing moves what is done to each channel of an input into the weights of the first
/// convolutions or products: a new order, constant factors and, unless they pad, constant addends.
///
///     %r = flip(%x) {axes = [1]}
///     %s = sub(%r, %mean)
///     %d = div(%s, %std)                        %s = sub(%x, %flipped_mean)
///     %y = conv(%d, %w) {pads = [1, 1]}   =>    %y = conv(%s, %other_w) {pads = [1, 1]}
Pass foldPreprocessing();

/// fuse-activations groups an activation with the op before it, where one kernel of the target does
/// both. Reshapes and transposes between the two move behind the activation.
///
///     %c = conv(%x, %w)
///     %y = relu(%c)         =>  %y = fused() { conv, relu }
Pass fuseActivations(NamedTarget named);

}  // namespace reaxis
