// Gathers, scatters, and the ops that work along one axis or on positions.
#include "core/support/permutation.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

void addGather(Mappings& table, const char* kind, const char* op, int sinceOpset) {
  table.imports[kind] = [op](NodeImport& in) {
    return in.addAll(op, in.inputs(), {{"axis", in.integer("axis", 0)}});
  };
  table.exports[op].sinceOpset = sinceOpset;
  table.exports[op].write = [kind](NodeExport& out) {
    return out.emit(kind, withIndices(out, 1), {{"axis", out.op().axis()}});
  };
}

// A gather of short runs is no faster than the transpose that it would save.
std::optional<double> gatherPenalty(const Op& proposed, const Op& current, const TargetFacts&) {
  return hasShortRuns(proposed, proposed.axis()) && !hasShortRuns(current, current.axis()) ? 1 : 0;
}

Attributes exportReduction(NodeExport& out) {
  const std::string& reduction = out.op().text("reduction");
  if (reduction == "none") return {};
  out.requireOpset(reduction == "add" || reduction == "mul" ? 16 : 18);
  return {{"reduction", reduction}};
}

std::string importReduction(NodeImport& in) {
  std::string reduction = in.text("reduction", "none");
  declineUnless(contains(opNamed("scatter_nd").findAttribute("reduction")->choices, reduction));
  return reduction;
}

ValueIds importScatterElements(NodeImport& in) {
  return in.addAll("scatter_elements", in.inputs(),
                   {{"axis", in.integer("axis", 0)}, {"reduction", importReduction(in)}});
}

ValueIds exportScatterElements(NodeExport& out) {
  Attributes attributes = exportReduction(out);
  attributes.set("axis", out.op().axis());
  return out.emit(out.opset() < 11 ? "Scatter" : "ScatterElements", withIndices(out, 1),
                  attributes);
}

ValueIds importIndexedRows(NodeImport& in) {
  declineUnless(in.rank(1) > 0 && in.shape(1).back().isStatic());
  if (in.kind() == "ScatterND")
    return in.addAll("scatter_nd", in.inputs(), {{"reduction", importReduction(in)}});
  return in.addAll("gather_nd", in.inputs(), {{"batch_axes", in.integer("batch_dims", 0)}});
}

ValueIds exportIndexedRows(NodeExport& out) {
  ValueIds operands = out.operands();
  constexpr int kTakesInt32 = 29;
  if (out.opset() < kTakesInt32 || out.op().type(1).dtype != DType::I32)
    operands[1] = asInt64(out, 1);
  if (out.op().is("scatter_nd")) return out.emit("ScatterND", operands, exportReduction(out));
  if (!out.op().attributes.has("batch_axes")) return out.emit("GatherND", operands);
  out.requireOpset(12);
  return out.emit("GatherND", operands, {{"batch_dims", out.op().integer("batch_axes")}});
}

constexpr int kTopKHasOperand = 10;

ValueIds importTopK(NodeImport& in) {
  const ValueId k =
      in.opset() < kTopKHasOperand ? in.builder().list({in.integer("k")}) : in.input(1);
  return in.addAll("top_k", {in.input(0), k},
                   {{"axis", in.integer("axis", -1)},
                    {"largest", in.flag("largest", true)},
                    {"sorted", in.flag("sorted", true)}});
}

ValueIds exportTopK(NodeExport& out) {
  const Op& op = out.op();
  if (op.attributes.has("largest") || op.attributes.has("sorted")) out.requireOpset(11);
  Attributes attributes = op.attributes;
  if (out.opset() < kTopKHasOperand && op.operands[1].data) {
    attributes.set("k", op.data(1).values<int64_t>()[0]);
    return out.emit("TopK", {out.operand(0)}, attributes);
  }
  out.requireOpset(kTopKHasOperand);
  return out.emit("TopK", {out.operand(0), out.builder().reshape(asInt64(out, 1), {1})},
                  attributes);
}

