// The sliding window that convolutions and pools share. Everything here is channels first.
#pragma once

#include "core/ops/support.h"

namespace reaxis {

/// One spatial axis of a window.
struct WindowAxis {
  Dim input, kernel;
  int64_t stride, dilation;
  Dim padLow, padHigh;
  Dim output;

  /// How many inputs one window stretches over.
  Dim span() const { return (kernel - 1) * dilation + 1; }
};

/// strides, dilations, pads (all low ones, then all high ones) and padding (explicit, same_upper
/// or same_lower: which end gets the odd unit). They list spatial axes only, in any layout.
std::vector<AttributeDef> windowAttributes();

/// A canonicalize hook: drops the lists that say nothing.
void dropDefaultWindowAttributes(Op& op);

/// An attribute with `count` entries, each `fallback` if it is absent.
Ints spatialList(const Op& op, std::string_view name, size_t count, int64_t fallback);

/// The spatial axes of a window of shape `kernel` over the first operand, with the padding worked
/// out. With `roundUp` a last window may hang over the end, if it starts inside the input.
std::vector<WindowAxis> windowAxes(const Op& op, const Dims& kernel, bool roundUp = false);

/// How far the last window reaches past the end of the input. It may be more than needed.
Dim reachPastEnd(const WindowAxis& axis);

/// For each kernel position and then each output position, the flat input position or -1 for
/// padding.
Ints windowPositions(const std::vector<WindowAxis>& axes);

/// Every axis is pinned; the first operand and the results share their labels.
AxisRule pinnedRule(const Op& op);

/// Roughly how many windows the evaluation of a spatial op with static shapes visits.
double windowCount(const Op& op);

}  // namespace reaxis
