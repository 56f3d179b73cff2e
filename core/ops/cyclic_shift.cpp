// A cyclic shift. Files spell it as two slices and a concat, which can only be laid out with the
// axis in one piece. As one op it has a form for an axis that is cut into windows.
#include "core/ops/cyclic_shift.h"

#include "core/ops/forms.h"
#include "core/ops/slice.h"
#include "core/ops/support.h"
#include "core/tensor/picking.h"

namespace reaxis {
namespace {

Types inferCyclicShift(const Op& op) {
  const Dim& extent = op.shape(0)[op.axis()];
  const int64_t shift = op.integer("shift");
  check(extent.isStatic() && shift > 0 && shift < extent.value(),
        "expected a shift between 0 and a static extent, found {} and {}", shift, extent);
  return {op.type(0)};
}

AxisRule cyclicShiftRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0));
  rule.labels[op.axis()].role = Role::Touched;
  return rule;
}

Tensors evaluateCyclicShift(const Op& op) {
  Ints sources = countUp(0, op.data(0).shape()[op.axis()]);
  std::rotate(sources.begin(), sources.begin() + op.integer("shift"), sources.end());
  return {pickedAlong(op.data(0), op.axis(), sources)};
}

/// Entry j of window i comes from window i + windows, or from the one after it if j is near the
/// end.
FormResults byWindows(const FormRequest& request) {
  const Op& op = request.op;
  std::vector<AxisParts> runs = runsAround(request.order, op.axis());
  if (runs.size() == 4) runs.emplace_back();
  if (runs.size() != 5 || runs[1].size() != 1 || runs[3].size() != 1 || runs[3][0].stride != 1)
    return std::nullopt;
  const int64_t count = runs[1][0].extent.value();
  const int64_t window = runs[3][0].extent.value();
  const int64_t windows = op.integer("shift") / window;
  const Dim entry = extentOf(runs[4]);
  const Dim cut = op.integer("shift") % window * entry;

  Builder& builder = request.builder;
  const ValueId x = inOrder(builder, request.operands[0], request.order,
                            {extentOf(runs[0]), count, extentOf(runs[2]), window * entry});
  const Dims whole(4, kSliceToEnd);
  ValueId y = shiftedPart(builder, x, 1, windows, {0, 0, 0, cut}, whole);
  if (cut != 0) {
    const ValueId rest = shiftedPart(builder, x, 1, (windows + 1) % count, Dims(4),
                                     {kSliceToEnd, kSliceToEnd, kSliceToEnd, cut});
    y = builder.add("concat", {y, rest}, {{"axis", 3}});
  }
  return ValueIds{fromOrder(builder, y, request.order, op.shape(0))};
}

}  // namespace

ValueId shiftedPart(Builder& builder, ValueId x, int axis, int64_t shift, Dims start, Dims stop) {
  start[axis] = shift;
  const ValueId front = builder.add("slice", {x}, {{"start", start}, {"stop", stop}});
  if (shift == 0) return front;
  start[axis] = 0;
  stop[axis] = shift;
  const ValueId back = builder.add("slice", {x}, {{"start", start}, {"stop", stop}});
  return builder.add("concat", {front, back}, {{"axis", axis}});
}

void addCyclicShiftOps(OpDefs& ops) {
  ops.push_back({
      .name = "cyclic_shift",
      .summary = "Moves the first `shift` entries along a static `axis` to its end.",
      .operands = {{"x"}},
      .attributes = {{"axis", Kind::Axis}, {"shift", Kind::Int}},
      .infer = inferCyclicShift,
      .axes = cyclicShiftRule,
      .evaluate = evaluateCyclicShift,
      .copiedOperands = 1,
      .traits = withTraits({.example = "(f32[2, 3, 4]) {axis = 1, shift = 1}"}),
      .forms = {{"by-windows",
                 "Slices and concats on an axis that is cut into windows, which can then stay cut.",
                 byWindows}},
  });
}

}  // namespace reaxis
