// TFLite's two paddings: VALID adds nothing, and SAME gives ceil(input / stride) outputs, with the
// odd unit of padding at the end.
#pragma once

#include <optional>
#include <string>

#include "core/ops/window.h"

namespace reaxis::tflite {

/// The padding under which every window starts where it should, if there is one.
std::optional<std::string> paddingOf(const std::vector<WindowAxis>& axes);

/// The padding that makes AVERAGE_POOL_2D, which never counts it, equal to the op.
std::optional<std::string> averagePaddingOf(const Op& channelsFirst);

}  // namespace reaxis::tflite
