// QuantizeLinear and DequantizeLinear. ONNX's parameters are single, a list along `axis`, or of
// the data's rank with blocks along `axis`; the IR's broadcast.
#include "passes/legalize/quantize.h"
#include "core/ops/support.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

using legalization::axesOtherThanOne;
using legalization::parameterShape;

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

/// DequantizeLinear takes i32 only without an offset, and no other codes of that width or more.
bool hasWideCodes(const Op& op) {
  const DType codes = op.is("quantize") ? op.results[0].dtype : op.type(kData).dtype;
  if (!isInteger(codes) || bitWidth(codes) < 32) return false;
  if (op.is("quantize") || codes != DType::I32) return true;
  if (!op.has(kZeroPoint)) return false;
  return !op.operands[kZeroPoint].data ||
         std::ranges::any_of(op.data(kZeroPoint).values<int64_t>(),
                             [](int64_t offset) { return offset != 0; });
}

void quantizationLimits(NodeLimits& limits) {
  const Op& op = limits.op();
  limits.require(limits.fromOnnx() || !hasWideCodes(op), "scale", "ONNX has no such wide codes");
  if (op.attributes.has("block")) {
    limits.require(axesOtherThanOne(op.dims("block")).size() <= 1, "block",
                   "ONNX has blocks along one axis, found {}", op.dims("block"));
  } else {
    limits.prefer(limits.opset() >= kBlockedOpset || !needsBlocks(op), "axes");
  }
  limits.requireKernel(op.is("quantize") ? "QuantizeLinear" : "DequantizeLinear");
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
  table.exports["quantize"] = table.exports["dequantize"] = {.write = exportQuantization,
                                                             .penalty = quantizationPenalty,
                                                             .sinceOpset = 10,
                                                             .limits = quantizationLimits};
  table.imports["DynamicQuantizeLinear"] = importAs("dynamic_quantize");
  table.exports["dynamic_quantize"] = exportAs("DynamicQuantizeLinear", 11);
}

}  // namespace reaxis::onnx
