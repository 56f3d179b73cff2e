// concat(x[k:], x[:k]) is a cyclic shift.
#include <optional>

#include "core/ir/op_hooks.h"
#include "core/ops/slice.h"
#include "passes/recognise/idioms.h"

namespace reaxis {
namespace {

/// What an operand of a concat takes of another value along `axis`, if it takes all of the others.
std::optional<SliceRange> rangeAlong(const Match& match, int operand, int axis) {
  const Node* slice = match.producer(operand, "slice");
  if (slice == nullptr || slice->operands.size() != 1 ||
      !match.hasOneReader(match.operand(operand)) ||
      !match.isInSameRegion(match.operand(operand))) {
    return std::nullopt;
  }
  const Op op = match.graph().op(*slice);
  const std::vector<SliceRange> ranges = sliceRanges(op);
  for (int i = 0; i < op.rank(0); ++i) {
    if (ranges[i].step != 1 || (i != axis && ranges[i].count != op.shape(0)[i]))
      return std::nullopt;
  }
  return ranges[axis];
}

Replacement matchShift(const Match& match) {
  if (match.node().operands.size() != 2 || match.producer(0, "slice") == nullptr)
    return std::nullopt;
  const int axis = match.op().axis();
  const std::optional<SliceRange> front = rangeAlong(match, 0, axis);
  const std::optional<SliceRange> back = rangeAlong(match, 1, axis);
  if (!front || !back) return std::nullopt;
  const ValueId x = match.producer(0, "slice")->operands[0];
  const Dim& extent = match.graph()[x].type.shape[axis];
  const Dim& shift = front->first;
  const bool isShift = match.producer(1, "slice")->operands[0] == x && allStatic({shift, extent}) &&
                       back->first == 0 && back->count == shift && shift + front->count == extent &&
                       shift != 0 && shift != extent;
  if (!isShift) return std::nullopt;
  return match.builder().insert(
      {&builtInOp("cyclic_shift"), {x}, {{"axis", axis}, {"shift", shift.value()}}});
}

}  // namespace

bool recogniseShifts(Graph& graph) {
  return applyRewrites(graph, {{"cyclic-shift", {"concat"}, matchShift}});
}

}  // namespace reaxis
