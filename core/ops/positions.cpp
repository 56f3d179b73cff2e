// Ops whose results are positions, or depend on where an element lies in a matrix.
#include <cmath>

#include "core/ops/indexing.h"
#include "core/ops/lanes.h"

namespace reaxis {
namespace {

enum RangeOperands : uint8_t { kStart, kLimit, kStep };

Dim rangeLength(const Op& op) {
  if (op.known(kStart) && op.known(kLimit) && op.known(kStep)) {
    const Dim step = op.known(kStep)->at(0);
    check(step != 0, "expected a step other than 0");
    return max(ceilDiv(op.known(kLimit)->at(0) - op.known(kStart)->at(0), step), 0);
  }
  if (!std::ranges::all_of(op.operands, [](const Operand& o) { return o.data.has_value(); }))
    return Dim::unknown();
  const double length = computeAs(op.type(kStart).dtype, [&]<class T>(T) {
    const T distance = op.data(kLimit).values<T>()[0] - op.data(kStart).values<T>()[0];
    return std::ceil(static_cast<double>(distance) / op.data(kStep).values<double>()[0]);
  });
  check(std::abs(length) < 0x1p62, "expected a range of finite length, found {}", length);
  return std::max<int64_t>(static_cast<int64_t>(length), 0);
}

Types inferRange(const Op& op) {
  for (int operand : {kStart, kLimit, kStep}) checkSingle(op, operand);
  return {{commonDType(op, 0, op.operandCount()), {rangeLength(op)}}};
}

Tensors evaluateRange(const Op& op) {
  return {computeAs(op.type(kStart).dtype, [&]<class T>(T) {
    const T start = op.data(kStart).values<T>()[0];
    const T step = op.data(kStep).values<T>()[0];
    std::vector<T> values(resultShape(op)[0]);
    for (size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<T>(i) * step;
    return Tensor::of(op.type(kStart).dtype, resultShape(op), values);
  })};
}

std::optional<Dims> trackRange(const Op& op) {
  if (!op.known(kStart) || !op.known(kStep)) return std::nullopt;
  Dims values = toDims(countUp(0, resultShape(op)[0]));
  for (Dim& value : values) value = op.known(kStart)->at(0) + value * op.known(kStep)->at(0);
  return values;
}

Tensors evaluateNonZero(const Op& op) {
  Ints rows;
  int64_t count = 0;
  Ints at(op.rank(0));
  for (double value : op.data(0).values<double>()) {
    if (value != 0) {
      rows.insert(rows.end(), at.begin(), at.end());
      ++count;
    }
    nextIndex(at, op.data(0).shape());
  }
  return {Tensor::of(DType::I64, {count, op.rank(0)}, rows).transposed({1, 0})};
}

Types inferNonZero(const Op& op) {
  check(op.rank(0) > 0, "expected an operand of rank 1 or more, found {}", op.type(0));
  return {{DType::I64, {op.rank(0), Dim::unknown()}}};
}

Types inferTrilu(const Op& op) {
  checkSingle(op, 1);
  check(op.axis("row_axis") != op.axis("column_axis"),
        "expected two different axes, found {} twice", op.axis("row_axis"));
  return {op.type(0)};
}

AxisRule triluRule(const Op& op) {
  return withRole(AxisRule::carried(op.rank(0)), {op.axis("row_axis"), op.axis("column_axis")},
                  Role::Touched);
}

Tensors evaluateTrilu(const Op& op) {
  const Tensor& x = op.data(0);
  const AxisSplit rows = splitAt(x.shape(), op.axis("row_axis"));
  const AxisSplit columns = splitAt(x.shape(), op.axis("column_axis"));
  const int64_t edge = op.has(1) ? op.data(1).values<int64_t>()[0] : 0;
  const bool upper = op.flag("upper");
  Ints elements = countUp(0, x.size());
  for (int64_t& element : elements) {
    const int64_t diagonal =
        element / columns.inner % columns.extent - element / rows.inner % rows.extent;
    if (upper ? diagonal < edge : diagonal > edge) element = -1;
  }
  return {takeRuns(x, x.shape(), elements)};
}

Types inferEye(const Op& op) {
  const Dims shape = op.dims("shape");
  check(shape.size() == 2, "expected a shape of rank 2, found {}", shape);
  return {{op.attribute("dtype").get<DType>(), shape}};
}

Tensors evaluateEye(const Op& op) {
  const Ints shape = resultShape(op);
  const int64_t diagonal = op.integer("diagonal");
  Ints values = countUp(0, elementCount(shape));
  for (int64_t& value : values) value = value % shape[1] - value / shape[1] == diagonal ? 1 : 0;
  return {Tensor::of(op.results[0].dtype, shape, values)};
}

Types inferDet(const Op& op) {
  check(op.rank(0) >= 2, "expected an operand of rank 2 or more, found {}", op.type(0));
  const Dims& shape = op.shape(0);
  sameExtent(shape[shape.size() - 2], shape.back(), "the number of columns");
  return {{op.type(0).dtype, {shape.begin(), shape.end() - 2}}};
}

// A matrix and its transpose have the same determinant, so the last two axes keep no order.
AxisRule detRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0) - 2);
  for (int i = 0; i < 2; ++i)
    rule.operands[0].labels->push_back(rule.addLabel({Role::Touched, 1, Place::Last}));
  return rule;
}

