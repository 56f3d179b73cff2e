#pragma once

#include "core/ops/window.h"

namespace reaxis {

/// The window that cut a col2im's blocks out of its result, whose extents are the `input`.
std::vector<WindowAxis> col2imWindowAxes(const Op& op);

}  // namespace reaxis
