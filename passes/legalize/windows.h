#pragma once

#include "core/ops/window.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {

using Window = std::vector<WindowAxis>;

/// Of a convolution or a pool in any layout.
Window windowOf(const Op& op);

/// The attribute `pads` that stands for automatic padding, if its widths are static.
std::optional<Ints> staticPads(const Window& window);

/// `x`, which is channels first, with `value` wherever the windows reach past it.
Expression paddedFor(const Window& window, Expression x, double value);

}  // namespace reaxis::legalization
