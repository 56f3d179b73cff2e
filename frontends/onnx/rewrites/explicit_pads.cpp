#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/ops/window.h"
#include "frontends/onnx/rewrites/rewrites.h"

namespace reaxis::onnx {
namespace {

/// The scalar that the op takes its padding to hold.
ValueId paddingOf(Builder& builder, const Node& node, const Op& op) {
  const DType dtype = op.type(kData).dtype;
  if (op.is("max_pool")) {
    const double lowestInteger = isUnsigned(dtype) ? 0 : -std::ldexp(1, bitWidth(dtype) - 1);
    return builder.constant(Tensor::scalar(
        dtype, isFloat(dtype) ? -std::numeric_limits<double>::infinity() : lowestInteger));
  }
  const bool holdsCodes = op.is("conv_integer") || op.def->name.starts_with("qlinear_");
  return holdsCodes && op.has(kZeroPoint) ? builder.reshape(node.operands[kZeroPoint], {})
                                          : ValueId::None;
}

/// `unpadded` on an operand that a pad op has widened by `low` and `high`, listed channels first.
ValueIds afterPadOp(Builder& builder, const Node& unpadded, const Op& op, const Dims& low,
                    const Dims& high) {
  const bool skipsPadding =
      op.def->findAttribute("count_pads") != nullptr && !op.flag("count_pads");
  check(op.results.size() == 1 && (!skipsPadding || op.is("average_pool")),
        "ONNX Runtime has no automatic padding with these strides and dilations");
  const NamedLayout layout = layoutOf(op, *op.def->findAttribute("layout"));
  const auto placed = [&](Dims channelsFirst, int64_t ofBlocks) {
    channelsFirst = permuted(channelsFirst, layout.sourceAxes());
    std::fill(channelsFirst.begin() + std::ssize(low), channelsFirst.end(), ofBlocks);
    return channelsFirst;
  };
  const auto windowsOver = [&](ValueId x) {
    Node copy = unpadded;
    copy.operands[kData] = builder.add("pad", {x, ValueId::None, paddingOf(builder, unpadded, op)},
                                       {{"low", placed(low, 0)}, {"high", placed(high, 0)}});
    return builder.insert(std::move(copy))[0];
  };
  const ValueId result = windowsOver(unpadded.operands[kData]);
  if (!skipsPadding) return {result};
  // The same pool over ones tells how much of each window is input.
  Dims plane = layout.undo(op.shape(kData));
  plane[0] = plane[1] = 1;
  const ValueId one = builder.constant(Tensor::scalar(op.type(kData).dtype, 1));
  const ValueId ones = builder.add("expand", {one}, {{"shape", placed(plane, 1)}});
  return {builder.add("div", {result, windowsOver(ones)})};
}

}  // namespace

Replacement padExplicitly(Builder& builder, const Node& node) {
  if (!isSpatial(*node.def) || !node.attributes.has("padding") || node.is("conv_transpose") ||
      node.is("max_unpool") || node.is("grid_sample"))
    return std::nullopt;
  const Op op = builder.graph().op(node);
  const std::vector<WindowAxis> axes = slidingAxes(op);
  const bool suitsAutoPad = std::ranges::all_of(axes, [](const WindowAxis& axis) {
    return axis.dilation == 1 && provedAtMost(mostLeftOver(axis), 0);
  });
  if (suitsAutoPad && !node.is("deform_conv")) return std::nullopt;

  Dims low = {0, 0};
  Dims high = {0, 0};
  bool fitsAttribute = true;
  for (const WindowAxis& axis : axes) {
    low.push_back(axis.kernel == 1 ? 0 : axis.padLow);
    high.push_back(axis.kernel == 1 ? 0 : axis.padHigh);
    // ONNX Runtime wants a pool's pads to be narrower than its window before dilation.
    fitsAttribute = fitsAttribute && allStatic({low.back(), high.back()}) &&
                    (!op.attributes.has("window") ||
                     provedAtMost(max(low.back(), high.back()) + 1, axis.kernel));
  }
  Node unpadded{node.def, node.operands, node.attributes, node.origin};
  for (const char* name : {"padding", "pads", "round_up"}) unpadded.attributes.erase(name);
  if (!fitsAttribute) return afterPadOp(builder, unpadded, op, low, high);
  Dims pads(low.begin() + 2, low.end());
  pads.insert(pads.end(), high.begin() + 2, high.end());
  unpadded.attributes.set("pads", pads);
  return builder.insert(std::move(unpadded));
}

}  // namespace reaxis::onnx
