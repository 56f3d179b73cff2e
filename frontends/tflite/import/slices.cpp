// SLICE and STRIDED_SLICE, whose bounds may be numbers, follow from extents, or be data.
#include <utility>

#include "core/ops/slice.h"
#include "frontends/tflite/import/operator_import.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

/// An i64 scalar: a Dim if it is known, or else a value.
struct Bound {
  Dim known;
  ValueId value = ValueId::None;
};

Bound boundAt(In& in, int input, int64_t position) {
  const Dims elements = in.elements(input);
  check(position < std::ssize(elements), "expected more than {} bounds in input {}", position,
        input);
  if (!elements[position].isUnknown()) return {elements[position]};
  return {Dim::unknown(), in.entry(in.indices(input), position)};
}

ValueId valueOf(In& in, const Bound& bound) {
  return bound.value != ValueId::None ? bound.value
                                      : in.reshape(in.builder().list({bound.known}), {});
}

Bound sum(In& in, const Bound& a, const Bound& b) {
  if (allKnown({a.known, b.known})) return {a.known + b.known};
  return {Dim::unknown(), in.add("add", {valueOf(in, a), valueOf(in, b)})};
}

struct Range {
  Bound start = {0};
  Bound stop = {kSliceToEnd};
  int64_t step = 1;
  /// Where it is known although the bounds are not.
  Dim count = Dim::unknown();
};

ValueId sliceAtRunTime(In& in, ValueId x, int axis, const Range& range) {
  Type result = in.builder().type(x);
  result.shape[axis] = range.count;
  const auto list = [&](const Bound& bound) { return in.reshape(valueOf(in, bound), {1}); };
  return in.addAll("slice",
                   {x, list(range.start), list(range.stop), in.builder().list({range.step})},
                   {{"axes", Ints{axis}}}, {result})[0];
}

ValueId sliced(In& in, ValueId x, std::vector<Range> ranges) {
  Dims start;
  Dims stop;
  Dims step;
  for (int axis = 0; axis < std::ssize(ranges); ++axis) {
    Range& range = ranges[axis];
    if (!allKnown({range.start.known, range.stop.known}))
      x = sliceAtRunTime(in, x, axis, std::exchange(range, {}));
    start.push_back(range.start.known);
    stop.push_back(range.stop.known);
    step.emplace_back(range.step);
  }
  return in.add("slice", {x}, {{"start", start}, {"stop", stop}, {"step", step}});
}

// A size of -1 reaches to the end.
ValueIds readSlice(In& in) {
  const ValueId x = in.input(0);
  std::vector<Range> ranges(in.rank(x));
  Dims shape = in.shape(x);
  for (int axis = 0; axis < in.rank(x); ++axis) {
    Range& range = ranges[axis];
    range.start = boundAt(in, 1, axis);
    const Bound size = boundAt(in, 2, axis);
    shape[axis] = size.known == -1 ? shape[axis] - range.start.known : size.known;
    if (size.known == -1) continue;
    range.stop = sum(in, range.start, size);
    range.count = size.known;
    if (size.value == ValueId::None) continue;
    const ValueId isOpen = in.add("less", {size.value, in.scalar(DType::I64, 0)});
    range.stop.value = in.add("where", {isOpen, valueOf(in, {kSliceToEnd}), range.stop.value});
  }
  const ValueId y = sliced(in, x, ranges);
  // The kernel refuses bounds past the end, so the extents are simpler than a slice can tell.
  return {allKnown(shape) ? in.reshape(y, shape) : y};
}

/// Reads the entries of a STRIDED_SLICE, which are those of an index in NumPy.
class StridedSlice {
 public:
  explicit StridedSlice(In& in) : in_(in), steps_(in.ints(3)), ranges_(in.rank(in.input(0))) {}

