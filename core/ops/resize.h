#pragma once

#include <vector>

#include "core/ops/interpolation.h"
#include "reaxis/op.h"

namespace reaxis {

/// The operands of a resize. All but the data are only for what is not known ahead of time, and
/// have an entry for each axis in the attribute `axes`; `roi` lists all starts and then all ends.
enum ResizeOperands : uint8_t { kResizeData, kResizeScales, kResizeSizes, kResizeRoi };

/// In the attribute `sizes`: the axis keeps its extent.
constexpr int64_t kKeepExtent = -1;

/// Whether the result's extents come from sizes rather than from scales.
bool hasSizes(const Op& resize);
/// The axes along which the op may change anything, in rising order.
Ints resizedAxes(const Op& resize);

/// What each position of the result reads along a static axis; nothing where it lies outside.
std::vector<std::vector<Tap>> resizeTaps(const Op& resize, int axis);

/// The attributes of a resize that changes only `axis`, as axis `newAxis` of `newRank`.
Attributes resizeAlong(const Op& resize, int64_t axis, int newAxis, int newRank);

/// The index that each result of a nearest resize copies along a static axis, or -1 if outside.
Ints nearestSources(const Op& resize, int64_t axis);

/// Throws Error if an axis is too long to list each of its positions.
void checkListable(int64_t from, int64_t to);

}  // namespace reaxis
