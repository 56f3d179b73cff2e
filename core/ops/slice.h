#pragma once

#include "reaxis/op.h"

namespace reaxis {

/// As a slice's `stop`: up to the end, forwards or backwards.
constexpr int64_t kSliceToEnd = INT64_MAX;
constexpr int64_t kSliceToBeginning = INT64_MIN;

/// The indices `first`, `first + step`, ... that a slice reads along one axis.
struct SliceRange {
  Dim first;
  Dim count;
  int64_t step;
};

/// How many indices a slice with these bounds and the step 1 takes from an axis.
Dim slicedExtent(const Dim& extent, const Dim& start, const Dim& stop);

/// One range for each axis of a slice whose bounds are attributes.
std::vector<SliceRange> sliceRanges(const Op& op);

}  // namespace reaxis
