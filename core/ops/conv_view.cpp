#include "core/ops/conv_view.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/tensor/picking.h"

namespace reaxis {

std::optional<ConvView> ConvView::of(const Op& op) {
  if (!op.is("conv") || !op.operands[kKernel].data || op.data(kKernel).size() == 0)
    return std::nullopt;
  const NamedLayout layout = layoutOf(op, *op.def->findAttribute("layout"));
  const NamedLayout kernelLayout = layoutOf(op, *op.def->findAttribute("kernel_layout"));
  if (layout.isBlocked() || kernelLayout.isBlocked()) return std::nullopt;
  const Op first = asChannelsFirst(op);
  const Dims& kernel = first.shape(kKernel);
  // Dynamic channels equal those of the kernel only at run time.
  if (first.shape(kData)[1] != kernel[1] * op.integer("groups")) return std::nullopt;
  std::vector<WindowAxis> window = windowAxes(first, {kernel.begin() + 2, kernel.end()});
  for (const WindowAxis& axis : window) {
    if (!allStatic({axis.padLow, axis.padHigh})) return std::nullopt;
  }
  const auto channelAxis = static_cast<int>(inverted(layout.sourceAxes())[1]);
  return ConvView{
      op.attributes,       layout,           kernelLayout, channelAxis, op.integer("groups"),
      first.data(kKernel), std::move(window)};
}

bool ConvView::isPointwise() const {
  return groups == 1 && std::ranges::all_of(window, [](const WindowAxis& axis) {
           return axis.kernel == 1 && axis.stride == 1 && axis.padLow == 0 && axis.padHigh == 0;
         });
}

ConvView ConvView::withTaps(int axis, int64_t first, int64_t count, int64_t step) const {
  Ints taps = countUp(0, count);
  for (int64_t& tap : taps) tap = first + tap * step;
  ConvView part = *this;
  WindowAxis& along = part.window[axis];
  along.padLow = along.padLow - first * along.dilation;
  along.padHigh = along.padHigh - (along.kernel - 1 - taps.back()) * along.dilation;
  along.dilation = count == 1 ? 1 : along.dilation * step;
  along.kernel = count;
  part.kernel = pickedAlong(kernel, axis + 2, taps);
  return part;
}

bool ConvView::hasNegativePads() const {
  return std::ranges::any_of(window, [](const WindowAxis& axis) {
    return std::min(axis.padLow.value(), axis.padHigh.value()) < 0;
  });
}

ValueId ConvView::build(Builder& builder, ValueId x, ValueId bias) const {
  Ints dilations;
  Dims pads;
  for (const WindowAxis& axis : window) {
    dilations.push_back(axis.dilation);
    pads.push_back(axis.padLow);
  }
  for (const WindowAxis& axis : window) pads.push_back(axis.padHigh);
  Attributes own = attributes;
  own.erase("padding");
  own.set("dilations", dilations);
  own.set("pads", pads);
  return builder.add("conv", {x, builder.constant(kernelLayout.apply(kernel)), bias}, own);
}

ValueId biasAmong(const ValueIds& operands) {
  return std::ssize(operands) > kBias ? operands[kBias] : ValueId::None;
}

}  // namespace reaxis
