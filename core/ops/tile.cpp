// Ops that copy their operand several times over, or backwards.
#include "core/ops/lanes.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

// tile and expand take a list that is aligned with x at the last axis, as in NumPy. It is the
// attribute `name`, or at run time operand 1. A run-time list that is too short gets `axes`, so
// that it still finds its axes after a layout has moved them.

Dims extendedWithOnes(Dims dims, size_t rank) {
  if (dims.size() < rank) dims.insert(dims.begin(), rank - dims.size(), 1);
  return dims;
}

int64_t runTimeLength(const Op& op) {
  checkRank(op, 1, 1);
  const int64_t length = op.shape(1)[0].value();
  checkRankLimit(length);
  return length;
}

/// One entry for each axis of the result, with Dim::unknown() where only run time knows.
Dims alignedList(const Op& op, std::string_view name) {
  if (!op.has(1)) return extendedWithOnes(op.dims(name), op.rank(0));
  const Dims unknown(runTimeLength(op), Dim::unknown());
  const Dims listed = op.known(1).value_or(op.operands[1].contents.value_or(unknown));
  if (!op.attributes.has("axes")) return extendedWithOnes(listed, op.rank(0));
  const Ints axes = op.ints("axes");
  check(axes.size() == listed.size(), "expected {} values of {}, found {}", axes.size(), name,
        listed.size());
  Dims all(op.rank(0), 1);
  for (size_t i = 0; i < axes.size(); ++i) all[axes[i]] = listed[i];
  return all;
}

void canonicalizeList(Op& op, std::string_view name) {
  check(!op.has(1) || !op.attributes.has(name), "expected {} as either an operand or an attribute",
        name);
  if (!op.has(1) || op.known(1)) {
    op.attributes = {{std::string(name), alignedList(op, name)}};
    op.operands.resize(1);
  } else if (runTimeLength(op) < op.rank(0) && !op.attributes.has("axes")) {
    op.attributes.set("axes", countUp(op.rank(0) - runTimeLength(op), op.rank(0)));
  }
}

AxisRule alignedRule(const Op& op, std::string_view name) {
  const int rank = op.results[0].rank();
  AxisRule rule = AxisRule::carried(rank);
  rule.attributesFollowResult = true;
  if (op.rank(0) < rank) rule.operands[0] = AxisRule::broadcast(op.rank(0), rank);
  if (op.has(1)) {
    const bool listsAxes = op.attributes.has("axes");
    for (int64_t axis : listsAxes ? op.ints("axes") : countUp(0, rank))
      rule.labels[axis] = {Role::Touched};
    if (!listsAxes) rule.operands.push_back(PortAxes::axisList());
    return rule;
  }
  const Dims list = op.dims(name);
  for (int axis = 0; axis < rank; ++axis) {
    if (list[axis] != 1) rule.labels[axis] = {Role::Touched};
  }
  return rule;
}

bool hasNoList(const Op& op) { return op.attributes.empty() && !op.has(1); }

Types inferTile(const Op& op) {
  const Dims repeats = alignedList(op, "repeats");
  Dims shape = extendedWithOnes(op.shape(0), repeats.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    check(!provedAtMost(repeats[axis], -1), "expected repeats of 0 or more, found {}", repeats);
    shape[axis] = shape[axis] * repeats[axis];
  }
  return {{op.type(0).dtype, shape}};
}

AxisRule tileRule(const Op& op) {
  AxisRule rule = alignedRule(op, "repeats");
  const Dims shape = extendedWithOnes(op.shape(0), rule.labels.size());
  for (size_t axis = 0; axis < shape.size() && !op.has(1); ++axis) {
    if (rule.labels[axis].role == Role::Touched)
      rule.labels[axis].grain = commonGrain({shape[axis]});
  }
  return rule;
}

Tensors evaluateTile(const Op& op) {
  const Ints repeats = op.ints("repeats");
  const Ints shape = toInts(extendedWithOnes(op.shape(0), repeats.size()));
  const Ints strides = rowMajorStrides(shape);
  StridedView view;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    view.shape.insert(view.shape.end(), {repeats[axis], shape[axis]});
    view.strides.insert(view.strides.end(), {0, strides[axis]});
  }
  return {copyStrided(op.data(0), view).reshaped(resultShape(op))};
}

Types inferExpand(const Op& op) {
  return {{op.type(0).dtype, broadcastShapes(op.shape(0), alignedList(op, "shape"))}};
}

