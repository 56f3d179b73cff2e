// Ops that work on each line of elements along one axis, and carry the other axes.
#include <cmath>

#include "core/ops/indexing.h"
#include "core/ops/support.h"

namespace reaxis {
namespace {

AxisRule touchedAxisRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0), 1, static_cast<int>(op.results.size()));
  rule.labels[op.axis()].role = Role::Touched;
  return rule;
}

/// The value of an operand that holds one count, or Dim::unknown().
Dim countOf(const Op& op, int operand) {
  checkSingle(op, operand);
  if (op.operands[operand].data) return op.data(operand).values<int64_t>()[0];
  return op.known(operand).value_or(Dims{Dim::unknown()})[0];
}

/// Where element `position` of a line lies; lines are numbered in row-major order.
int64_t elementOf(const AxisSplit& split, int64_t line, int64_t position) {
  return (line / split.inner * split.extent + position) * split.inner + line % split.inner;
}

Types inferTopK(const Op& op) {
  Dims shape = op.shape(0);
  const Dim k = countOf(op, 1);
  check(!provedAtMost(shape[op.axis()] + 1, k), "expected k to be at most {}, found {}",
        shape[op.axis()], k);
  shape[op.axis()] = k;
  return {{op.type(0).dtype, shape}, {DType::I64, shape}};
}

Tensors evaluateTopK(const Op& op) {
  const Ints shape = resultShape(op);
  const AxisSplit in = splitAt(op.data(0).shape(), op.axis());
  const AxisSplit out = splitAt(shape, op.axis());
  const bool largest = op.flag("largest");
  Ints indices(elementCount(shape));
  Ints elements(indices.size());
  computeAs(op.type(0).dtype, [&]<class T>(T) {
    const std::vector<T> values = op.data(0).values<T>();
    const auto below = [](T a, T b) { return !std::isnan(a) && (std::isnan(b) || a < b); };
    for (int64_t line = 0; line < in.outer * in.inner; ++line) {
      Ints order = countUp(0, in.extent);
      std::stable_sort(order.begin(), order.end(), [&](int64_t i, int64_t j) {
        if (largest) std::swap(i, j);
        return below(values[elementOf(in, line, i)], values[elementOf(in, line, j)]);
      });
      for (int64_t i = 0; i < out.extent; ++i) {
        indices[elementOf(out, line, i)] = order[i];
        elements[elementOf(out, line, i)] = elementOf(in, line, order[i]);
      }
    }
  });
  return {takeRuns(op.data(0), shape, elements), Tensor::of(DType::I64, shape, indices)};
}

void canonicalizeCumulative(Op& op) {
  check(op.has(1) != op.attributes.has("axis"),
        "expected the axis as either an operand or an attribute");
  if (!op.has(1)) return;
  if (const Dim axis = countOf(op, 1); axis.isStatic()) {
    op.attributes.set("axis", axis.value());
    op.dropOperand(1);
  }
}

Tensors evaluateCumulative(const Op& op) {
  const Tensor& x = op.data(0);
  const AxisSplit split = splitAt(x.shape(), op.axis());
  const bool sums = op.text("kind") == "sum";
  const bool exclusive = op.flag("exclusive");
  const bool reverse = op.flag("reverse");
  return {computeAs(x.dtype(), [&]<class T>(T) {
    std::vector<T> values = x.values<T>();
    for (int64_t line = 0; line < split.outer * split.inner; ++line) {
      std::conditional_t<std::is_integral_v<T>, uint64_t, T> total = sums ? 0 : 1;
      for (int64_t i = 0; i < split.extent; ++i) {
        T& value = values[elementOf(split, line, reverse ? split.extent - 1 - i : i)];
        const auto before = total;
        total = sums ? total + value : total * value;
        value = static_cast<T>(exclusive ? before : total);
      }
    }
    return Tensor::of(x.dtype(), x.shape(), values);
  })};
}

Types inferOneHot(const Op& op) {
  Dims shape = op.shape(0);
  check(shape[op.axis()] == 1, "expected indices with an extent of 1 along the axis, found {}",
        shape);
  shape[op.axis()] = countOf(op, 1);
  checkRank(op, 2, 1);
  sameExtent(2, op.shape(2)[0], "the number of values");
  return {{op.type(2).dtype, shape}};
}

Tensors evaluateOneHot(const Op& op) {
  const AxisSplit out = splitAt(resultShape(op), op.axis());
  const Ints indices = op.data(0).values<int64_t>();
  Ints isHot(indices.size() * out.extent);
  for (int64_t line = 0; line < std::ssize(indices); ++line) {
    const int64_t index = indices[line] < 0 ? indices[line] + out.extent : indices[line];
    if (index >= 0 && index < out.extent) isHot[elementOf(out, line, index)] = 1;
  }
  return {takeRuns(op.data(2), resultShape(op), isHot)};
}