  ValueIds read() {
    check(steps_.size() < 32, "expected fewer than 32 strides, found {}", steps_.size());
    for (int entry = 0; entry < std::ssize(steps_); ++entry) readEntry(entry);
    while (next_ < std::ssize(ranges_)) resultAxes_.push_back(next_++);
    const ValueId y = sliced(in_, in_.input(0), ranges_);
    Dims shape;
    for (int axis : resultAxes_) shape.push_back(axis == kNewAxis ? 1 : in_.shape(y)[axis]);
    return {in_.reshape(y, shape)};
  }

 private:
  static constexpr int kNewAxis = -1;

  bool isSet(std::string_view mask, int entry) const {
    return ((in_.integer(mask) >> entry) & 1) != 0;
  }

  void readEntry(int entry) {
    if (isSet("ellipsis_mask", entry)) {
      int64_t end = std::ssize(ranges_);
      for (int later = entry + 1; later < std::ssize(steps_); ++later)
        end -= isSet("new_axis_mask", later) ? 0 : 1;
      while (next_ < end) resultAxes_.push_back(next_++);
    } else if (isSet("new_axis_mask", entry)) {
      resultAxes_.push_back(kNewAxis);
    } else {
      check(next_ < std::ssize(ranges_), "expected bounds for at most {} axes", ranges_.size());
      const bool shrinks = isSet("shrink_axis_mask", entry);
      ranges_[next_] = shrinks ? oneIndex(entry) : range(entry);
      if (!shrinks) resultAxes_.push_back(next_);
      ++next_;
    }
  }

  const Dim& extent() { return in_.shape(in_.input(0))[next_]; }

  Range oneIndex(int entry) {
    declineUnless(steps_[entry] > 0);
    Bound index = isSet("begin_mask", entry) ? Bound{0} : boundAt(in_, 1, entry);
    if (index.known == -1) return {index};
    if (!index.known.isStatic())
      index = {Dim::unknown(), in_.add("mod", {valueOf(in_, index), valueOf(in_, {extent()})})};
    return {index, sum(in_, index, {1}), 1, 1};
  }

  Range range(int entry) {
    const int64_t step = steps_[entry];
    Range result = {boundAt(in_, 1, entry), boundAt(in_, 2, entry), step};
    const bool isOffset = in_.flag("offset");
    declineUnless(!isOffset || !isSet("begin_mask", entry));
    if (isSet("begin_mask", entry)) result.start = {step > 0 ? 0 : -1};
    if (isOffset) result.stop = offsetStop(result);
    if (isSet("end_mask", entry)) result.stop = {step > 0 ? kSliceToEnd : kSliceToBeginning};
    return step < 0 ? emptyBeforeFirst(result) : result;
  }

  /// Backwards from before the first element is nothing here, where a slice would start at it.
  Range emptyBeforeFirst(Range range) {
    const Bound position = sum(in_, range.start, {extent()});
    if (!position.known.isUnknown()) {
      if (provedAtMost(-1, range.start.known) || provedAtMost(0, position.known)) return range;
      if (provedAtMost(position.known, -1)) return {{0}, {0}};
    }
    const ValueId zero = in_.scalar(DType::I64, 0);
    const ValueId isBefore = in_.add("less", {valueOf(in_, position), zero});
    range.stop = {Dim::unknown(), in_.add("where", {isBefore, zero, valueOf(in_, range.stop)})};
    return range;
  }

  /// With `offset`, the end counts from the first element that is read.
  Bound offsetStop(const Range& range) {
    const Dim& start = range.start.known;
    const bool isNegative = !start.isUnknown() && provedAtMost(start, -1);
    return sum(in_, isNegative ? Bound{max(start + extent(), 0)} : range.start, range.stop);
  }

  In& in_;
  Ints steps_;
  std::vector<Range> ranges_;
  std::vector<int> resultAxes_;
  /// The first axis of the input that no entry has spoken of.
  int next_ = 0;
};

}  // namespace

void addSliceReaders(Readers& readers) {
  readers["SLICE"] = {readSlice, Codes::Copied};
  readers["STRIDED_SLICE"] = {[](In& in) { return StridedSlice(in).read(); }, Codes::Copied};
}

}  // namespace reaxis::tflite
