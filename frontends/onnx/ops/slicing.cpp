// Concat, Split and Slice.
#include <algorithm>

#include "core/ops/slice.h"
#include "core/support/check.h"
#include "frontends/onnx/mapping.h"

namespace reaxis::onnx {
namespace {

constexpr int kBoundsAreInputs = 10;
constexpr int kSizesAreAnInput = 13;
constexpr int kHasNumOutputs = 18;

ValueIds importConcat(NodeImport& in) {
  const auto ranked = std::ranges::find_if(in.inputs(), [&](ValueId input) {
    return input != ValueId::None && in.builder().type(input).ranked;
  });
  declineUnless(ranked != in.inputs().end());
  const int rank = in.builder().type(*ranked).rank();
  for (int i = 0; i < in.inputCount(); ++i) in.assumeRank(i, rank);
  return in.addAll("concat", in.inputs(), {{"axis", in.integer("axis")}});
}

/// What Split makes when it is given no sizes. Before opset 18 the parts have to be equal.
Dims defaultSizes(const Dim& extent, int64_t parts, int opset) {
  if (opset < kHasNumOutputs) return Dims(parts, floorDiv(extent, parts));
  Dims sizes(parts, ceilDiv(extent, parts));
  sizes.back() = extent - sizes[0] * (parts - 1);
  return sizes;
}

ValueIds importSplit(NodeImport& in) {
  const int axis = normalizedAxis(in.integer("axis", 0), in.rank(0));
  const int parts = in.outputCount();
  declineUnless(parts > 0 && in.integer("num_outputs", parts) == parts);
  const bool listed = in.has(1) && in.shape(1) != Dims{0};
  if (listed) {
    declineUnless(in.shape(1) == Dims{parts});
    return in.addAll("split", in.inputs(), {{"axis", axis}});
  }
  const std::optional<Ints> given = in.ints("split");
  const Dims sizes = given ? toDims(*given) : defaultSizes(in.shape(0)[axis], parts, in.opset());
  check(std::ssize(sizes) == parts, "expected {} sizes, found {}", parts, sizes);
  declineUnless(std::ranges::none_of(sizes, &Dim::isUnknown));
  return in.addAll("split", {in.input(0)}, {{"axis", axis}, {"sizes", sizes}});
}

ValueIds exportSplit(NodeExport& out) {
  const Op& op = out.op();
  Attributes attributes = {{"axis", op.axis()}};
  const int64_t parts = std::ssize(op.results);
  const Dims sizes = op.has(1) ? Dims{} : op.dims("sizes");
  if (!allStatic(sizes) && sizes == defaultSizes(op.shape(0)[op.axis()], parts, out.opset())) {
    if (out.opset() >= kHasNumOutputs) attributes.set("num_outputs", parts);
    return out.emit("Split", {out.operand(0)}, attributes);
  }
  if (!op.has(1) && allStatic(sizes) && out.opset() < kSizesAreAnInput) {
    attributes.set("split", sizes);
    return out.emit("Split", {out.operand(0)}, attributes);
  }
  out.requireOpset(kSizesAreAnInput);
  return out.emit("Split", {out.operand(0), op.has(1) ? out.operand(1) : out.list(sizes)},
                  attributes);
}

ValueIds importSlice(NodeImport& in) {
  enum Inputs : uint8_t { kData, kStarts, kEnds, kAxes, kSteps };
  Attributes attributes;
  if (const std::optional<Ints> axes = in.listFrom("axes", kAxes)) attributes.set("axes", *axes);
  if (in.opset() < kBoundsAreInputs) {
    const std::optional<Ints> starts = in.ints("starts");
    const std::optional<Ints> ends = in.ints("ends");
    check(starts && ends, "missing attribute 'starts' or 'ends'");
    return in.addAll(
        "slice",
        {in.input(kData), in.builder().list(toDims(*starts)), in.builder().list(toDims(*ends))},
        attributes);
  }
  for (const int bound : {kStarts, kEnds, kSteps}) in.assumeRank(bound, 1);
  declineUnless(attributes.has("axes") || in.type(kStarts).isStatic());
  return in.addAll("slice",
                   {in.input(kData), in.input(kStarts), in.input(kEnds), in.optionalInput(kSteps)},
                   attributes);
}

ValueIds exportRunTimeSlice(NodeExport& out) {
  out.requireOpset(kBoundsAreInputs);
  const Ints axes = out.op().ints("axes");
  const DType dtype = out.op().type(1).dtype == DType::I32 || out.op().type(2).dtype == DType::I32
                          ? DType::I32
                          : DType::I64;
  const ValueId list = out.builder().constant(Tensor::of(dtype, {std::ssize(axes)}, axes));
  return out.emit("Slice", {out.operand(0), out.operand(1), out.operand(2), list, out.operand(3)});
}

ValueIds exportSlice(NodeExport& out) {
  const Op& op = out.op();
  if (op.has(1)) return exportRunTimeSlice(out);
  const Dims start = op.dims("start");
  const Dims stop = op.dims("stop");
  const Dims step = op.dims("step");
  Dims axes;
  Dims starts;
  Dims ends;
  Dims steps;
  for (int axis = 0; axis < op.rank(0); ++axis) {
    if (start[axis] == 0 && stop[axis] == kSliceToEnd && step[axis] == 1) continue;
    axes.emplace_back(axis);
    starts.push_back(start[axis]);
    ends.push_back(stop[axis]);
    steps.push_back(step[axis]);
  }
  if (axes.empty()) return {out.operand(0)};
  const bool strided = op.attributes.has("step");
  if (out.opset() < kBoundsAreInputs && !strided && allStatic(starts) && allStatic(ends))
    return out.emit("Slice", {out.operand(0)},
                    {{"axes", axes}, {"ends", ends}, {"starts", starts}});
  out.requireOpset(kBoundsAreInputs);
  return out.emit("Slice", {out.operand(0), out.list(starts), out.list(ends), out.list(axes),
                            strided ? out.list(steps) : ValueId::None});
}

}  // namespace

void addSlicingMappings(Mappings& table) {
  table.imports["Concat"] = importConcat;
  table.exports["concat"].write = [](NodeExport& out) {
    return out.emit("Concat", out.operands(), {{"axis", out.op().axis()}});
  };
  table.imports["Split"] = importSplit;
  table.exports["split"] = {exportSplit};
  table.imports["Slice"] = importSlice;
  table.exports["slice"] = {exportSlice};
}

}  // namespace reaxis::onnx