Types inferReverseSequence(const Op& op) {
  check(op.axis() != op.axis("batch_axis"), "expected two different axes, found {} twice",
        op.axis());
  checkRank(op, 1, 1);
  sameExtent(op.shape(0)[op.axis("batch_axis")], op.shape(1)[0], "the number of lengths");
  return {op.type(0)};
}

AxisRule reverseSequenceRule(const Op& op) {
  AxisRule rule = touchedAxisRule(op);
  rule.labels[op.axis("batch_axis")].role = Role::Touched;
  return rule;
}

Tensors evaluateReverseSequence(const Op& op) {
  const Tensor& x = op.data(0);
  const AxisSplit time = splitAt(x.shape(), op.axis());
  const AxisSplit batch = splitAt(x.shape(), op.axis("batch_axis"));
  const Ints lengths = op.data(1).values<int64_t>();
  Ints elements = countUp(0, x.size());
  for (int64_t& element : elements) {
    const int64_t length = lengths[element / batch.inner % batch.extent];
    check(length >= 0 && length <= time.extent, "expected lengths from 0 to {}, found {}",
          time.extent, length);
    const int64_t step = element / time.inner % time.extent;
    if (step < length) element += (length - 1 - 2 * step) * time.inner;
  }
  return {takeRuns(x, x.shape(), elements)};
}

Types inferCompress(const Op& op) {
  checkRank(op, 1, 1);
  checkDType(op, 1, DType::Bool);
  Type result = op.type(0);
  result.shape[op.axis()] =
      op.operands[1].data ? std::ranges::count(op.data(1).values<int64_t>(), 1) : Dim::unknown();
  return {result};
}

Tensors evaluateCompress(const Op& op) {
  const Ints condition = op.data(1).values<int64_t>();
  Ints kept = countUp(0, std::ssize(condition));
  std::erase_if(kept, [&](int64_t index) { return condition[index] == 0; });
  const int64_t extent = op.data(0).shape()[op.axis()];
  check(kept.empty() || kept.back() < extent,
        "expected a condition of at most {} entries, found {}", extent, condition.size());
  return {takeAlong(op.data(0), op.axis(), kept)};
}

}  // namespace

void addAlongAxisOps(OpDefs& ops) {
  ops.push_back({
      .name = "top_k",
      .summary = "The k largest or smallest elements along an axis, and their indices.",
      .operands = {{"x"}, {"k"}},
      .attributes = {{"axis", Kind::Axis, -1},
                     {"largest", Kind::Bool, true},
                     {"sorted", Kind::Bool, true}},
      .infer = inferTopK,
      .axes = touchedAxisRule,
      .evaluate = evaluateTopK,
      .traits = withTraits({.example = "(f32[2, 3, 4], i64[1]) {axis = 1}"}),
  });
  ops.push_back({
      .name = "cumulative",
      .summary = "Running sums or products along an axis.",
      .operands = {{"x"}, {"axis", Arity::Optional}},
      .attributes = {AttributeDef::choice("kind", {"sum", "product"}),
                     {.name = "axis", .kind = Kind::Axis, .optional = true},
                     {"exclusive", Kind::Bool, false},
                     {"reverse", Kind::Bool, false}},
      .canonicalize = canonicalizeCumulative,
      .infer = sameTypeAsOperand,
      .axes = [](const Op& op) { return op.has(1) ? AxisRule{} : touchedAxisRule(op); },
      .evaluate = evaluateCumulative,
      .traits = withTraits({.example = "(f32[2, 3, 4]) {axis = 1}"}),
  });
  ops.push_back({
      .name = "one_hot",
      .summary = "Widens a unit axis to `depth`: values[1] at each index, and values[0] elsewhere.",
      .operands = {{"indices"}, {"depth"}, {"values"}},
      .attributes = {{"axis", Kind::Axis, -1}},
      .infer = inferOneHot,
      .axes = touchedAxisRule,
      .evaluate = evaluateOneHot,
      .traits = withTraits({.example = "(i64[2, 1, 4], i64[], f32[2]) {axis = 1}"}),
  });
  ops.push_back({
      .name = "reverse_sequence",
      .summary = "Reverses the first `lengths[b]` elements along an axis, for each batch entry b.",
      .operands = {{"x"}, {"lengths"}},
      .attributes = {{"axis", Kind::Axis}, {"batch_axis", Kind::Axis}},
      .infer = inferReverseSequence,
      .axes = reverseSequenceRule,
      .evaluate = evaluateReverseSequence,
      .traits = withTraits({.example = "(f32[2, 3, 4], i64[2]) {axis = 1, batch_axis = 0}"}),
  });
  ops.push_back({
      .name = "compress",
      .summary = "The entries of x along an axis for which `condition` holds.",
      .operands = {{"x"}, {"condition"}},
      .attributes = {{"axis", Kind::Axis}},
      .infer = inferCompress,
      .axes = touchedAxisRule,
      .evaluate = evaluateCompress,
      .traits = withTraits({.selects = true, .example = "(f32[2, 3, 4], bool[3]) {axis = 1}"}),
  });
}

}  // namespace reaxis
