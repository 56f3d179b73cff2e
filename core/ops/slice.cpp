// Strided slices. Bounds count from the end where negative, and are clamped, as in NumPy.
#include "core/ops/slice.h"

#include "core/ops/support.h"

namespace reaxis {
namespace {

enum SliceOperands : uint8_t { kStarts = 1, kStops, kSteps };

// Exporters write "no limit" as the largest 32-bit or 64-bit integer, or one near it.
bool isBeyondAnyExtent(const Dim& bound) {
  return bound.isStatic() && (bound.value() >= INT32_MAX || bound.value() <= -INT32_MAX);
}

Dim clampedBound(const Dim& bound, const Dim& extent, const Dim& low, const Dim& high) {
  if (!extent.isStatic() && isBeyondAnyExtent(bound)) return bound.value() > 0 ? high : low;
  if (provedAtMost(0, bound)) return min(bound, high);
  return provedAtMost(bound, -1) ? min(max(bound + extent, low), high) : Dim::unknown();
}

SliceRange rangeOf(const Dim& extent, const Dim& start, const Dim& stop, int64_t step) {
  check(step != 0, "expected a step other than 0");
  // A longer step reads the same single element, and could overflow.
  const int64_t stride = std::clamp<int64_t>(step, -(int64_t{1} << 61), int64_t{1} << 61);
  if (step > 0) {
    const Dim first = clampedBound(start, extent, 0, extent);
    return {first, ceilDiv(max(clampedBound(stop, extent, 0, extent) - first, 0), stride), step};
  }
  const Dim first = clampedBound(start, extent, 0, extent - 1);
  return {first, ceilDiv(max(first - clampedBound(stop, extent, -1, extent - 1), 0), -stride),
          step};
}

Ints slicedAxes(const Op& op) {
  checkRank(op, kStarts, 1);
  const Dim& count = op.shape(kStarts)[0];
  if (!op.attributes.has("axes")) {
    check(count.value() <= op.rank(kData), "expected at most {} bounds, found {}", op.rank(kData),
          count);
    return countUp(0, count.value());
  }
  Ints axes = op.ints("axes");
  sameExtent(std::ssize(axes), count, "the number of bounds");
  return axes;
}

void moveBoundsIntoAttributes(Op& op) {
  check(op.has(kStops), "missing operand 'stops'");
  const Ints axes = slicedAxes(op);
  for (int operand : {kStops, kSteps}) {
    checkRank(op, operand, 1);
    if (op.has(operand)) sameExtent(std::ssize(axes), op.shape(operand)[0], "the number of bounds");
  }
  op.attributes = {{"axes", axes}};
  if (!op.known(kStarts) || !op.known(kStops) || (op.has(kSteps) && !op.known(kSteps))) return;
  if (op.has(kSteps) && !allStatic(*op.known(kSteps))) return;
  op.attributes = {};
  for (const auto& [operand, name] :
       {std::pair{kStarts, "start"}, {kStops, "stop"}, {kSteps, "step"}}) {
    if (!op.has(operand)) continue;
    const Dims listed = *op.known(operand);
    Dims all = op.dims(name);
    for (size_t i = 0; i < axes.size(); ++i) all[axes[i]] = listed[i];
    op.attributes.set(name, all);
    op.dropOperand(operand);
  }
}

// Forward bounds get one spelling: counted from the start, and kSliceToEnd at the end.
void canonicalizeSlice(Op& op) {
  if (op.has(kStarts)) moveBoundsIntoAttributes(op);
  if (op.has(kStarts)) return;
  check(!op.attributes.has("axes") && !op.has(kStops) && !op.has(kSteps),
        "missing operand 'starts'");
  const std::vector<SliceRange> ranges = sliceRanges(op);
  Dims start = op.dims("start");
  Dims stop = op.dims("stop");
  for (int axis = 0; axis < op.rank(kData); ++axis) {
    const Dim& extent = op.shape(kData)[axis];
    if (ranges[axis].step < 0) continue;
    const Dim end = clampedBound(stop[axis], extent, 0, extent);
    if (extent.isStatic() && ranges[axis].first.isStatic()) start[axis] = ranges[axis].first;
    if (extent.isStatic() && end.isStatic()) stop[axis] = end;
    if (end == extent) stop[axis] = kSliceToEnd;
  }
  op.attributes.set("start", start);
  op.attributes.set("stop", stop);
}

Types inferSlice(const Op& op) {
  Type result = op.type(kData);
  if (op.has(kStarts)) {
    for (int64_t axis : op.ints("axes")) result.shape[axis] = Dim::unknown();
  } else {
    std::ranges::transform(sliceRanges(op), result.shape.begin(), &SliceRange::count);
  }
  return {result};
}

AxisRule sliceRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(kData));
  if (op.has(kStarts)) {
    for (int64_t axis : op.ints("axes")) rule.labels[axis] = {Role::Touched};
    return rule;
  }
  const Dims start = op.dims("start");
  const Dims stop = op.dims("stop");
  const Dims step = op.dims("step");
  for (int axis = 0; axis < op.rank(kData); ++axis) {
    const bool toEnd = stop[axis] == kSliceToEnd;
    if (start[axis] == 0 && toEnd && step[axis] == 1) continue;
    const int64_t grain = commonGrain({op.shape(kData)[axis], start[axis], toEnd ? 0 : stop[axis]});
    rule.labels[axis] = {Role::Touched, step[axis] == 1 ? grain : 1};
  }
  return rule;
}

