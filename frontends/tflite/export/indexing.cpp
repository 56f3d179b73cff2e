// Operators that read or write at indices that are data.
#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

/// Operand 1 as i32, with negative indices counted from the ends of `extents`, which TFLite does
/// not do. The extents run along the last axis.
TensorId indicesOf(Emitter& out, const Op& op, const TensorIds& in, const Dims& extents) {
  if (op.operands[1].data) {
    Ints indices = op.data(1).values<int64_t>();
    if (allStatic(extents) || std::ranges::all_of(indices, [](int64_t i) { return i >= 0; })) {
      for (size_t i = 0; i < indices.size(); ++i) {
        if (indices[i] < 0) indices[i] += extents[i % extents.size()].value();
      }
      return out.reshape(out.ints(indices), op.shape(1));
    }
  }
  const TensorId given = out.cast(in[1], DType::I32);
  const TensorId ends =
      out.reshape(out.ints(extents), extents.size() == 1 ? Dims{} : Dims{std::ssize(extents)});
  const TensorId isNegative =
      out.broadcasting("LESS", {given, out.scalar(DType::I32, 0)}, DType::Bool);
  return out.broadcasting("SELECT_V2", {isNegative, out.binary("ADD", given, ends), given},
                          DType::I32);
}

TensorId rowsOf(Emitter& out, const Op& op, const TensorIds& in) {
  const Dims& shape = op.shape(0);
  return indicesOf(out, op, in, {shape.begin(), shape.begin() + op.shape(1).back().value()});
}

TensorIds writeGather(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.emit("GATHER", {in[0], indicesOf(out, op, in, {op.shape(0)[op.axis()]})},
                   op.results[0], {"GatherOptions", {{"axis", op.axis()}}})};
}

TensorIds writeGatherNd(Emitter& out, const Op& op, const TensorIds& in) {
  check(op.integer("batch_axes") == 0, "GATHER_ND has no batch axes");
  return {out.emit("GATHER_ND", {in[0], rowsOf(out, op, in)}, op.results[0])};
}

// DIV has no i64, so such values are divided as i32, and only where they must be.
TensorId meansOf(Emitter& out, TensorId sums, TensorId counts) {
  if (out.type(sums).dtype != DType::I64) return out.binary("DIV", sums, counts);
  const TensorId isShared =
      out.broadcasting("LESS", {out.scalar(DType::I64, 1), counts}, DType::Bool);
  const TensorId narrowSums = out.cast(sums, DType::I32);
  const TensorId means = out.binary("DIV", narrowSums, out.cast(counts, DType::I32));
  return out.broadcasting("SELECT_V2", {isShared, out.cast(means, DType::I64), sums}, DType::I64);
}

// SCATTER_ND adds its updates to zeros, so a second one counts the updates of each element. An
// element that is given one value several times must get it once.
TensorIds writeScatterNd(Emitter& out, const Op& op, const TensorIds& in) {
  const std::string& reduction = op.text("reduction");
  check(reduction == "none" || reduction == "add", "TFLite cannot scatter with '{}'", reduction);
  const DType dtype = op.type(0).dtype;
  Dims rowsShape = op.shape(1);
  Dims updatesShape = op.shape(2);
  if (op.rank(1) == 1) {
    for (Dims* shape : {&rowsShape, &updatesShape}) shape->insert(shape->begin(), 1);
  }
  const TensorId rows = out.reshape(rowsOf(out, op, in), rowsShape);
  const TensorId updates = out.reshape(in[2], updatesShape);
  const auto scattered = [&](TensorId values) {
    return out.emit("SCATTER_ND", {rows, values, out.ints(op.shape(0))}, op.results[0]);
  };
  TensorId sums = scattered(updates);
  if (reduction == "add") return {out.binary("ADD", in[0], sums)};
  const TensorId one = out.scalar(dtype, 1);
  const TensorId counts = scattered(out.binary("ADD", out.unary("ZEROS_LIKE", updates), one));
  sums = meansOf(out, sums, out.binary("MAXIMUM", counts, one));
  const TensorId untouched = out.broadcasting("LESS", {counts, one}, DType::Bool);
  return {out.broadcasting("SELECT_V2", {untouched, in[0], sums}, dtype)};
}

TensorIds writeCompress(Emitter& out, const Op& op, const TensorIds& in) {
  const TensorId rows = out.emit("WHERE", {in[1]}, {DType::I64, {Dim::unknown(), 1}});
  return {out.emit("GATHER", {in[0], out.reshape(rows, {Dim::unknown()})}, op.results[0],
                   {"GatherOptions", {{"axis", op.axis()}}})};
}

TensorIds writeReverseSequence(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.emit(
      "REVERSE_SEQUENCE", {in[0], out.cast(in[1], DType::I32)}, op.results[0],
      {"ReverseSequenceOptions", {{"seq_dim", op.axis()}, {"batch_dim", op.axis("batch_axis")}}})};
}

TensorIds writeNonZero(Emitter& out, const Op& op, const TensorIds& in) {
  const Dims& shape = op.results[0].shape;
  const TensorId rows =
      out.emit("WHERE", {out.cast(in[0], DType::Bool)}, {DType::I64, {shape[1], shape[0]}});
  return {out.transpose(rows, {1, 0})};
}

// RANGE refuses a limit that lies behind the start, where the op gives nothing.
TensorIds writeRange(Emitter& out, const Op& op, const TensorIds& in) {
  const TensorId start = out.reshape(in[0], {});
  const TensorId step = out.reshape(in[2], {});
  const TensorId limit = out.reshape(in[1], {});
  const TensorId rises =
      out.broadcasting("LESS", {out.scalar(op.type(0).dtype, 0), step}, DType::Bool);
  const TensorId end =
      op.operands[2].data
          ? out.binary(op.data(2).values<double>()[0] > 0 ? "MAXIMUM" : "MINIMUM", limit, start)
          : out.broadcasting(
                "SELECT_V2",
                {rises, out.binary("MAXIMUM", limit, start), out.binary("MINIMUM", limit, start)},
                op.type(0).dtype);
  return {out.emit("RANGE", {start, end, step}, op.results[0])};
}

}  // namespace

void addIndexingMappings(Mappings& mappings) {
  mappings.insert({
      {"gather", {writeGather, kCopyable}},
      {"gather_nd", {writeGatherNd, kCopyable}},
      {"scatter_nd", {writeScatterNd, kNumbers}},
      {"non_zero", {writeNonZero, kCopyable}},
      {"range", {writeRange, kNumbers}},
      {"one_hot", refusal("its depth must be known ahead of time")},
      {"compress", {writeCompress, kCopyable}},
      {"reverse_sequence", {writeReverseSequence, kNumbers}},
  });
}

}  // namespace reaxis::tflite