double determinant(std::span<double> matrix, int64_t size) {
  const auto at = [&](int64_t row, int64_t column) -> double& {
    return matrix[row * size + column];
  };
  double result = 1;
  for (int64_t step = 0; step < size && result != 0; ++step) {
    const int64_t pivot = std::ranges::max(countUp(step, size), {},
                                           [&](int64_t row) { return std::abs(at(row, step)); });
    if (pivot != step) std::swap_ranges(&at(step, 0), &at(step, 0) + size, &at(pivot, 0));
    result *= pivot == step ? at(step, step) : -at(step, step);
    for (int64_t row = step + 1; row < size && result != 0; ++row) {
      const double factor = at(row, step) / at(step, step);
      for (int64_t column = step; column < size; ++column)
        at(row, column) -= factor * at(step, column);
    }
  }
  return result;
}

Tensors evaluateDet(const Op& op) {
  Floats values;
  visitLanes<double>(op.data(0), {op.rank(0) - 2, op.rank(0) - 1}, [&](std::span<double> matrix) {
    values.push_back(determinant(matrix, op.data(0).shape().back()));
  });
  return {Tensor::of(op.type(0).dtype, resultShape(op), values)};
}

}  // namespace

void addPositionOps(OpDefs& ops) {
  ops.push_back({
      .name = "range",
      .summary = "start, start + step and so on, up to but not including `limit`.",
      .operands = {{"start"}, {"limit"}, {"step"}},
      .infer = inferRange,
      .evaluate = evaluateRange,
      .track = trackRange,
  });
  ops.push_back({
      .name = "non_zero",
      .summary = "The positions of the elements other than 0, in row-major order, one per column.",
      .operands = {{"x"}},
      .infer = inferNonZero,
      .evaluate = evaluateNonZero,
      .traits = withTraits({.selects = true}),
  });
  ops.push_back({
      .name = "trilu",
      .summary = "Keeps the upper or lower triangle of each matrix, from `diagonal` on.",
      .operands = {{"x"}, {"diagonal", Arity::Optional}},
      .attributes = {{"upper", Kind::Bool, true},
                     {"row_axis", Kind::Axis, -2},
                     {"column_axis", Kind::Axis, -1}},
      .infer = inferTrilu,
      .axes = triluRule,
      .evaluate = evaluateTrilu,
  });
  ops.push_back({
      .name = "eye",
      .summary = "A matrix with ones on a diagonal and zeros elsewhere.",
      .attributes = {{"shape", Kind::Dims},
                     {"dtype", Kind::DType, DType::F32},
                     {"diagonal", Kind::Int, 0}},
      .infer = inferEye,
      .evaluate = evaluateEye,
  });
  ops.push_back({
      .name = "det",
      .summary = "The determinant of each matrix in the last two axes.",
      .operands = {{"x"}},
      .infer = inferDet,
      .axes = detRule,
      .evaluate = evaluateDet,
      .traits = withTraits({.example = "(f32[2, 3, 3])"}),
  });
}

}  // namespace reaxis
