// Steps that come up wherever indices and extents are computed at run time.
#pragma once

#include <string>
#include <vector>

#include "passes/legalize/expression.h"

namespace reaxis {

inline Expression lesserOf(Expression a, Expression b) { return a.apply("min", {b}); }
inline Expression greaterOf(Expression a, Expression b) { return a.apply("max", {b}); }
inline Expression greaterOf(Expression a, double b) { return greaterOf(a, a.number(b)); }
inline Expression both(Expression a, Expression b) { return a.apply("and", {b}); }

inline Expression spreadTo(Expression x, const Dims& shape) {
  return x.shape() == shape ? x : x.apply("expand", {}, {{"shape", shape}}).reshaped(shape);
}

inline Expression reducedAlong(Expression x, const std::string& kind, int axis) {
  return x.apply("reduce", {}, {{"kind", kind}, {"axes", Ints{axis}}});
}

inline Expression concatenated(const std::vector<Expression>& parts, int axis) {
  if (parts.size() == 1) return parts[0];
  return parts[0].apply("concat", {parts.begin() + 1, parts.end()}, {{"axis", axis}});
}

/// The list 0, 1, ..., count - 1 in the type of `like`.
inline Expression countingTo(Expression like, const Dim& count) {
  return like.constant(Tensor::list({0})).positions(0, count).cast(like.type().dtype);
}

/// The entries at indices that are never negative. Their type says so, which spares a writer the
/// arithmetic that counts from the end.
inline Expression entriesAt(Expression x, Expression indices, int axis = 0) {
  return x.apply("gather", {indices.cast(DType::U32)}, {{"axis", axis}});
}

/// A Dim for a number that only the data gives, or for 0 if that is negative.
inline Dim namedExtent(Expression number) {
  const Expression end = number.reshaped({}).cast(DType::I32);
  const Expression first = end.number(0);
  return first.apply("range", {end, end.number(1)}).shape()[0];
}

/// The next f32 above, for a `direction` of 1, or below for -1. Near 0 it skips the subnormals.
inline Expression nextFloat(Expression x, double direction) {
  // A little more than half a unit in the last place rounds to a whole one.
  constexpr double kStep = 0x1p-24 * (1 + 0x1p-23);
  return x + greaterOf(x.apply("abs") * kStep, 0x1p-126) * direction;
}

}  // namespace reaxis
