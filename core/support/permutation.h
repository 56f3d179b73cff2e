// A permutation lists, for each new position, the old position that it takes its entry from.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "reaxis/dim.h"

namespace reaxis {

/// first, first + 1, ..., end - 1.
inline Ints countUp(int64_t first, int64_t end) {
  Ints values(std::max<int64_t>(end - first, 0));
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline bool isPermutation(const Ints& perm) {
  for (auto entry = perm.begin(); entry != perm.end(); ++entry) {
    if (*entry < 0 || *entry >= std::ssize(perm) || std::find(perm.begin(), entry, *entry) != entry)
      return false;
  }
  return true;
}

template <class T>
std::vector<T> permuted(const std::vector<T>& entries, const Ints& perm) {
  std::vector<T> result;
  result.reserve(perm.size());
  for (int64_t from : perm) result.push_back(entries[from]);
  return result;
}

inline Ints inverted(const Ints& perm) {
  Ints result(perm.size());
  for (int64_t i = 0; i < std::ssize(perm); ++i) result[perm[i]] = i;
  return result;
}

template <class Extent>
std::vector<Extent> withoutUnitAxes(std::vector<Extent> shape) {
  std::erase(shape, 1);
  return shape;
}

/// Whether one axis moves and the others keep their order.
inline bool movesOneAxis(const Ints& perm) {
  return std::ranges::any_of(perm, [&](int64_t axis) {
    Ints others = perm;
    std::erase(others, axis);
    return std::ranges::is_sorted(others);
  });
}

/// Whether transposing `shape` changes the order in memory, rather than only moving unit axes.
inline bool reorders(const Dims& shape, const Ints& perm) {
  int64_t last = -1;
  return std::ranges::any_of(
      perm, [&](int64_t axis) { return shape[axis] != 1 && axis < std::exchange(last, axis); });
}

/// The product of the extents from axis `first` up to `end`.
inline Dim extentOf(const Dims& shape, int64_t first, int64_t end) {
  return product({shape.begin() + first, shape.begin() + end});
}

/// [before, along, after] the axis.
inline Dims around(const Dims& shape, int64_t axis) {
  return {extentOf(shape, 0, axis), shape[axis], extentOf(shape, axis + 1, std::ssize(shape))};
}

template <class Range, class T>
bool contains(const Range& range, const T& wanted) {
  return std::find(range.begin(), range.end(), wanted) != range.end();
}

}  // namespace reaxis
