// Ops that copy elements one by one, as slices and concatenations, which copy whole blocks.
#include <cmath>
#include <numeric>

#include "core/ops/pad.h"
#include "core/ops/resize.h"
#include "core/ops/slice.h"
#include "core/shape/bounds.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

/// The operands of a concatenation that any back end takes.
constexpr int64_t kMostParts = 5;
/// Beyond these, the operators or the constants would bloat a file.
constexpr int64_t kMostCopies = 8;
constexpr int64_t kMostFiller = 1 << 15;

/// A reshape can infer one extent. With more, its shape would have to be computed at run time.
bool isEasyToReshape(const Dims& shape) {
  return std::ranges::count(shape, false, &Dim::isStatic) <= 1;
}

Expression joinedAtOnce(const std::vector<Expression>& parts, int axis) {
  if (parts.size() == 1) return parts[0];
  return parts[0].apply("concat", {parts.begin() + 1, parts.end()}, {{"axis", axis}});
}

/// Of too many parts, it first joins the smallest neighbours, since those are then copied twice.
Expression joined(std::vector<Expression> parts, int axis) {
  const auto length = [&](const Expression& part) {
    const Dim& extent = part.shape()[axis];
    return extent.isStatic() ? static_cast<double>(extent.value()) : HUGE_VAL;
  };
  while (std::ssize(parts) > kMostParts) {
    const int64_t count = std::min<int64_t>(kMostParts, std::ssize(parts) - kMostParts + 1);
    Floats totals;
    for (auto first = parts.begin(); parts.end() - first >= count; ++first)
      totals.push_back(std::transform_reduce(first, first + count, 0.0, std::plus(), length));
    const auto group = parts.begin() + (std::ranges::min_element(totals) - totals.begin());
    *group = joinedAtOnce({group, group + count}, axis);
    parts.erase(group + 1, group + count);
  }
  return joinedAtOnce(parts, axis);
}

/// The widths before and after each axis, if they are static and only add elements at the ends.
std::optional<std::pair<Ints, Ints>> plainWidths(const Op& pad) {
  if (pad.has(kPadWidths) || pad.attributes.has("interior")) return std::nullopt;
  const auto adds = [](const Dim& width) { return width.isStatic() && width.value() >= 0; };
  if (!std::ranges::all_of(pad.dims("low"), adds) || !std::ranges::all_of(pad.dims("high"), adds))
    return std::nullopt;
  return std::pair{pad.ints("low"), pad.ints("high")};
}

Replacement mirrorBySlicing(const Original& op) {
  const auto widths = plainWidths(op);
  if (!widths || op.text("mode") == "constant") return std::nullopt;
  Expression x = op.x();
  for (int axis = op.rank(0) - 1; axis >= 0; --axis) {
    const int64_t low = widths->first[axis];
    const int64_t high = widths->second[axis];
    if (low == 0 && high == 0) continue;
    const std::optional<Ints> sources =
        listedPadSources(op.text("mode"), op.shape(0)[axis], low, high);
    if (!sources || std::max(low, high) > kMostCopies) return std::nullopt;
    std::vector<Expression> parts;
    for (int64_t i = 0; i < low; ++i) parts.push_back(x.sliced(axis, (*sources)[i], 1));
    parts.push_back(x);
    for (int64_t i = high; i > 0; --i) parts.push_back(x.sliced(axis, sources->end()[-i], 1));
    x = joined(parts, axis);
  }
  return x;
}

Replacement padByConcatenating(const Original& op) {
  const auto widths = plainWidths(op);
  if (!widths || op.text("mode") != "constant" || !op.type(0).isStatic()) return std::nullopt;
  const std::optional<Tensor> value = knownPadValue(op);
  if (!value || (product(op.result().shape) - product(op.shape(0))).value() > kMostFiller)
    return std::nullopt;
  Expression x = op.x();
  for (int axis = op.rank(0) - 1; axis >= 0; --axis) {
    const auto filler = [&](int64_t width) {
      Ints shape = toInts(x.shape());
      shape[axis] = width;
      return x.constant(broadcastTo(value->reshaped({}), shape));
    };
    std::vector<Expression> parts = {x};
    if (widths->first[axis] > 0) parts.insert(parts.begin(), filler(widths->first[axis]));
    if (widths->second[axis] > 0) parts.push_back(filler(widths->second[axis]));
    x = joined(parts, axis);
  }
  return x;
}

