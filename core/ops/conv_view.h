// A convolution with a constant kernel, for code that makes others like it in any layout.
#pragma once

#include <optional>
#include <vector>

#include "core/layout/named_layout.h"
#include "core/ops/window.h"
#include "reaxis/builder.h"

namespace reaxis {

struct ConvView {
  /// Nothing for any other op, for blocked layouts, and for padding that depends on a symbol.
  static std::optional<ConvView> of(const Op& op);

  Attributes attributes;
  NamedLayout layout, kernelLayout;
  /// Where the data and the result have their channels.
  int channelAxis;
  int64_t groups;
  /// With its axes in the order OIHW.
  Tensor kernel;
  /// Its pads are static.
  std::vector<WindowAxis> window;

  /// Whether each pixel of the result is a product of the same pixel of the data with one matrix.
  bool isPointwise() const;
  /// The same with only these taps along a spatial axis. Its pads may be negative.
  ConvView withTaps(int axis, int64_t first, int64_t count, int64_t step) const;
  bool hasNegativePads() const;
  /// `bias` may be ValueId::None.
  ValueId build(Builder& builder, ValueId x, ValueId bias) const;
};

/// ValueId::None if the convolution or product with these operands has none.
ValueId biasAmong(const ValueIds& operands);

}  // namespace reaxis
