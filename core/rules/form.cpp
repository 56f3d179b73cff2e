#include "reaxis/form.h"

#include <algorithm>

#include "core/layout/layout.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

ValueId inLayout(Builder& builder, ValueId value, const Layout& layout, const Dims& shape) {
  if (!layout.isRowMajor()) {
    const Reordering steps = layout.reordering();
    value = builder.transpose(builder.reshape(value, steps.shape), steps.perm);
  }
  return builder.reshape(value, shape);
}

Layout layoutOfOrder(const Dims& shape, const AxisParts& order) {
  const auto isAxis = [&](const AxisPart& part) {
    return part.axis >= 0 && part.axis < std::ssize(shape);
  };
  check(std::ranges::all_of(order, isAxis) && !provedDifferent(extentOf(order), product(shape)),
        "expected an order whose parts cover the axes of {} once; start from wholeAxes()", shape);
  return Layout::ofParts(shape, order);
}

}  // namespace

bool FormRequest::isAsItStands() const {
  return port == 0 && Layout::ofParts(op.shape(0), order).isRowMajor();
}

AxisParts wholeAxes(const Dims& shape) {
  AxisParts parts;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 1) parts.push_back({axis, shape[axis], 1});
  }
  return parts;
}

Dim extentOf(const AxisParts& parts) {
  Dim extent = 1;
  for (const AxisPart& part : parts) extent = extent * part.extent;
  return extent;
}

ValueId inOrder(Builder& builder, ValueId value, const AxisParts& order, const Dims& shape) {
  return inLayout(builder, value, layoutOfOrder(builder.type(value).shape, order), shape);
}

ValueId fromOrder(Builder& builder, ValueId held, const AxisParts& order, const Dims& shape) {
  return inLayout(builder, held, layoutOfOrder(shape, order).inverse(), shape);
}

}  // namespace reaxis
