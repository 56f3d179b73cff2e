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

/// The attributes of a resize that changes only `axis`, as axis `newAxis` of `newRank`.
Attributes resizeAlong(const Op& resize, int64_t axis, int newAxis, int newRank);

/// The index that each result of a nearest resize copies along a static axis, or -1 if outside.
Ints nearestSources(const Op& resize, int64_t axis);

}  // namespace reaxis::tflite