// An extent that x already has becomes 1, which leaves its axis free to be split.
void canonicalizeExpand(Op& op) {
  canonicalizeList(op, "shape");
  if (op.has(1)) return;
  Dims shape = op.dims("shape");
  const Dims before = extendedWithOnes(op.shape(0), shape.size());
  const Dims after = broadcastShapes(before, shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (before[axis] == after[axis]) shape[axis] = 1;
  }
  op.attributes.set("shape", shape);
}

Types inferRepeat(const Op& op) {
  check(op.integer("count") >= 0, "expected a count of 0 or more, found {}", op.integer("count"));
  Type result = op.type(0);
  result.shape[op.axis()] = result.shape[op.axis()] * op.integer("count");
  return {result};
}

Tensors evaluateRepeat(const Op& op) {
  const auto [outer, extent, inner] = splitAt(op.data(0).shape(), op.axis());
  const StridedView view{{outer * extent, op.integer("count"), inner}, {inner, 0, 1}};
  return {copyStrided(op.data(0), view).reshaped(resultShape(op))};
}

Tensors evaluateFlip(const Op& op) {
  StridedView view{op.data(0).shape(), rowMajorStrides(op.data(0).shape())};
  for (int64_t axis : op.ints("axes")) {
    view.offset += (view.shape[axis] - 1) * view.strides[axis];
    view.strides[axis] *= -1;
  }
  return {copyStrided(op.data(0), view)};
}

AxisRule touching(const Op& op, const Ints& axes) {
  return withRole(AxisRule::carried(op.rank(0)), axes, Role::Touched);
}

}  // namespace

void addTileOps(OpDefs& ops) {
  const AttributeDef listedAxes{.name = "axes", .kind = Kind::AxisList, .optional = true};
  ops.push_back({
      .name = "tile",
      .summary = "Repeats x as a whole along each axis. As in NumPy, short repeats are extended on "
                 "the left and long ones add leading axes.",
      .operands = {{"x"}, {"repeats", Arity::Optional}},
      .attributes = {{"repeats", Kind::PerAxis, 1}, listedAxes},
      .canonicalize = [](Op& op) { canonicalizeList(op, "repeats"); },
      .infer = inferTile,
      .axes = tileRule,
      .evaluate = evaluateTile,
      .isIdentity = hasNoList,
      .copiedOperands = 1,
      .traits =
          withTraits({.enlargingOperand = 1, .example = "(f32[2, 3, 4]) {repeats = [1, 2, 1]}"}),
  });
  ops.push_back({
      .name = "expand",
      .summary = "Broadcasts x against a shape, in which 1 keeps the extent of x. The two are "
                 "aligned at their last axes, unless `axes` names the axis of x for each entry of "
                 "a run-time shape. To give the axes of x other places, use `broadcast`.",
      .operands = {{"x"}, {"shape", Arity::Optional}},
      .attributes = {{"shape", Kind::PerAxis, 1}, listedAxes},
      .canonicalize = canonicalizeExpand,
      .infer = inferExpand,
      .axes = [](const Op& op) { return alignedRule(op, "shape"); },
      .evaluate = [](const Op& op) { return Tensors{broadcastTo(op.data(0), resultShape(op))}; },
      .isIdentity = hasNoList,
      .copiedOperands = 1,
      .traits = withTraits({.example = "(f32[2, 1, 4]) {shape = [2, 3, 4]}"}),
  });
  ops.push_back({
      .name = "repeat",
      .summary = "Repeats each element `count` times along an axis.",
      .operands = {{"x"}},
      .attributes = {{"axis", Kind::Axis}, {"count", Kind::Int}},
      .infer = inferRepeat,
      .axes = [](const Op& op) { return touching(op, {op.axis()}); },
      .evaluate = evaluateRepeat,
      .isIdentity = [](const Op& op) { return op.integer("count") == 1; },
      .copiedOperands = 1,
      .traits = withTraits({.example = "(f32[2, 3, 4]) {axis = 1, count = 2}"}),
  });
  ops.push_back({
      .name = "flip",
      .summary = "Reverses the order of the elements along each of `axes`.",
      .operands = {{"x"}},
      .attributes = {{"axes", Kind::AxisSet}},
      .infer = sameTypeAsOperand,
      .axes = [](const Op& op) { return touching(op, op.ints("axes")); },
      .evaluate = evaluateFlip,
      .isIdentity =
          [](const Op& op) { return product(permuted(op.shape(0), op.ints("axes"))) == 1; },
      .copiedOperands = 1,
      .traits = withTraits({.example = "(f32[2, 3, 4]) {axes = [1]}"}),
  });
}

}  // namespace reaxis
