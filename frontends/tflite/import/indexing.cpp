// Operators that read or write at indices that are data.
#include "core/tensor/strided.h"
#include "frontends/tflite/import/operator_import.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

ValueIds readGather(In& in) {
  const ValueId x = in.input(0);
  const ValueId indices = in.dtype(in.input(1)) == DType::I32 ? in.input(1) : in.indices(1);
  const int axis = checkedAxis(in.integer("axis"), in.rank(x));
  const int64_t given = in.integer("batch_dims");
  const int64_t batch = given < 0 ? given + in.rank(indices) : given;
  if (batch == 0) return in.addAll("gather", {x, indices}, {{"axis", axis}});
  check(batch > 0 && batch <= std::min(axis, in.rank(indices)),
        "expected at most {} batch axes, found {}", std::min(axis, in.rank(indices)), given);

  // gather_nd wants the indexed axis right after the batch, and puts the indices' axes there.
  const auto rotated = [&](ValueId value, int64_t middle, int64_t end) {
    Ints perm = countUp(0, in.rank(value));
    std::rotate(perm.begin() + batch, perm.begin() + middle, perm.begin() + end);
    return in.builder().transpose(value, perm);
  };
  const ValueId rows = in.withUnitAxis(in.indices(1), -1);
  const ValueId y =
      in.add("gather_nd", {rotated(x, axis, axis + 1), rows}, {{"batch_axes", batch}});
  return {rotated(y, in.rank(indices), in.rank(indices) + axis - batch)};
}

ValueId indexRows(In& in, int input) {
  const ValueId rows = in.indices(input);
  declineUnless(in.rank(rows) > 0 && in.shape(rows).back().isStatic());
  return rows;
}

ValueIds readGatherNd(In& in) { return in.addAll("gather_nd", {in.input(0), indexRows(in, 1)}); }

// A float result from a quantized table uses a scale for each row, and no zero point.
ValueIds readEmbeddingLookup(In& in) {
  const ValueId rows = in.add("gather", {in.input(1), in.input(0)});
  if (!isQuantized(in.info(1)) || !isFloat(in.outputInfo().dtype)) return {rows};
  const Quantization& parameters = *in.info(1).quantization;
  declineUnless(in.dtype(rows) == DType::I8 && parameters.axis == 0);
  Ints shape(in.rank(in.input(1)), 1);
  shape[0] = std::ssize(parameters.scales);
  ValueId scales = in.builder().constant(Tensor::of(DType::F32, shape, parameters.scales));
  if (shape[0] > 1) scales = in.add("gather", {scales, in.input(0)});
  return in.addAll("mul", {in.cast(rows, DType::F32), scales});
}

ValueId filled(In& in, ValueId value, int shapeInput) {
  declineUnless(allStatic(in.shape(in.input(shapeInput))));
  return in.add("expand", {in.reshape(value, {}), in.indices(shapeInput)});
}

ValueIds readScatterNd(In& in) {
  const ValueId updates = in.input(1);
  declineUnless(in.dtype(updates) != DType::Bool);
  const ValueId zeros = filled(in, in.scalarLike(updates, 0), 2);
  return in.addAll("scatter_nd", {zeros, indexRows(in, 0), updates}, {{"reduction", "add"}});
}

ValueIds readSparseToDense(In& in) {
  ValueId rows = in.indices(0);
  if (in.rank(rows) < 2) rows = in.reshape(rows, {product(in.shape(rows)), 1});
  declineUnless(in.shape(rows).back().isStatic());
  const ValueId updates = in.add("expand", {in.input(2)}, {{"shape", Dims{in.shape(rows)[0]}}});
  return in.addAll("scatter_nd", {filled(in, in.input(3), 1), rows, updates});
}

// Unlike one_hot, it leaves a row of a negative index cold.
ValueIds readOneHot(In& in) {
  const ValueId indices = in.withUnitAxis(in.input(0), in.integer("axis"));
  const ValueId depth = in.reshape(in.indices(1), {});
  const ValueId classes =
      in.add("range", {in.scalar(DType::I64, 0), depth, in.scalar(DType::I64, 1)});
  Dims shape(in.rank(indices) - checkedAxis(in.integer("axis"), in.rank(indices)), 1);
  shape[0] = in.shape(classes)[0];
  const ValueId isHot = in.add("equal", {in.cast(indices, DType::I64), in.reshape(classes, shape)});
  return in.addAll("where", {isHot, in.reshape(in.input(2), {}), in.reshape(in.input(3), {})});
}

ValueIds readWhere(In& in) {
  declineUnless(in.rank(in.input(0)) > 0);
  return {in.builder().transpose(in.add("non_zero", {in.input(0)}), {1, 0})};
}