/// Every `step` entries of the axis make one row of a view, and the slice keeps one of each row.
Expression everyNth(Expression x, int axis, const SliceRange& range) {
  Dims shape = x.shape();
  const int64_t extent = shape[axis].value();
  const int64_t rows = (extent + range.step - 1) / range.step;
  Dims missing(shape.size());
  missing[axis] = rows * range.step - extent;
  const Dim inner = extentOf(shape, axis + 1, x.rank());
  const Dims view = {extentOf(shape, 0, axis), rows, inner * range.step};
  const Dim firstRow = range.first.value() / range.step;
  const Dim firstColumn = inner * (range.first.value() % range.step);
  shape[axis] = range.count;
  return (missing[axis] == 0 ? x : x.apply("pad", {}, {{"high", missing}}))
      .reshaped(view)
      .apply("slice", {},
             {{"start", Dims{0, firstRow, firstColumn}},
              {"stop", Dims{kSliceToEnd, firstRow + range.count, firstColumn + inner}}})
      .reshaped(shape);
}

Replacement sliceWithoutSteps(const Original& op) {
  if (op.has(1) || !isEasyToReshape(op.shape(0)) || contains(op.result().shape, 0))
    return std::nullopt;
  const std::vector<SliceRange> ranges = sliceRanges(op);
  Dims start(ranges.size());
  Dims stop(ranges.size(), kSliceToEnd);
  Ints stepping;
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const SliceRange& range = ranges[axis];
    if (range.first.isUnknown() || range.count.isUnknown()) return std::nullopt;
    if (range.step == 1 || range.count == 1) {
      start[axis] = range.first;
      stop[axis] = range.first + range.count;
    } else if (range.step > 0 && allStatic({range.first, range.count}) &&
               extentOf(op.shape(0), axis, op.rank(0)).isStatic()) {
      stepping.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  if (!op.attributes.has("step")) return std::nullopt;
  Expression x = op.x();
  const bool crops = std::ranges::any_of(countUp(0, op.rank(0)), [&](int64_t axis) {
    return !contains(stepping, axis) && ranges[axis].count != op.shape(0)[axis];
  });
  if (crops) x = x.apply("slice", {}, {{"start", start}, {"stop", stop}});
  for (int64_t axis : stepping) x = everyNth(x, static_cast<int>(axis), ranges[axis]);
  return x.reshaped(op.result().shape);
}

Replacement concatInGroups(const Original& op) {
  if (op.operandCount() <= kMostParts) return std::nullopt;
  std::vector<Expression> parts;
  for (ValueId part : op.node.operands) parts.push_back(op.x().with(part));
  return joined(parts, op.axis());
}

/// How often a nearest resize copies each entry of a static axis, if that is the same for all.
std::optional<int64_t> copiesOfEach(const Op& resize, int64_t axis) {
  const int64_t from = resize.shape(0)[axis].value();
  const int64_t to = resize.results[0].shape[axis].value();
  if (from == 0 || to == 0 || to % from != 0 || to > kMaxListedExtent) return std::nullopt;
  Ints repeated = countUp(0, to);
  for (int64_t& source : repeated) source /= to / from;
  return nearestSources(resize, axis) == repeated ? std::optional(to / from) : std::nullopt;
}

Replacement upsampleByConcatenating(const Original& op) {
  if (op.operandCount() > 1 || op.text("mode") != "nearest" || !isEasyToReshape(op.shape(0)))
    return std::nullopt;
  Expression x = op.x();
  Dims shape = op.shape(0);
  const Ints axes = resizedAxes(op);
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (!allStatic({shape[*axis], op.result().shape[*axis]})) return std::nullopt;
    const std::optional<int64_t> copies = copiesOfEach(op, *axis);
    if (!copies || *copies > kMostCopies) return std::nullopt;
    const Expression rows = x.reshaped(
        {extentOf(shape, 0, *axis), shape[*axis], extentOf(shape, *axis + 1, op.rank(0))});
    x = joined(std::vector(*copies, rows), 2);
    shape[*axis] = op.result().shape[*axis];
  }
  return x.reshaped(op.result().shape);
}

}  // namespace

Decompositions blockCopyDecompositions() {
  constexpr Stage kLate = Stage::AfterLayout;
  return {
      {"mirror-by-slicing", {"pad"}, {"op"}, mirrorBySlicing, kLate},
      {"pad-by-concatenating", {"pad"}, {"op"}, padByConcatenating, kLate},
      {"slice-without-steps", {"slice"}, {"op", "strides"}, sliceWithoutSteps, kLate},
      {"concat-in-groups", {"concat"}, {"operands"}, concatInGroups, kLate},
      {"upsample-by-concatenating", {"resize"}, {"op", "factor"}, upsampleByConcatenating, kLate},
  };
}

}  // namespace reaxis::legalization
