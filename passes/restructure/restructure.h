// restructure computes a few neighbouring ops in another way, where the target's prices say that
// this is faster. A form replaces one op, and is chosen with the layouts. These rewrites span
// several ops, and pay in any layout, so they come first.
//
//     %u = resize(%x) {scales = [1, 1, 4, 4]}      %c = conv(%x, %pointwise)
//     %y = conv(%u, %pointwise)                =>  %y = resize(%c) {scales = [1, 1, 4, 4]}
//
// It changes nothing for a target without prices, and leaves quantized weights alone.
#pragma once

#include <memory>
#include <vector>

#include "reaxis/convert_layout.h"

namespace reaxis {

/// Of the options it reads the target, the assumed sizes, `to` and `forms`. It adds to `chosen`.
Pass restructure(LayoutOptions options, std::shared_ptr<std::vector<ChosenForm>> chosen = nullptr);

}  // namespace reaxis
