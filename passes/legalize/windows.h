#pragma once

#include "core/ops/window.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {

using Window = std::vector<WindowAxis>;

/// `x` with `value` wherever the windows reach past it. `places` has the channels-first axis of
/// each of its axes, and may be empty if it is channels first.
Expression paddedFor(const Window& window, Expression x, double value, Ints places = {});

}  // namespace reaxis::legalization