ValueIds importCumulative(NodeImport& in) {
  return in.addAll("cumulative", in.inputs(),
                   {{"kind", in.kind() == "CumSum" ? "sum" : "product"},
                    {"exclusive", in.flag("exclusive", false)},
                    {"reverse", in.flag("reverse", false)}});
}

const char* cumulativeKind(const Op& op) { return op.text("kind") == "sum" ? "CumSum" : "CumProd"; }

ValueIds exportCumulative(NodeExport& out) {
  const Op& op = out.op();
  if (op.text("kind") != "sum") out.requireOpset(26);
  const ValueId axis = op.has(1) ? withIndices(out, 1)[1] : out.scalar(DType::I64, op.axis());
  return out.emit(cumulativeKind(op), {out.operand(0), axis},
                  givenAttributes(op, {{"exclusive", "exclusive"}, {"reverse", "reverse"}}));
}

ValueIds importOneHot(NodeImport& in) {
  Dims shape = in.shape(0);
  const int axis = normalizedAxis(in.integer("axis", -1), in.rank(0) + 1);
  shape.insert(shape.begin() + axis, 1);
  return in.addAll("one_hot", {in.reshape(in.input(0), shape), in.input(1), in.input(2)},
                   {{"axis", axis}});
}

ValueIds exportOneHot(NodeExport& out) {
  Dims shape = out.op().shape(0);
  shape.erase(shape.begin() + out.op().axis());
  ValueIds operands = {reshapedAtSource(out, 0, shape), out.operand(1), out.operand(2)};
  // ONNX Runtime has a kernel for most types of values only with these.
  if (out.sourceKind() != "OneHot") {
    operands[0] = out.op().type(0).dtype == DType::I64
                      ? operands[0]
                      : out.builder().reshape(asInt64(out, 0), shape);
    operands[1] = asInt64(out, 1);
  }
  return out.emit("OneHot", operands, {{"axis", out.op().axis()}});
}

ValueIds importCompress(NodeImport& in) {
  const bool flat = in.attribute("axis") == nullptr;
  const ValueId x = flat ? in.reshape(in.input(0), {product(in.shape(0))}) : in.input(0);
  return in.addAll("compress", {x, in.input(1)}, {{"axis", in.integer("axis", 0)}});
}

/// Forbids the forms that legalize would put between transposes.
Penalty onlyIf(bool (*direct)(const Op&)) {
  return [direct](const Op& proposed, const Op& current, const TargetFacts&) {
    if (direct(proposed)) return std::optional(0.0);
    return direct(current) ? std::nullopt : std::optional(2.0);
  };
}

bool sequenceAxesLead(const Op& op) { return op.axis() + op.axis("batch_axis") == 1; }

ValueIds exportReverseSequence(NodeExport& out) {
  return out.emit("ReverseSequence", {out.operand(0), asInt64(out, 1)},
                  {{"batch_axis", out.op().axis("batch_axis")}, {"time_axis", out.op().axis()}});
}

void reverseSequenceLimits(NodeLimits& limits) {
  limits.require(sequenceAxesLead(limits.op()), "axes", "expected the first two axes");
}

bool matrixAxesAreLast(const Op& op) {
  return op.axis("row_axis") == op.rank(0) - 2 && op.axis("column_axis") == op.rank(0) - 1;
}

ValueIds exportTrilu(NodeExport& out) {
  return out.emit("Trilu", {out.operand(0), out.op().has(1) ? asInt64(out, 1) : ValueId::None},
                  givenAttributes(out.op(), {{"upper", "upper"}}));
}

void triluLimits(NodeLimits& limits) {
  limits.require(matrixAxesAreLast(limits.op()), "axes", "expected the last two axes");
}

ValueIds importEyeLike(NodeImport& in) {
  const std::optional<DType> dtype = in.elementType("dtype");
  return in.addAll("eye", {},
                   {{"shape", in.shape(0)},
                    {"dtype", dtype ? *dtype : in.dtype(0)},
                    {"diagonal", in.integer("k", 0)}});
}

