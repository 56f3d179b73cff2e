// Pad, Tile, Expand and ConstantOfShape, and a flip as a Slice.
#include "core/ops/pad.h"

#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

constexpr int kPadsAreInputs = 11;
constexpr int kPadHasAxes = 18;
constexpr int kPadWraps = 19;

/// Turns `rows` run-time lists in a row, each for the op's `axes`, into lists for every axis.
ValueId forEveryAxis(NodeExport& out, ValueId listed, int64_t rows, int64_t filler) {
  if (!out.op().attributes.has("axes")) return listed;
  const Ints axes = out.op().ints("axes");
  const int64_t rank = out.op().rank(0);
  Ints picks(rows * rank, rows * std::ssize(axes));
  int64_t next = 0;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t axis : axes) picks[row * rank + axis] = next++;
  }
  const ValueId pool = out.add("concat", {listed, out.list({filler})}, {{"axis", 0}});
  return out.emitHelper("Gather", {pool, out.list(toDims(picks))}, {}, {DType::I64, {rows * rank}});
}

ValueIds importPad(NodeImport& in) {
  const std::string mode = in.text("mode", "constant");
  declineUnless(contains(Strings{"constant", "reflect", "edge"}, mode) ||
                (mode == "wrap" && in.opset() >= kPadWraps));
  Attributes attributes = {{"mode", mode}};
  if (in.opset() < kPadsAreInputs) {
    const std::optional<Ints> pads = in.ints("pads");
    check(pads.has_value(), "missing attribute 'pads'");
    const ValueId value = in.builder().constant(Tensor::scalar(DType::F32, in.real("value", 0)));
    return in.addAll("pad", {in.input(0), in.builder().list(toDims(*pads)), value}, attributes);
  }
  int64_t count = in.rank(0);
  if (const std::optional<Ints> axes = in.listFrom("axes", 3)) {
    attributes.set("axes", *axes);
    count = std::ssize(*axes);
  }
  // ONNX Runtime also takes the widths as a matrix of one row.
  const bool isList = in.rank(1) == 1 && in.shape(1)[0].isStatic();
  declineUnless(!in.has(2) || product(in.shape(2)) == 1);
  return in.addAll("pad",
                   {in.input(0), isList ? in.input(1) : in.reshape(in.input(1), {2 * count}),
                    in.has(2) ? in.reshape(in.input(2), {}) : ValueId::None},
                   attributes);
}

ValueId padValue(NodeExport& out) {
  const Op& op = out.op();
  if (!op.has(kPadValue) || op.type(kPadValue).dtype == op.type(0).dtype)
    return out.operand(kPadValue);
  if (const std::optional<Tensor> value = knownPadValue(op)) return out.builder().constant(*value);
  return out.add("cast", {out.operand(kPadValue)}, {{"to", op.type(0).dtype}});
}

/// ONNX has no symmetric mode, and ONNX Runtime reflects only once.
bool lacksMode(const Op& op, int opset) {
  const std::string& mode = op.text("mode");
  if (mode != "reflect") return mode == "symmetric" || (mode == "wrap" && opset < kPadWraps);
  const Dims low = op.dims("low");
  const Dims high = op.dims("high");
  return std::ranges::any_of(countUp(0, op.rank(0)), [&](int64_t axis) {
    const Dim kept = op.shape(0)[axis] + min(low[axis], 0) + min(high[axis], 0);
    return provedAtMost(max(kept, 1), max(low[axis], high[axis]));
  });
}

void padLimits(NodeLimits& limits) {
  const Attributes& attributes = limits.node().attributes;
  limits.require(!attributes.has("interior"), "interior",
                 "ONNX cannot hold interior widths beside run-time ones");
  if (!attributes.has("mode") || limits.op().rank(0) == 0) return;
  limits.require(!lacksMode(limits.op(), limits.opset()), "mode",
                 "ONNX opset {} cannot hold a pad in mode '{}' with run-time widths",
                 limits.opset(), limits.op().text("mode"));
}

ValueIds exportRunTimePad(NodeExport& out, const Attributes& attributes) {
  out.requireOpset(kPadsAreInputs);
  const Op& op = out.op();
  ValueId widths = asInt64(out, kPadWidths);
  if (op.rank(kPadWidths) == 2) {
    widths = out.builder().reshape(out.builder().transpose(widths, {1, 0}),
                                   {product(op.shape(kPadWidths))});
  }
  if (op.attributes.has("axes") && out.opset() >= kPadHasAxes) {
    return out.emit("Pad", {out.operand(0), widths, padValue(out), out.list(op.dims("axes"))},
                    attributes);
  }
  return out.emit("Pad", {out.operand(0), forEveryAxis(out, widths, 2, 0), padValue(out)},
                  attributes);
}

