// What convolutions and pools have in common: the number of their axes, and their padding.
#include "passes/legalize/windows.h"

#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ops/pool.h"
#include "core/tensor/minifloat.h"
#include "passes/legalize/value_bounds.h"

namespace reaxis::legalization {
namespace {

/// The attributes with an axis of extent 1 before the spatial axes.
Attributes withUnitWindowAxis(const Op& op) {
  Attributes attributes = op.attributes;
  attributes.erase("layout");
  attributes.erase("kernel_layout");
  for (const auto& [name, neutral] :
       {std::pair{"window", 1}, {"strides", 1}, {"dilations", 1}, {"output_padding", 0}}) {
    if (attributes.has(name)) attributes.set(name, Ints{neutral, op.ints(name)[0]});
  }
  if (attributes.has("pads"))
    attributes.set("pads", Ints{0, op.ints("pads")[0], 0, op.ints("pads")[1]});
  return attributes;
}

Replacement liftToTwoAxes(const Original& op) {
  if (op.rank(0) != 3 || op.results.size() > 1) return std::nullopt;
  ValueIds others(op.node.operands.begin() + 1, op.node.operands.end());
  if (op.has(kKernel)) others[0] = op.operand(kKernel).unsqueezed(2);
  return op.x()
      .unsqueezed(2)
      .apply(op.def->name, others, withUnitWindowAxis(op))
      .reshaped(op.result().shape);
}

Window windowOf(const Op& op) {
  const Op plain = asChannelsFirst(op);
  if (!op.has(kKernel)) return poolWindowAxes(plain);
  return windowAxes(plain, {plain.shape(kKernel).begin() + 2, plain.shape(kKernel).end()});
}

Replacement padBeforehand(const Original& op, double value) {
  Attributes unpadded = op.attributes;
  for (const char* name : {"padding", "pads", "round_up"}) unpadded.erase(name);
  if (op.results.size() > 1 || unpadded == op.attributes) return std::nullopt;
  const Ints places = layoutOf(op, *op.def->findAttribute("layout")).sourceAxes();
  return op.again(paddedFor(windowOf(op), op.x(), value, places), unpadded)
      .reshaped(op.result().shape);
}

Replacement padWithZeros(const Original& op) { return padBeforehand(op, 0); }

/// Zeros are cheaper to pad with than the lowest value, and do as well after a ReLU.
Replacement padMaxPoolWithZeros(const Original& op) {
  return isNeverNegative(op.builder.graph(), op.x()) ? padBeforehand(op, 0) : std::nullopt;
}

Replacement padMaxPoolWithLowest(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (isFloat(dtype)) return padBeforehand(op, -largestFinite(dtype));
  return padBeforehand(op, isUnsigned(dtype) ? 0 : -std::ldexp(1, bitWidth(dtype) - 1));
}

}  // namespace

Expression paddedFor(const Window& window, Expression x, double value, Ints places) {
  if (places.empty()) places = countUp(0, x.rank());
  Dims low(x.rank());
  Dims high(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (places[axis] < 2) continue;
    low[axis] = window[places[axis] - 2].padLow;
    high[axis] = reachPastEnd(window[places[axis] - 2]);
  }
  return x.padded(low, high, value);
}

Decompositions windowDecompositions() {
  return {
      {"window-with-two-axes",
       {"conv", "conv_transpose", "max_pool", "average_pool"},
       {"rank"},
       liftToTwoAxes},
      {"conv-after-pad", {"conv"}, {"padding"}, padWithZeros, Stage::AfterLayout, true},
      {"max-pool-after-zeros",
       {"max_pool"},
       {"padding"},
       padMaxPoolWithZeros,
       Stage::BeforeLayout,
       true},
      {"max-pool-after-pad",
       {"max_pool"},
       {"padding"},
       padMaxPoolWithLowest,
       Stage::AfterLayout,
       true},
  };
}

}  // namespace reaxis::legalization
