// A form is another way to compute an op, such as a dense layer as a convolution. An op lists its
// forms in OpDef::forms, and convert-layout takes one where the target's prices say that the whole
// graph gets faster.
//
// A form builds a small graph that equals the op. The transposes and reshapes at its two ends cost
// nothing: they only say in which layouts it takes its operands and gives its results.
#pragma once

#include <vector>

#include "reaxis/builder.h"

namespace reaxis {

/// A part of one axis: index `stride * i` for each i below `extent`.
struct AxisPart {
  int axis;
  Dim extent;
  Dim stride;
};

/// An order of a value's elements in memory, from the outermost part in, without axes of extent 1.
/// [8, 6] with its columns in two blocks that come first is {1, 2, 3}, {0, 8, 1}, {1, 3, 1}.
using AxisParts = std::vector<AxisPart>;

struct FormRequest {
  Builder& builder;
  const Op& op;
  const ValueIds& operands;
  /// A neighbour would like this port in this order. Ports are numbered through the operands, then
  /// the results. A form may come as near to it as it can, and the solver sees what it gives.
  int port;
  AxisParts order;

  /// Each form is asked once for the first operand in the order that it has. One that changes no
  /// layout should answer only then.
  bool isAsItStands() const;
};

/// The order that a value of this shape has.
AxisParts wholeAxes(const Dims& shape);
/// The number of elements that the parts span.
Dim extentOf(const AxisParts& parts);

/// The elements of `value` in that order, with the given shape. A constant stays one.
ValueId inOrder(Builder& builder, ValueId value, const AxisParts& order, const Dims& shape);
/// The reverse: `held` has the elements of a value of that `shape` in that order.
ValueId fromOrder(Builder& builder, ValueId held, const AxisParts& order, const Dims& shape);

}  // namespace reaxis
