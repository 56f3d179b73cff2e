// QuantizeLinear and DequantizeLinear. ONNX's parameters are single, a list along `axis`, or of
// the data's rank with blocks along `axis`; the IR's broadcast.
#include "core/ops/support.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

constexpr int kPerAxisOpset = 13;
constexpr int kBlockedOpset = 21;

ValueIds importQuantization(NodeImport& in) {
  declineUnknownTypes(in);
  const bool quantizes = in.kind() == "QuantizeLinear";
  const int64_t axis = in.integer("axis", 1);
  const int64_t block = in.integer("block_size", 0);
  Attributes attributes;
  if (quantizes) in.copy("saturate", attributes, "saturate");
  if (const std::optional<DType> to = in.elementType("output_dtype")) attributes.set("to", *to);
  if (block != 0) {
    Dims blocks(in.rank(kData), 1);
    blocks[normalizedAxis(axis, in.rank(kData))] = block;
    attributes.set("block", blocks);
  }
  ValueIds operands = in.inputs();
  for (int i = kScale; i <= kZeroPoint && in.has(i); ++i) {
    const bool single = product(in.shape(i)) == 1;
    if (single && in.rank(i) > in.rank(kData)) operands[i] = in.reshape(operands[i], {});
    if (single) continue;
    declineUnless(in.rank(i) == (block == 0 ? 1 : in.rank(kData)));
    if (block != 0) continue;
    Dims shape = in.shape(i);
    shape.resize(in.rank(kData) - normalizedAxis(axis, in.rank(kData)), 1);
    operands[i] = in.reshape(operands[i], shape);
  }
  return in.addAll(quantizes ? "quantize" : "dequantize", operands, attributes);
}

/// The parameters' common shape, at the rank of the data.
Dims parameterShape(const Op& op) {
  const Dims shape = broadcastShapes(Dims(op.rank(kData), 1), op.shape(kScale));
  return op.has(kZeroPoint) ? broadcastShapes(shape, op.shape(kZeroPoint)) : shape;
}

Ints axesOtherThanOne(const Dims& perAxis) {
  Ints axes = countUp(0, std::ssize(perAxis));
  std::erase_if(axes, [&](int64_t axis) { return perAxis[axis] == 1; });
  return axes;
}

/// The shape that ONNX wants of blocked parameters.
Dims blockCounts(const Op& op) {
  Dims shape = op.shape(kData);
  std::ranges::transform(shape, op.dims("block"), shape.begin(), ceilDiv);
  return shape;
}

bool needsBlocks(const Op& op) {
  return op.attributes.has("block") || axesOtherThanOne(parameterShape(op)).size() > 1;
}

/// The operands, with the parameters expanded to `full` and then reshaped to `shape`.
ValueIds withParametersIn(NodeExport& out, const Dims& full, const Dims& shape) {
  ValueIds operands = out.operands();
  for (int i = kScale; i < out.op().operandCount(); ++i) {
    if (product(out.op().shape(i)) == product(full)) {
      operands[i] = reshapedAtSource(out, i, shape);
    } else {
      operands[i] =
          out.builder().reshape(out.add("expand", {operands[i]}, {{"shape", full}}), shape);
    }
  }
  return operands;
}

ValueIds exportParameters(NodeExport& out, Attributes& attributes) {
  const Op& op = out.op();
  if (needsBlocks(op)) {
    out.requireOpset(kBlockedOpset);
    const Ints blocked = axesOtherThanOne(op.dims("block"));
    check(blocked.size() <= 1, "ONNX has blocks along one axis, found {}", op.dims("block"));
    const int64_t axis = blocked.empty() ? op.rank(kData) - 1 : blocked[0];
    attributes.set("axis", axis);
    attributes.set("block_size", op.ints("block")[axis]);
    return withParametersIn(out, blockCounts(op), blockCounts(op));
  }
  const Dims shape = parameterShape(op);
  const Ints varying = axesOtherThanOne(shape);
  if (varying.empty()) return withParametersIn(out, shape, {});
  out.requireOpset(kPerAxisOpset);
  attributes.set("axis", varying[0]);
  return withParametersIn(out, shape, {shape[varying[0]]});
}

/// Parameters that vary along several axes need blocks, unless those axes are merged into one.
ValueIds exportAlongMergedAxes(NodeExport& out) {
  const Op& op = out.op();
  const Dims& shape = op.shape(kData);
  const Ints varying = axesOtherThanOne(parameterShape(op));
  const auto first = shape.begin() + varying.front();
  const auto last = shape.begin() + varying.back() + 1;
  Dims full(shape.size(), 1);
  std::copy(first, last, full.begin() + varying.front());
  ValueIds operands = withParametersIn(out, full, {product(full), 1});
  operands[kData] = out.builder().reshape(
      operands[kData],
      {product({shape.begin(), first}), product(full), product({last, shape.end()})});
  return {out.builder().reshape(out.add(op.def->name, operands, op.attributes), shape)};
}

/// The opset that first has codes of this type.
int opsetOfCodes(DType dtype) {
  if (dtype == DType::F4E2M1) return 23;
  if (isFloat(dtype)) return 19;
  if (bitWidth(dtype) == 2) return 25;
  return bitWidth(dtype) == 4 || bitWidth(dtype) == 16 ? kBlockedOpset : 10;
}

ValueIds exportQuantization(NodeExport& out) {
  const Op& op = out.op();
  if (needsBlocks(op) && !op.attributes.has("block") && out.opset() < kBlockedOpset)
    return exportAlongMergedAxes(out);
  const bool quantizes = op.is("quantize");
  const DType to = op.results[0].dtype;
  out.requireOpset(opsetOfCodes(quantizes ? to : op.type(kData).dtype));
  Attributes attributes = givenAttributes(op, {{"saturate", "saturate"}});
  const DType scale = op.type(kScale).dtype;
  if (!attributes.empty() || scale == DType::F16 || scale == DType::BF16) out.requireOpset(19);
  if (quantizes ? !op.has(kZeroPoint) && to != DType::U8 : to != op.type(kScale).dtype) {
    out.requireOpset(quantizes ? kBlockedOpset : 23);
    attributes.set("output_dtype", to);
  }
  const ValueIds operands = exportParameters(out, attributes);
  return out.emit(quantizes ? "QuantizeLinear" : "DequantizeLinear", operands, attributes);
}

/// ONNX Runtime starts a loop for each run of elements that share their parameters.
bool isSlow(const Op& op) {
  const Ints varying = axesOtherThanOne(parameterShape(op));
  return !op.operands[kData].data && varying.size() == 1 &&
         hasShortRuns(op, static_cast<int>(varying[0]));
}

std::optional<double> quantizationPenalty(const Op& proposed, const Op& current,
                                          const TargetFacts& target) {
  if (needsBlocks(proposed) && !needsBlocks(current)) return std::nullopt;
  return wantsChannelsFirst(target) && isSlow(proposed) && !isSlow(current) ? 2 : 0;
}

}  // namespace

void addQuantizeMappings(Mappings& table) {
  table.imports["QuantizeLinear"] = table.imports["DequantizeLinear"] = importQuantization;
  table.exports["quantize"] =
      table.exports["dequantize"] = {exportQuantization, quantizationPenalty};
  table.imports["DynamicQuantizeLinear"] = importAs("dynamic_quantize");
  table.exports["dynamic_quantize"] = {exportAs("DynamicQuantizeLinear", 11)};
}

}  // namespace reaxis::onnx
