#pragma once

#include <optional>

#include "frontends/tflite/model.h"
#include "reaxis/op.h"

namespace reaxis::tflite {

enum class Grid : uint8_t { Corner, Centres, AlignedCorners };

/// What RESIZE_NEAREST_NEIGHBOR copies, in its own precision.
Ints kernelSources(Grid grid, int64_t from, int64_t to);

/// The options with which one of TFLite's two resizes equals `resize`, if there are any.
std::optional<Options> resizeOptionsOf(const Op& resize);

/// Whether it changes one axis, or two neighbours, as a resize of images does.
bool resizesImages(const Op& resize);

}  // namespace reaxis::tflite
