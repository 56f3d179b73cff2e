#include "reaxis/form.h"

#include "core/layout/layout.h"

namespace reaxis {
namespace {

ValueId inLayout(Builder& builder, ValueId value, const Layout& layout, const Dims& shape) {
  if (!layout.isRowMajor()) {
    const Reordering steps = layout.reordering();
    value = builder.transpose(builder.reshape(value, steps.shape), steps.perm);
  }
  return builder.reshape(value, shape);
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
  return inLayout(builder, value, Layout::ofParts(builder.type(value).shape, order), shape);
}

ValueId fromOrder(Builder& builder, ValueId held, const AxisParts& order, const Dims& shape) {
  return inLayout(builder, held, Layout::ofParts(shape, order).inverse(), shape);
}

}  // namespace reaxis
