#include "core/ir/box.h"

#include "core/shape/tight_bounds.h"

namespace reaxis {
namespace {

bool countsFromEnd(const Dim& bound) {
  return bound.isStatic() && (bound.value() < 0 || bound == Interval::kToEnd);
}

/// Whether bound `a` lies at or before bound `b`, at every size.
bool precedes(const Dim& a, const Dim& b) {
  if (a == 0 || b == Interval::kToEnd) return true;
  return a != Interval::kToEnd && countsFromEnd(a) == countsFromEnd(b) && provedAtMost(0, b - a);
}

/// The most indices that an interval takes from one end of an axis, or nothing if it has no limit.
std::optional<int64_t> reachOf(const Interval& interval) {
  if (countsFromEnd(interval.first)) return -interval.first.value();
  const bool isLimited = interval.end.isStatic() && !countsFromEnd(interval.end);
  return isLimited ? std::optional(interval.end.value()) : std::nullopt;
}

Interval atSameEnd(const Interval& interval, int64_t count) {
  return countsFromEnd(interval.first) ? Interval{-count, Interval::kToEnd} : Interval{0, count};
}

}  // namespace

std::optional<Interval> intervalOfSlice(const Dim& start, const Dim& stop, const Dim& extent) {
  const auto isUsable = [](const Dim& bound) {
    return bound.isStatic() ? bound.value() > -INT32_MAX && bound.value() < INT32_MAX
                            : provedAtMost(0, bound);
  };
  if (!isUsable(start) || (stop != Interval::kToEnd && !isUsable(stop))) return std::nullopt;
  const bool isOrdered = (!countsFromEnd(start) && countsFromEnd(stop)) || precedes(start, stop);
  if (!isOrdered || start == stop || (countsFromEnd(start) && !countsFromEnd(stop)))
    return std::nullopt;
  const Interval interval{start, extent.isStatic() && stop == Interval::kToEnd ? extent : stop};
  return extent.isStatic() && !precedes(interval.first, interval.end) ? std::nullopt
                                                                      : std::optional(interval);
}

Interval hull(const Interval& a, const Interval& b) {
  return {precedes(a.first, b.first) ? a.first : (precedes(b.first, a.first) ? b.first : 0),
          precedes(a.end, b.end) ? b.end : (precedes(b.end, a.end) ? a.end : Interval::kToEnd)};
}

Interval within(const Interval& inner, const Interval& outer) {
  const auto moved = [&](const Dim& bound) -> Dim {
    if (bound == outer.first) return 0;
    if (bound == outer.end) return Interval::kToEnd;
    if (!countsFromEnd(bound)) return bound - outer.first;
    return outer.end == Interval::kToEnd ? bound : bound - outer.end;
  };
  return {moved(inner.first), moved(inner.end)};
}

std::optional<Interval> unlessWhole(Interval interval, const Dim& extent) {
  if (extent.isStatic() && interval.end == Interval::kToEnd) interval.end = extent;
  const std::optional<int64_t> reach = reachOf(interval);
  const std::optional<int64_t> longest = tightUpperBound(extent);
  const bool isWide = reach && longest && *longest <= *reach;
  const bool hasFirst = interval.first == 0 || (countsFromEnd(interval.first) && isWide);
  const bool hasLast = interval.end == Interval::kToEnd || interval.end == extent ||
                       (!countsFromEnd(interval.end) && isWide);
  return hasFirst && hasLast ? std::nullopt : std::optional(interval);
}

// The op pads or crops the ends of the part as it did those of the whole. What that spoils lies
// outside `wanted`.
bool narrowSliding(const SlidingAxis& sliding, const Interval& wanted, Narrowing& narrowing) {
  const auto& [axis, extent, low, high, span] = sliding;
  const int64_t growth = low + high - span + 1;
  Interval read;
  Interval result;
  if (allStatic({extent, wanted.first, wanted.end})) {
    read = {max(wanted.first - low, 0), min(wanted.end - low + span - 1, extent)};
    result = {read.first, read.end + growth};
    if (low < 0 || high < 0 || provedAtMost(read.end, read.first)) return false;
  } else {
    const std::optional<int64_t> reach = reachOf(wanted);
    if (!reach || extent.isStatic()) return false;
    const auto [near, far] =
        countsFromEnd(wanted.first) ? std::pair(high, low) : std::pair(low, high);
    const int64_t count =
        std::max(*reach - near, int64_t{1}) + span - 1 + std::max(-far, int64_t{0});
    if (count + std::max(growth, int64_t{0}) >= INT32_MAX) return false;
    read = atSameEnd(wanted, count);
    result = atSameEnd(wanted, count + growth);
  }
  if (!unlessWhole(read, extent)) return false;
  narrowing.operands[0][axis] = read;
  narrowing.result[axis] = result;
  return true;
}

}  // namespace reaxis
