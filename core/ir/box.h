// A part of a value, and how an op computes a part of its result.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "reaxis/attribute.h"

namespace reaxis {

/// The indices from `first` up to `end`; never empty.
struct Interval {
  int64_t first, end;

  int64_t size() const { return end - first; }
  friend bool operator==(const Interval&, const Interval&) = default;
};

/// An interval for each axis, or nothing for all of it. A symbolic extent is always read whole.
using Box = std::vector<std::optional<Interval>>;

inline bool isWhole(const Box& box) {
  return std::ranges::none_of(box, [](const auto& part) { return part.has_value(); });
}

inline Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.first, b.first), std::max(a.end, b.end)};
}

inline std::optional<Interval> unlessWhole(const Interval& interval, const Dim& extent) {
  return interval.size() == extent ? std::nullopt : std::optional(interval);
}

/// How a node gives a part of its result from parts of its operands.
struct Narrowing {
  /// What it computes: the region of interest, or more if the op cannot be cut there.
  Box result;
  std::vector<Box> operands;
  /// For the op on operands that are cropped to their boxes.
  Attributes attributes;
};

}  // namespace reaxis
