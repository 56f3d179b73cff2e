// Ops that depend on positions, as comparisons and as plain gathers and scatters.
#include "passes/legalize/decomposition.h"
#include "passes/legalize/index_math.h"
#include "passes/simplify/broadcasts.h"

namespace reaxis::legalization {
namespace {

Replacement gatherOneBySlicing(const Original& op) {
  if (!op.operands[1].data || op.data(1).size() != 1) return std::nullopt;
  const int64_t index = op.data(1).values<int64_t>()[0];
  const Dim& extent = op.shape(0)[op.axis()];
  if (provedAtMost(extent, index < 0 ? -index - 1 : index)) return std::nullopt;
  return op.x()
      .sliced(op.axis(), index < 0 ? extent + index : index, 1)
      .reshaped(op.result().shape);
}

Expression countedFromStart(Expression indices, const Dim& extent) {
  return where(indices < 0, indices + indices.extent(extent), indices);
}

/// The indices of a gather_elements or scatter_elements, without the last axes along which they
/// only repeat. Exporters spell a selection of whole rows in that way.
Expression indicesOfRows(const Original& op) {
  Expression indices = op.x().with(beforeBroadcast(op.builder.graph(), op.operand(1)));
  while (indices.rank() < op.rank(1)) indices = indices.unsqueezed(0);
  const auto repeatsAlong = [&](int axis) {
    return axis > op.axis() && indices.shape()[axis] == 1 && op.shape(1)[axis] == op.shape(0)[axis];
  };
  int rank = op.rank(1);
  while (repeatsAlong(rank - 1)) --rank;
  if (rank == op.rank(1)) return op.operand(1);
  const auto leading = [&](const Dims& shape) { return Dims(shape.begin(), shape.begin() + rank); };
  return spreadTo(indices.reshaped(leading(indices.shape())), leading(op.shape(1)));
}

/// Which row of the data each index points to.
Expression flatIndices(const Original& op) {
  const Expression indices = indicesOfRows(op).cast(DType::I32);
  std::optional<Expression> flat;
  for (int axis = 0; axis < indices.rank(); ++axis) {
    const Dim& extent = op.shape(0)[axis];
    const Expression along = axis == op.axis() ? countedFromStart(indices, extent)
                                               : indices.positions(axis, op.shape(1)[axis]);
    flat = flat ? *flat * indices.extent(extent) + along : along;
  }
  return flat.value();
}

/// `x` with its first `count` axes as one.
Expression asRows(Expression x, int count) {
  Dims shape(x.shape().begin() + count - 1, x.shape().end());
  shape[0] = extentOf(x.shape(), 0, count);
  return x.reshaped(shape);
}

Replacement lowerGatherElements(const Original& op) {
  const Expression flat = flatIndices(op);
  return asRows(op.x(), flat.rank()).apply("gather", {flat});
}

Replacement lowerScatterElements(const Original& op) {
  const Expression flat = flatIndices(op);
  const Expression rows = flat.reshaped({extentOf(op.shape(1), 0, flat.rank()), 1});
  return asRows(op.x(), flat.rank())
      .apply("scatter_nd", {rows, asRows(op.operand(2), flat.rank())},
             {{"reduction", op.text("reduction")}})
      .reshaped(op.shape(0));
}

/// Puts the position along each batch axis in front of every row of indices.
Replacement spellOutBatchAxes(const Original& op) {
  const int64_t batch = op.integer("batch_axes");
  if (batch == 0) return std::nullopt;
  const Expression indices = op.operand(1).cast(DType::I32);
  Dims column = op.shape(1);
  column.back() = 1;
  ValueIds columns;
  for (int axis = 0; axis < batch; ++axis)
    columns.push_back(
        indices.positions(axis, column[axis]).apply("expand", {}, {{"shape", column}}));
  columns.push_back(indices);
  return op.x().apply("gather_nd", {op.builder.add("concat", columns, {{"axis", -1}})});
}

Replacement lowerOneHot(const Original& op) {
  const Dim& depth = op.result().shape[op.axis()];
  if (!depth.isStatic()) return std::nullopt;
  const Expression indices = countedFromStart(op.x().cast(DType::I32), depth);
  const auto value = [&](int which) { return op.operand(2).sliced(0, which, 1); };
  return where(indices.apply("equal", {indices.positions(op.axis(), depth)}), value(1), value(0));
}

Replacement lowerTrilu(const Original& op) {
  const auto along = [&](const char* axis) {
    return op.x().positions(op.axis(axis), op.shape(0)[op.axis(axis)]).cast(DType::I64);
  };
  const Expression diagonals = along("column_axis") - along("row_axis");
  const Expression edge = op.has(1) ? op.operand(1).reshaped({}) : diagonals.number(0);
  return where(op.flag("upper") ? diagonals < edge : edge < diagonals, op.x().number(0), op.x());
}

Replacement lowerEye(const Original& op) {
  const Expression matrix(op.builder, op.builder.constant(Tensor::zeros(DType::I32, {1, 1})));
  const Dims& shape = op.result().shape;
  const Expression rows =
      matrix.positions(0, shape[0]) + static_cast<double>(op.integer("diagonal"));
  return rows.apply("equal", {matrix.positions(1, shape[1])}).cast(op.result().dtype);
}

// A kernel that divides in single precision can lose the last element. A remainder is exact.
Replacement countFloatRangeExactly(const Original& op) {
  if (op.result().dtype != DType::F32) return std::nullopt;
  const Expression start = op.x().reshaped({});
  const Expression step = op.operand(2).reshaped({});
  const Expression distance = op.operand(1).reshaped({}) - start;
  const Expression rest = distance.apply("mod", {step});
  const Expression whole = ((distance - rest) / step).apply("round");
  const Expression count = where(rest.apply("abs") > 0, whole + 1, whole).cast(DType::I32);
  const Dim& known = op.result().shape[0];
  const Expression end = known.isStatic() ? count.extent(known) : count;
  return end.number(0).apply("range", {end, end.number(1)}).cast(DType::F32) * step + start;
}

}  // namespace

Decompositions indexingDecompositions() {
  return {
      {"gather-as-slice", {"gather"}, {"indices"}, gatherOneBySlicing},
      {"gather_elements", {"gather_elements"}, {"op"}, lowerGatherElements},
      {"scatter_elements", {"scatter_elements"}, {"op"}, lowerScatterElements},
      {"gather-nd-without-batch", {"gather_nd"}, {"batch_axes"}, spellOutBatchAxes},
      {"one_hot", {"one_hot"}, {"op"}, lowerOneHot},
      {"trilu", {"trilu"}, {"op"}, lowerTrilu},
      {"eye", {"eye"}, {"op"}, lowerEye},
      {"range-of-integers", {"range"}, {"step"}, countFloatRangeExactly},
  };
}

}  // namespace reaxis::legalization