Tensors evaluateSlice(const Op& op) {
  StridedView view{resultShape(op), rowMajorStrides(op.data(kData).shape())};
  const std::vector<SliceRange> ranges = sliceRanges(op);
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    view.offset += ranges[axis].first.value() * view.strides[axis];
    if (view.shape[axis] > 1) view.strides[axis] *= ranges[axis].step;
  }
  return {copyStrided(op.data(kData), view)};
}

/// Each of these returns whether the slice is to take all of the operand's box.
bool narrowStaticSlice(const Op& op, int axis, const SliceRange& range,
                       const std::optional<Interval>& wanted, Narrowing& narrowing) {
  if (range.count == 0) return false;
  if (wanted && allStatic({wanted->first, wanted->end})) narrowing.result[axis] = wanted;
  const Interval part = narrowing.result[axis].value_or(Interval{0, range.count});
  const Dim from = range.first + part.first * range.step;
  const Dim to = range.first + (part.end - 1) * range.step;
  narrowing.operands[0][axis] =
      unlessWhole({min(from, to), max(from, to) + 1}, op.shape(kData)[axis]);
  return true;
}

bool narrowSymbolicSlice(const Op& op, int axis, int64_t step,
                         const std::optional<Interval>& wanted, Narrowing& narrowing) {
  const Dim& extent = op.shape(kData)[axis];
  const std::optional<Interval> read =
      intervalOfSlice(op.dims("start")[axis], op.dims("stop")[axis], extent);
  if (!read || step < 0) return false;
  if (wanted && step == 1 && allStatic({read->first, read->end})) {
    const int64_t low = -read->first.value();
    const int64_t high = read->end == kSliceToEnd ? 0 : read->end.value();
    if (low <= 0 && high <= 0 && narrowSliding({axis, extent, low, high}, *wanted, narrowing))
      return false;
  }
  narrowing.operands[0][axis] = unlessWhole(*read, extent);
  return true;
}

void narrowSlice(const Op& op, const Box& wanted, Narrowing& narrowing) {
  if (op.operandCount() > 1) return;
  Dims start = op.dims("start");
  Dims stop = op.dims("stop");
  const std::vector<SliceRange> ranges = sliceRanges(op);
  for (int axis = 0; axis < op.rank(kData); ++axis) {
    const SliceRange& range = ranges[axis];
    const bool isCarried = start[axis] == 0 && stop[axis] == kSliceToEnd && range.step == 1;
    if (isCarried && narrowing.result[axis]) continue;
    const bool takesBox = allStatic({op.shape(kData)[axis], range.first, range.count})
                              ? narrowStaticSlice(op, axis, range, wanted[axis], narrowing)
                              : narrowSymbolicSlice(op, axis, range.step, wanted[axis], narrowing);
    if (!takesBox) continue;
    start[axis] = range.step > 0 ? 0 : -1;
    stop[axis] = range.step > 0 ? kSliceToEnd : kSliceToBeginning;
  }
  narrowing.attributes.set("start", start);
  narrowing.attributes.set("stop", stop);
}

}  // namespace

Dim slicedExtent(const Dim& extent, const Dim& start, const Dim& stop) {
  return rangeOf(extent, start, stop, 1).count;
}

std::vector<SliceRange> sliceRanges(const Op& op) {
  const Dims start = op.dims("start");
  const Dims stop = op.dims("stop");
  const Ints step = op.ints("step");
  for (size_t count : {start.size(), stop.size(), step.size()}) {
    check(count == op.shape(kData).size(), "expected a bound for each of {} axes, found {}",
          op.rank(kData), count);
  }
  std::vector<SliceRange> ranges;
  for (int axis = 0; axis < op.rank(kData); ++axis) {
    ranges.push_back(rangeOf(op.shape(kData)[axis], start[axis], stop[axis], step[axis]));
  }
  return ranges;
}

void addSliceOps(OpDefs& ops) {
  ops.push_back({
      .name = "slice",
      .summary =
          "x[start:stop:step] along each axis. Run-time bounds are operands that list `axes`.",
      .operands = {{"x"},
                   {"starts", Arity::Optional},
                   {"stops", Arity::Optional},
                   {"steps", Arity::Optional}},
      .attributes = {{"start", Kind::PerAxisIndex, 0},
                     {"stop", Kind::PerAxisIndex, kSliceToEnd},
                     {"step", Kind::PerAxis, 1},
                     {.name = "axes", .kind = Kind::AxisList, .optional = true}},
      .canonicalize = canonicalizeSlice,
      .infer = inferSlice,
      .axes = sliceRule,
      .evaluate = evaluateSlice,
      .isIdentity = [](const Op& op) { return op.attributes.empty(); },
      .copiedOperands = 1,
      .traits =
          withTraits({.narrow = narrowSlice, .example = "(f32[2, 3, 4]) {start = [0, 1, 0]}"}),
  });
}

}  // namespace reaxis
