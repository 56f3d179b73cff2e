// Limits far above real models, which keep hostile files from exhausting time, stack or memory.
// docs/reference/robustness.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reaxis/type.h"

namespace reaxis {

constexpr int kMaxRank = 32;
constexpr int kMaxRegionDepth = 32;
/// Of one node.
constexpr int kMaxAttributes = 1024;
/// Of one value. It leaves room for counting bits, and for sums over many values.
constexpr int64_t kMaxElements = int64_t{1} << 48;
/// Of a list that an op reads, such as the sizes of a split.
constexpr int64_t kMaxListLength = 1 << 16;
/// Of an axis whose positions are listed one by one, as the indices of a gather.
constexpr int64_t kMaxListedExtent = 1 << 22;
/// A Dim with more terms, or with a longer atom, becomes unknown.
constexpr size_t kMaxDimTerms = 64;
constexpr size_t kMaxDimText = 8192;
/// An inferred extent with a longer atom becomes a new symbol. The gap to kMaxDimText leaves room
/// for what a rewrite computes from extents.
constexpr size_t kMaxExtentText = 512;
/// Integer tensors with more elements are not tracked as lists of Dims.
constexpr int64_t kMaxTrackedElements = 2 * int64_t{kMaxRank};

/// The number of elements if each extent of 0, and each symbolic one, were 1. An empty value still
/// has strides, and loops over its other axes.
double spannedElements(const Dims& shape);

/// `dim`, or Dim::unknown() if it is too long to be an extent.
Dim asExtent(const Dim& dim);

void checkRankLimit(int64_t rank);
/// Throws Error for a negative extent, or for a rank or size past the limits.
void checkType(const Type& type);

}  // namespace reaxis
