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
  if (isUnsigned(op.type(1).dtype)) return out.cast(in[1], DType::I32);
  const TensorId given = out.withinRankOf("LESS", out.cast(in[1], DType::I32));
  const TensorId ends =
      out.reshape(out.ints(extents), extents.size() == 1 ? Dims{} : Dims{std::ssize(extents)});
  const TensorId isNegative =
      out.broadcasting("LESS", {given, out.scalar(DType::I32, 0)}, DType::Bool);
  const TensorId counted = out.broadcasting(
      "SELECT_V2", {isNegative, out.binary("ADD", given, ends), given}, DType::I32);
  return out.shape(given) == op.shape(1) ? counted : out.reshape(counted, op.shape(1));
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
  const DType dtype = op.type(0).dtype;
  Dims rowsShape = op.shape(1);
  Dims updatesShape = op.shape(2);
  if (op.rank(1) == 1) {
    for (Dims* shape : {&rowsShape, &updatesShape}) shape->insert(shape->begin(), 1);
  }
  const TensorId rows = out.reshape(rowsOf(out, op, in), rowsShape);
  const TensorId updates = out.reshape(in[2], updatesShape);
  const auto scattered = [&](TensorId values) {
    const TensorId whole =
        out.emit("SCATTER_ND", {rows, out.reshape(values, updatesShape), out.ints(op.shape(0))},
                 op.results[0]);
    return out.withinRankOf("LESS", whole);
  };
  const TensorId data = out.withinRankOf("LESS", in[0]);
  TensorId sums = scattered(updates);
  if (reduction == "add") return {out.reshape(out.binary("ADD", data, sums), op.shape(0))};
  const TensorId one = out.scalar(dtype, 1);
  const TensorId counts =
      scattered(out.binary("ADD", out.unary("ZEROS_LIKE", out.withinRankOf("ADD", updates)), one));
  sums = meansOf(out, sums, out.binary("MAXIMUM", counts, one));
  const TensorId untouched = out.broadcasting("LESS", {counts, one}, DType::Bool);
  return {out.reshape(out.broadcasting("SELECT_V2", {untouched, data, sums}, dtype), op.shape(0))};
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

// XNNPACK takes a slice, but no gather.
void limitGather(const Op& op, Limits& limits) {
  limits.prefer(!op.operands[1].data || op.data(1).size() != 1, "indices");
}

void limitGatherNd(const Op& op, Limits& limits) {
  limits.require(op.integer("batch_axes") == 0, "batch_axes", "GATHER_ND has no batch axes");
}

void limitScatterNd(const Op& op, Limits& limits) {
  const std::string& reduction = op.text("reduction");
  limits.require(reduction == "none" || reduction == "add", "reduction",
                 "TFLite cannot scatter with '{}'", reduction);
}

void limitRange(const Op& op, Limits& limits) {
  limits.require(op.type(0).dtype != DType::F32, "step", "RANGE can lose the last of its floats");
}

}  // namespace

void addIndexingMappings(Mappings& mappings) {
  mappings.insert({
      {"gather", {codeIs("GATHER"), writeGather, limitGather}},
      {"gather_nd", {codeIs("GATHER_ND"), writeGatherNd, limitGatherNd}},
      {"scatter_nd", {codeIs("SCATTER_ND"), writeScatterNd, limitScatterNd}},
      {"non_zero", {codeIs("WHERE"), writeNonZero}},
      {"range", {codeIs("RANGE"), writeRange, limitRange}},
      {"one_hot", lacking("its depth must be known ahead of time")},
      {"compress", {codeIs("GATHER"), writeCompress}},
      {"reverse_sequence", {codeIs("REVERSE_SEQUENCE"), writeReverseSequence}},
  });
}

}  // namespace reaxis::tflite
