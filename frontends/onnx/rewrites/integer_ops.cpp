#include <algorithm>
#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
#include "core/support/permutation.h"
#include "frontends/onnx/layout_function.h"
#include "frontends/onnx/rewrites/rewrites.h"

namespace reaxis::onnx {
namespace {

ValueId scalarLike(Builder& builder, ValueId x, double value) {
  return builder.constant(Tensor::scalar(builder.type(x).dtype, value));
}

ValueId selectNegatives(Builder& builder, ValueId x, ValueId slope) {
  const ValueId isNegative = builder.add("less", {x, scalarLike(builder, x, 0)});
  return builder.add("where", {isNegative, builder.add("mul", {x, slope}), x});
}

ValueId moveBlocksByTranspose(Builder& builder, const Op& op, ValueId x) {
  const NamedLayout layout = layoutOf(op, *op.def->findAttribute("layout"));
  const bool spreads = op.is("depth_to_space");
  const Dims from = layout.undo(op.shape(0));
  const Dims to = layout.undo(op.results[0].shape);
  const Dims& deep = spreads ? from : to;
  const int64_t block = op.integer("block");
  const Dims inSpace = {deep[0], (spreads ? to : from)[1], deep[2], block, deep[3], block};
  const Ints toDepth = op.text("mode") == "DCR" ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
  x = builder.reshape(toChannelsFirst(builder, x, layout),
                      spreads ? permuted(inSpace, toDepth) : inSpace);
  x = builder.transpose(x, spreads ? inverted(toDepth) : toDepth);
  return fromChannelsFirst(builder, builder.reshape(x, to), layout);
}

ValueId castTo(Builder& builder, ValueId x, DType dtype) {
  return builder.type(x).dtype == dtype ? x : builder.add("cast", {x}, {{"to", dtype}});
}

ValueId dequantizeInSteps(Builder& builder, const Node& node, const Op& op) {
  const DType dtype = op.results[0].dtype;
  ValueId x = node.operands[kData];
  if (op.has(kZeroPoint)) {
    x = builder.add("sub", {castTo(builder, x, DType::I64),
                            castTo(builder, node.operands[kZeroPoint], DType::I64)});
  }
  return builder.add("mul",
                     {castTo(builder, x, dtype), castTo(builder, node.operands[kScale], dtype)});
}

ValueId quantizeInSteps(Builder& builder, const Node& node, const Op& op) {
  const DType dtype = op.results[0].dtype;
  ValueId x = castTo(builder, node.operands[kData], op.type(kScale).dtype);
  x = builder.add("div", {x, node.operands[kScale]});
  x = castTo(builder, builder.add("round", {x}), DType::F64);
  if (op.has(kZeroPoint))
    x = builder.add("add", {x, castTo(builder, node.operands[kZeroPoint], DType::F64)});
  const double end = std::ldexp(1, bitWidth(dtype) - (isUnsigned(dtype) ? 0 : 1));
  x = builder.add("clip", {x, scalarLike(builder, x, isUnsigned(dtype) ? 0 : -end),
                           scalarLike(builder, x, std::floor(std::nextafter(end, 0)))});
  return castTo(builder, x, dtype);
}

/// DequantizeLinear takes i32 only without an offset, and no other codes of that width or more.
bool hasWideCodes(const Op& op) {
  const DType codes = op.is("quantize") ? op.results[0].dtype : op.type(kData).dtype;
  if (!isInteger(codes) || bitWidth(codes) < 32 || op.attributes.has("block")) return false;
  if (op.is("quantize") || codes != DType::I32) return true;
  if (!op.has(kZeroPoint)) return false;
  return !op.operands[kZeroPoint].data ||
         std::ranges::any_of(op.data(kZeroPoint).values<int64_t>(),
                             [](int64_t offset) { return offset != 0; });
}

}  // namespace

Replacement spellIntegerOp(Builder& builder, const Node& node) {
  if (node.is("quantize") || node.is("dequantize")) {
    const Op op = builder.graph().op(node);
    if (!hasWideCodes(op)) return std::nullopt;
    return ValueIds{(node.is("quantize") ? quantizeInSteps : dequantizeInSteps)(builder, node, op)};
  }
  if (node.results.empty() || node.operands.empty() || node.operands[0] == ValueId::None)
    return std::nullopt;
  const ValueId x = node.operands[0];
  const DType dtype = builder.type(x).dtype;
  const DType to = builder.type(node.results.at(0)).dtype;
  if (node.is("bit_cast") && (dtype == DType::Bool || to == DType::Bool))
    return ValueIds{castTo(builder, x, to)};
  if (node.is("bit_not") && dtype == DType::Bool) return ValueIds{builder.add("not", {x})};
  if (!isInteger(dtype)) return std::nullopt;
  if (node.is("resize") && dtype == DType::U32 && !node.attributes.has("mode")) {
    // Nearest neighbours are only copied, so their sign does not matter.
    Node copy{node.def, node.operands, node.attributes, node.origin};
    copy.operands[0] = castTo(builder, x, DType::I32);
    return ValueIds{castTo(builder, builder.insert(std::move(copy))[0], dtype)};
  }
  if (node.is("prelu")) return ValueIds{selectNegatives(builder, x, node.operands[1])};
  if (node.is("relu") && dtype != DType::I8 && dtype != DType::I32)
    return ValueIds{builder.add("max", {x, scalarLike(builder, x, 0)})};
  if (node.is("floor") || node.is("ceil") || node.is("round")) return ValueIds{x};
  if ((node.is("depth_to_space") || node.is("space_to_depth")) && bitWidth(dtype) > 8)
    return ValueIds{moveBlocksByTranspose(builder, builder.graph().op(node), x)};
  return std::nullopt;
}

}  // namespace reaxis::onnx