ValueIds exportEye(NodeExport& out) {
  const Type& type = out.op().results[0];
  const ValueId like =
      out.emitHelper("ConstantOfShape", {out.list(type.shape)}, {}, {DType::F32, type.shape});
  // ONNX Runtime has EyeLike only for the wider types.
  const DType dtype =
      bitWidth(type.dtype) < 32 || type.dtype == DType::U32 ? DType::F32 : type.dtype;
  const ValueIds eye =
      out.emit("EyeLike", {like}, {{"dtype", dtype}, {"k", out.op().integer("diagonal")}},
               {{dtype, type.shape}});
  return dtype == type.dtype ? eye : ValueIds{out.add("cast", eye, {{"to", type.dtype}})};
}

ValueIds exportRange(NodeExport& out) {
  ValueIds operands = out.operands();
  for (ValueId& operand : operands) operand = out.builder().reshape(operand, {});
  return out.emit("Range", operands);
}

void addAlongAxis(Mappings& table) {
  table.imports["TopK"] = importTopK;
  table.exports["top_k"] = {.write = exportTopK, .kernel = "TopK"};
  table.imports["CumSum"] = table.imports["CumProd"] = importCumulative;
  table.exports["cumulative"] = {
      .write = exportCumulative, .sinceOpset = 11, .limits = [](NodeLimits& limits) {
        limits.requireKernel(cumulativeKind(limits.op()));
      }};
  table.imports["OneHot"] = importOneHot;
  table.exports["one_hot"] = {.write = exportOneHot, .kernel = "OneHot", .sinceOpset = 9};
  table.imports["Compress"] = importCompress;
  table.exports["compress"] = exportAs("Compress", 9, {{"axis", "axis"}});
  table.imports["ReverseSequence"] = [](NodeImport& in) {
    return in.addAll(
        "reverse_sequence", in.inputs(),
        {{"axis", in.integer("time_axis", 0)}, {"batch_axis", in.integer("batch_axis", 1)}});
  };
  table.exports["reverse_sequence"] = {.write = exportReverseSequence,
                                       .penalty = onlyIf(sequenceAxesLead),
                                       .kernel = "ReverseSequence",
                                       .sinceOpset = 10,
                                       .limits = reverseSequenceLimits};
}

void addPositions(Mappings& table) {
  table.imports["Trilu"] = importAs("trilu", {{"upper", "upper"}});
  table.exports["trilu"] = {.write = exportTrilu,
                            .penalty = onlyIf(matrixAxesAreLast),
                            .kernel = "Trilu",
                            .sinceOpset = 14,
                            .limits = triluLimits};
  table.imports["EyeLike"] = importEyeLike;
  table.exports["eye"] = {.write = exportEye, .sinceOpset = 9};
  table.imports["Range"] = importAs("range");
  table.exports["range"] = {.write = exportRange, .kernel = "Range", .sinceOpset = 11};
  table.imports["NonZero"] = [](NodeImport& in) {
    declineUnless(in.rank(0) > 0);
    return in.addAll("non_zero", in.inputs());
  };
  table.exports["non_zero"] = exportAs("NonZero", 9);
  table.imports["Det"] = importAs("det");
  table.exports["det"] = exportAs("Det", 11);
}

}  // namespace

void addIndexingMappings(Mappings& table) {
  addGather(table, "Gather", "gather", 1);
  table.exports["gather"].penalty = gatherPenalty;
  addGather(table, "GatherElements", "gather_elements", 11);
  table.imports["Scatter"] = table.imports["ScatterElements"] = importScatterElements;
  table.exports["scatter_elements"] = {
      .write = exportScatterElements, .kernel = "ScatterElements", .sinceOpset = 9};
  table.imports["GatherND"] = table.imports["ScatterND"] = importIndexedRows;
  table.exports["gather_nd"] =
      table.exports["scatter_nd"] = {.write = exportIndexedRows, .sinceOpset = 11};
  table.exports["scatter_nd"].kernel = "ScatterND";
  addAlongAxis(table);
  addPositions(table);
}

}  // namespace reaxis::onnx