ValueIds readReverseSequence(In& in) {
  return in.addAll("reverse_sequence", {in.input(0), in.indices(1)},
                   {{"axis", in.integer("seq_dim")}, {"batch_axis", in.integer("batch_dim")}});
}

/// Every index into `shape`, as rows along a further axis.
Tensor indexGrid(Ints shape) {
  constexpr int64_t kMostIndices = 1 << 20;
  const int64_t count = product(toDims(shape)).value();
  declineUnless(count <= kMostIndices / std::ssize(shape));
  Ints rows;
  Ints index(shape.size());
  for (int64_t row = 0; row < count; ++row) {
    rows.insert(rows.end(), index.begin(), index.end());
    nextIndex(index, shape);
  }
  shape.push_back(std::ssize(shape));
  return Tensor::of(DType::I64, shape, rows);
}

/// The same at run time.
ValueId indexGrid(In& in, Dims shape) {
  shape.emplace_back(1);
  ValueIds columns;
  for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    Dims along(shape.size(), 1);
    along[axis] = shape[axis];
    const ValueId indices = in.reshape(in.iota(shape[axis], DType::I64), along);
    columns.push_back(in.add("expand", {indices}, {{"shape", shape}}));
  }
  return in.add("concat", columns, {{"axis", -1}});
}

// The start moves back as far as it must for the update to fit.
ValueIds readDynamicUpdateSlice(In& in) {
  const ValueId x = in.input(0);
  const ValueId update = in.input(1);
  check(in.rank(update) == in.rank(x), "expected an update of rank {}, found {}", in.rank(x),
        in.shape(update));
  Dims room = in.shape(x);
  for (size_t axis = 0; axis < room.size(); ++axis)
    room[axis] = room[axis] - in.shape(update)[axis];
  while (!room.empty() && room.back() == 0) room.pop_back();
  if (room.empty()) return {update};
  const Dims covered(in.shape(update).begin(), in.shape(update).begin() + std::ssize(room));
  const ValueId grid = allStatic(covered) ? in.builder().constant(indexGrid(toInts(covered)))
                                          : indexGrid(in, covered);
  ValueId start = in.add("slice", {in.indices(2)}, {{"stop", Ints{std::ssize(room)}}});
  start =
      in.add("max", {in.add("min", {start, in.builder().list(room)}), in.scalar(DType::I64, 0)});
  const ValueId rows = in.add("add", {grid, start});
  return in.addAll("scatter_nd", {x, rows, update});
}

/// `rows` with each of its entries on the diagonal of a matrix, whose other elements are `rest`.
ValueId withDiagonal(In& in, ValueId rows, ValueId rest, const Dim& height, const Dim& width) {
  const ValueId row = in.withUnitAxis(in.iota(height, DType::I32), 1);
  const ValueId isDiagonal = in.add("equal", {row, in.iota(width, DType::I32)});
  const int64_t along = in.shape(rows).back() == height ? -1 : -2;
  return in.add("where", {isDiagonal, in.withUnitAxis(rows, along), rest});
}

ValueIds readMatrixDiag(In& in) {
  const ValueId rows = in.input(0);
  const Dim& size = in.shape(rows)[checkedAxis(-1, in.rank(rows))];
  return {withDiagonal(in, rows, in.scalarLike(rows, 0), size, size)};
}

ValueIds readMatrixSetDiag(In& in) {
  const ValueId x = in.input(0);
  const ValueId rows = in.input(1);
  const Dim& height = in.shape(x)[checkedAxis(-2, in.rank(x))];
  const Dim& length = in.shape(rows)[checkedAxis(-1, in.rank(rows))];
  declineUnless(length == height || length == in.shape(x).back());
  return {withDiagonal(in, rows, x, height, in.shape(x).back())};
}

}  // namespace

void addIndexingReaders(Readers& readers) {
  readers.insert({
      {"GATHER", {readGather, Codes::Copied}},
      {"GATHER_ND", {readGatherNd, Codes::Copied}},
      {"EMBEDDING_LOOKUP", {readEmbeddingLookup, Codes::Raw}},
      {"REVERSE_SEQUENCE", {readReverseSequence, Codes::Copied}},
      {"SCATTER_ND", oneWay(readScatterNd, Codes::Raw)},
      {"SPARSE_TO_DENSE", oneWay(readSparseToDense, Codes::Raw)},
      {"ONE_HOT", oneWay(readOneHot, Codes::Raw)},
      {"WHERE", oneWay(readWhere, Codes::Raw)},
      {"DYNAMIC_UPDATE_SLICE", oneWay(readDynamicUpdateSlice, Codes::Raw)},
      {"MATRIX_DIAG", oneWay(readMatrixDiag, Codes::Raw)},
      {"MATRIX_SET_DIAG", oneWay(readMatrixSetDiag, Codes::Raw)},
  });
}

}  // namespace reaxis::tflite
