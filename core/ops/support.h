// What op definitions have in common.
#pragma once

#include <vector>

#include "core/ir/op_traits.h"
#include "core/ops/families.h"
#include "core/ops/operands.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/tensor/strided.h"

namespace reaxis {

using Types = std::vector<Type>;
using Tensors = std::vector<Tensor>;
using Kind = AttributeKind;

/// Throws Error, naming the operand, unless it is absent or has that rank.
void checkRank(const Op& op, int operand, int rank);
/// The same for a type of element; an unknown one passes.
void checkDType(const Op& op, int operand, DType dtype);
/// The same for having exactly one element.
void checkSingle(const Op& op, int operand);
/// The element type that the operands from `first` up to `end` must share.
DType commonDType(const Op& op, int first, int end);
/// The better known of two extents that must be equal at run time.
Dim sameExtent(const Dim& a, const Dim& b, std::string_view what);

Dims broadcastShapes(const Dims& a, const Dims& b);
/// Throws Error unless the operand is absent or broadcasts to `shape` without enlarging it.
void checkBroadcastsTo(const Op& op, int operand, const Dims& shape);
/// Every operand is broadcast against the results, whose axes are all carried.
AxisRule elementwiseRule(const Op& op);
/// The infer hook of an op whose result has the type of its first operand.
Types sameTypeAsOperand(const Op& op);

/// During evaluation.
Ints resultShape(const Op& op, int result = 0);

template <class T>
std::vector<T> broadcastValues(const Tensor& tensor, const Ints& shape) {
  return broadcastTo(tensor, shape).values<T>();
}

/// Calls `kernel` with a zero of the type to compute in: int64_t, double for f64, or else float.
template <class Kernel>
auto computeAs(DType dtype, Kernel&& kernel) {
  if (!isFloat(dtype)) return kernel(int64_t{});
  return dtype == DType::F64 ? kernel(double{}) : kernel(float{});
}

/// Element counts before, along and after one axis.
struct AxisSplit {
  int64_t outer, extent, inner;
};
AxisSplit splitAt(const Ints& shape, int axis);

/// The largest number that divides all of them, or 1 if any is symbolic.
int64_t commonGrain(const Dims& counts);

}  // namespace reaxis
