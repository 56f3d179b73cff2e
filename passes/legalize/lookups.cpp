// Gathers, scatters and reversals as the plainest gather, which takes a list of indices.
#include "core/ops/slice.h"
#include "core/shape/bounds.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

Replacement gatherByList(const Original& op) {
  if (op.rank(1) == 1) return std::nullopt;
  return op.x()
      .apply("gather", {op.operand(1).reshaped({product(op.shape(1))})}, op.attributes)
      .reshaped(op.result().shape);
}

bool canBeListed(const Dim& extent) {
  return extent.isStatic() && extent.value() <= kMaxListedExtent;
}

Expression gatheredRange(Expression x, int axis, const SliceRange& range) {
  Ints indices = countUp(0, range.count.value());
  for (int64_t& index : indices) index = range.first.value() + index * range.step;
  return x.gathered(axis, indices);
}

Replacement flipByGathering(const Original& op) {
  if (!op.type(0).isStatic() ||
      !std::ranges::all_of(permuted(op.shape(0), op.ints("axes")), canBeListed))
    return std::nullopt;
  Expression x = op.x();
  for (int64_t axis : op.ints("axes")) {
    const Dim& extent = op.shape(0)[axis];
    x = gatheredRange(x, static_cast<int>(axis), {extent - 1, extent, -1});
  }
  return x;
}

Replacement stepBackByGathering(const Original& op) {
  if (op.has(1)) return std::nullopt;
  const std::vector<SliceRange> ranges = sliceRanges(op);
  const auto isKnown = [](const SliceRange& r) {
    return r.first.isStatic() && (r.step > 0 ? r.count.isStatic() : canBeListed(r.count));
  };
  if (!std::ranges::all_of(ranges, isKnown) ||
      std::ranges::all_of(ranges, [](const SliceRange& r) { return r.step > 0; }))
    return std::nullopt;
  Expression x = op.x();
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const SliceRange& range = ranges[axis];
    x = range.step < 0 ? gatheredRange(x, axis, range)
                       : x.sliced(axis, range.first, range.count, range.step);
  }
  return x;
}

/// The operand of a gather_nd or scatter_nd with the indexed axes as one.
Expression asRows(const Original& op, Expression x, const Dim& count) {
  const int indexed = static_cast<int>(op.shape(1).back().value());
  return x.reshaped({count, extentOf(op.shape(0), indexed, op.rank(0))});
}

Dim rowCountOf(const Original& op) {
  return extentOf(op.shape(0), 0, static_cast<int>(op.shape(1).back().value()));
}

/// The row that each constant index of a gather_nd or scatter_nd names, if all are in range.
std::optional<Ints> constantRows(const Original& op) {
  if (!op.operands[1].data || !op.type(0).isStatic() || op.shape(1).back() == 0)
    return std::nullopt;
  const Ints indices = op.data(1).values<int64_t>();
  const int64_t indexed = op.shape(1).back().value();
  Ints rows(std::ssize(indices) / indexed);
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    const int64_t extent = op.shape(0)[i % indexed].value();
    if (indices[i] < -extent || indices[i] >= extent) return std::nullopt;
    rows[i / indexed] = rows[i / indexed] * extent + (indices[i] + extent) % extent;
  }
  return rows;
}

Replacement gatherConstantRows(const Original& op) {
  const std::optional<Ints> rows = constantRows(op);
  if (!rows || op.integer("batch_axes") != 0) return std::nullopt;
  return asRows(op, op.x(), rowCountOf(op)).gathered(0, *rows).reshaped(op.result().shape);
}

/// The updates follow the operand's rows, and each row of the result is taken from one or the
/// other.
Replacement scatterConstantRows(const Original& op) {
  const std::optional<Ints> rows = constantRows(op);
  if (!rows || op.text("reduction") != "none" || !canBeListed(rowCountOf(op))) return std::nullopt;
  const int64_t count = rowCountOf(op).value();
  Ints sources = countUp(0, count);
  for (int64_t i = 0; i < std::ssize(*rows); ++i) sources[(*rows)[i]] = count + i;
  return asRows(op, op.x(), count)
      .apply("concat", {asRows(op, op.operand(2), std::ssize(*rows))}, {{"axis", 0}})
      .gathered(0, sources)
      .reshaped(op.result().shape);
}

}  // namespace

Decompositions lookupDecompositions() {
  constexpr Stage kLate = Stage::AfterLayout;
  return {
      {"gather-by-list", {"gather"}, {"index_rank"}, gatherByList, kLate},
      {"flip-by-gathering", {"flip"}, {"op", "length"}, flipByGathering, kLate},
      {"step-back-by-gathering", {"slice"}, {"direction"}, stepBackByGathering, kLate},
      {"gather-nd-of-constant-rows", {"gather_nd"}, {"op"}, gatherConstantRows, kLate},
      {"scatter-nd-of-constant-rows", {"scatter_nd"}, {"op"}, scatterConstantRows, kLate},
  };
}

}  // namespace reaxis::legalization