ValueIds exportPad(NodeExport& out) {
  const Op& op = out.op();
  if (op.rank(0) == 0) return {out.operand(0)};

  Attributes attributes;
  if (op.attributes.has("mode")) attributes.set("mode", op.text("mode"));
  if (op.has(kPadWidths)) return exportRunTimePad(out, attributes);

  Dims pads = op.dims("low");
  for (const Dim& high : op.dims("high")) pads.push_back(high);
  if (out.opset() >= kPadsAreInputs)
    return out.emit("Pad", {out.operand(0), out.list(pads), padValue(out)}, attributes);
  const std::optional<Tensor> value = knownPadValue(op);
  if (!allStatic(pads) || (op.has(kPadValue) && !value) || isInteger(op.type(0).dtype))
    out.requireOpset(kPadsAreInputs);
  attributes.set("pads", pads);
  if (op.has(kPadValue)) attributes.set("value", value->values<double>()[0]);
  return out.emit("Pad", {out.operand(0)}, attributes);
}

ValueIds importTile(NodeImport& in) {
  declineUnless(in.rank(1) == 1 && !provedDifferent(in.shape(1)[0], in.rank(0)));
  return in.addAll("tile", {in.input(0), in.reshape(in.input(1), {in.rank(0)})});
}

ValueIds exportTile(NodeExport& out) {
  const Op& op = out.op();
  Dims shape = op.shape(0);
  shape.insert(shape.begin(), op.results[0].rank() - op.rank(0), 1);
  const ValueId repeats =
      op.has(1) ? forEveryAxis(out, asInt64(out, 1), 1, 1) : out.list(op.dims("repeats"));
  return out.emit("Tile", {out.builder().reshape(out.operand(0), shape), repeats});
}

ValueIds expandTo(NodeImport& in, ValueId x, int shape) {
  declineUnless(in.rank(shape) == 1 && in.shape(shape)[0].isStatic() &&
                in.shape(shape)[0].value() <= kMaxRank);
  return in.addAll("expand", {x, in.input(shape)});
}

ValueIds importConstantOfShape(NodeImport& in) {
  const Attribute* given = in.attribute("value");
  const Tensor value = given != nullptr ? given->get<Tensor>() : Tensor::scalar(DType::F32, 0);
  check(value.size() == 1, "expected a value with one element, found {}", value.type());
  return expandTo(in, in.builder().constant(value.reshaped({})), 0);
}

ValueIds exportExpand(NodeExport& out) {
  const Op& op = out.op();
  ValueId shape = op.has(1) ? asInt64(out, 1) : out.list(op.dims("shape"));
  if (op.attributes.has("axes")) {
    const Ints axes = op.ints("axes");
    if (axes != countUp(op.rank(0) - std::ssize(axes), op.rank(0)))
      shape = forEveryAxis(out, shape, 1, 1);
  }
  if (out.sourceKind() == "ConstantOfShape" && op.operands[0].data && op.data(0).size() == 1 &&
      out.builder().type(shape).shape[0] == op.results[0].rank()) {
    return out.emit("ConstantOfShape", {shape}, {{"value", op.data(0).reshaped({1})}});
  }
  out.requireOpset(8);
  return out.emit("Expand", {out.operand(0), shape});
}

ValueIds exportFlip(NodeExport& out) {
  const Dims axes = out.op().dims("axes");
  if (axes.empty()) return {out.operand(0)};
  const ValueId backwards = out.list(Dims(axes.size(), -1));
  return out.emit("Slice", {out.operand(0), backwards, out.list(Dims(axes.size(), INT64_MIN)),
                            out.list(axes), backwards});
}

}  // namespace

void addPadMappings(Mappings& table) {
  table.imports["Pad"] = importPad;
  table.exports["pad"] = {.write = exportPad, .kernel = "Pad", .limits = padLimits};
  table.imports["Tile"] = importTile;
  table.exports["tile"] = {.write = exportTile, .kernel = "Tile"};
  table.imports["Expand"] = [](NodeImport& in) { return expandTo(in, in.input(0), 1); };
  table.imports["ConstantOfShape"] = importConstantOfShape;
  table.exports["expand"] = {.write = exportExpand, .kernel = "Expand"};

  table.exports["flip"] = {.write = exportFlip, .sinceOpset = 10};
}

}  // namespace reaxis::onnx
