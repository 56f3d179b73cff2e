// What convolutions and pools have in common: the number of their axes, and their padding.
#include "passes/legalize/windows.h"

#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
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

Attributes withoutPadding(Attributes attributes) {
  for (const char* name : {"padding", "pads", "round_up"}) attributes.erase(name);
  return attributes;
}

Replacement listPads(const Original& op) {
  const std::optional<Ints> pads = staticPads(windowOf(op));
  if (!op.attributes.has("padding") || !pads) return std::nullopt;
  Node listed = op.node;
  listed.attributes = withoutPadding(op.attributes);
  listed.attributes.set("pads", *pads);
  return op.builder.insert(listed);
}

/// How far the windows reach past each end. `places` has the channels-first axis of each axis.
std::pair<Dims, Dims> widthsFor(const Window& window, const Ints& places) {
  Dims low(places.size());
  Dims high(places.size());
  for (size_t axis = 0; axis < places.size(); ++axis) {
    if (places[axis] < 2) continue;
    low[axis] = window[places[axis] - 2].padLow;
    high[axis] = reachPastEnd(window[places[axis] - 2]);
  }
  return {low, high};
}

Replacement padBeforehand(const Original& op, Expression value) {
  const Attributes unpadded = withoutPadding(op.attributes);
  if (op.results.size() > 1 || unpadded == op.attributes) return std::nullopt;
  const Ints places = layoutOf(op, *op.def->findAttribute("layout")).sourceAxes();
  const auto [low, high] = widthsFor(windowOf(op), places);
  return op.again(op.x().padded(low, high, value), unpadded).reshaped(op.result().shape);
}

Replacement padBeforehand(const Original& op, double value) {
  return padBeforehand(op, op.x().number(value));
}

/// Among codes, the zero point stands for 0.
Replacement padWithZeros(const Original& op) {
  if (op.is("qlinear_average_pool") && !op.flag("count_pads")) return std::nullopt;
  const bool holdsCodes = op.is("conv_integer") || op.def->name.starts_with("qlinear_");
  if (!holdsCodes || !op.has(kZeroPoint)) return padBeforehand(op, 0);
  return padBeforehand(op, op.operand(kZeroPoint).reshaped({}));
}

/// Zeros are cheaper to pad with than the lowest value, and do as well after a ReLU.
Replacement padMaxPoolWithZeros(const Original& op) {
  return isNeverNegative(op.builder.graph(), op.x()) ? padBeforehand(op, 0) : std::nullopt;
}

Replacement padMaxPoolWithLowest(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (isFloat(dtype)) return padBeforehand(op, -largestFinite(dtype));
  const bool startsAtZero = isUnsigned(dtype) || dtype == DType::Bool;
  return padBeforehand(op, startsAtZero ? 0 : -std::ldexp(1, bitWidth(dtype) - 1));
}

}  // namespace

Window windowOf(const Op& op) {
  const Op plain = asChannelsFirst(op);
  const AttributeDef* kernel = op.def->findAttribute("kernel_layout");
  if (kernel == nullptr) return poolWindowAxes(plain);
  const Dims& shape = plain.shape(kernel->operands.at(0));
  return windowAxes(plain, {shape.begin() + 2, shape.end()});
}

std::optional<Ints> staticPads(const Window& window) {
  Dims pads;
  for (const auto side : {&WindowAxis::padLow, &WindowAxis::padHigh}) {
    for (const WindowAxis& axis : window) pads.push_back(axis.kernel == 1 ? 0 : axis.*side);
  }
  return allStatic(pads) ? std::optional(toInts(pads)) : std::nullopt;
}

Expression paddedFor(const Window& window, Expression x, double value) {
  const auto [low, high] = widthsFor(window, countUp(0, x.rank()));
  return x.padded(low, high, value);
}

Decompositions windowDecompositions() {
  const Strings padsWithZeros = {"conv",        "conv_integer", "qlinear_conv",
                                 "deform_conv", "lp_pool",      "qlinear_average_pool"};
  Strings sliding = padsWithZeros;
  sliding.insert(sliding.end(), {"max_pool", "average_pool"});
  return {
      {"window-with-two-axes",
       {"conv", "conv_transpose", "max_pool", "average_pool"},
       {"rank"},
       liftToTwoAxes},
      {"explicit-padding", sliding, {"automatic_padding"}, listPads, Stage::AfterLayout, true},
      {"conv-after-pad", padsWithZeros, {"padding"}, padWithZeros, Stage::AfterLayout, true},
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
