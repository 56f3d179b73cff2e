// A part of a value, and how an op computes a part of its result.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "reaxis/attribute.h"

namespace reaxis {

/// The indices from `first` up to `end`. Static bounds on a static axis lie inside it, and leave at
/// least one index. Others are read as a slice reads them: they are clamped, and a negative one
/// counts from the end. Such a one is static, and `first` is negative only if `end` counts from the
/// end too.
struct Interval {
  static constexpr int64_t kToEnd = INT64_MAX;

  Dim first, end;

  friend bool operator==(const Interval&, const Interval&) = default;
};

/// An interval for each axis, or nothing for all of it.
using Box = std::vector<std::optional<Interval>>;

inline bool isWhole(const Box& box) {
  return std::ranges::none_of(box, [](const auto& part) { return part.has_value(); });
}

/// What a forward slice with these bounds reads, if an Interval can say it.
std::optional<Interval> intervalOfSlice(const Dim& start, const Dim& stop, const Dim& extent);
/// An interval that holds both, at every size.
Interval hull(const Interval& a, const Interval& b);
/// `inner` as a part of `outer`, which is a hull of it.
Interval within(const Interval& inner, const Interval& outer);
std::optional<Interval> unlessWhole(Interval interval, const Dim& extent);

/// How a node gives a part of its result from parts of its operands.
struct Narrowing {
  /// What it computes: the region of interest, or more if the op cannot be cut there. Only the
  /// region of interest has to be right.
  Box result;
  std::vector<Box> operands;
  /// For the op on operands that are cropped to their boxes.
  Attributes attributes;
};

/// An axis along which result i depends on the `span` elements from i on of the first operand, once
/// that is extended by `low` and `high`. Negative widths crop.
struct SlidingAxis {
  int axis;
  Dim extent;
  int64_t low, high, span = 1;
};

/// Narrows such an axis with the op's attributes as they are, and returns whether it could.
bool narrowSliding(const SlidingAxis& sliding, const Interval& wanted, Narrowing& narrowing);

}  // namespace reaxis
