#include "passes/layout/padding_values.h"

#include <algorithm>

#include "core/eval/fold.h"
#include "core/ops/slice.h"
#include "core/shape/bounds.h"
#include "core/support/permutation.h"

namespace reaxis::layout {
namespace {

ValueId addOrFold(Builder& builder, std::string_view op, ValueIds operands,
                  Attributes attributes = {}) {
  const ValueId value = builder.add(op, std::move(operands), std::move(attributes));
  const Graph& graph = builder.graph();
  return foldNode(builder, graph[graph[value].producer], kMaxElements).value_or(ValueIds{value})[0];
}

ValueId gatherAlong(Builder& builder, ValueId value, int axis, const Ints& indices) {
  return addOrFold(builder, "gather", {value, builder.list(toDims(indices))}, {{"axis", axis}});
}

/// A `pad`, if all of the map's padding is at its end and holds one thing.
std::optional<ValueId> padAtEnd(Builder& builder, ValueId value, int axis, const AxisMap& map,
                                ValueId zero) {
  const int64_t extent = builder.type(value).shape[axis].value();
  const auto tailIsAll = [&](int64_t index) {
    return std::count(map.begin() + extent, map.end(), index) == std::ssize(map) - extent;
  };
  if (realPositions(map).back() != extent - 1) return std::nullopt;
  Ints high(builder.type(value).rank());
  high[axis] = std::ssize(map) - extent;
  if (tailIsAll(extent - 1))
    return addOrFold(builder, "pad", {value}, {{"high", high}, {"mode", "edge"}});
  if (!tailIsAll(kZeroPadding)) return std::nullopt;
  if (zero == ValueId::None) return addOrFold(builder, "pad", {value}, {{"high", high}});
  if (product(builder.type(zero).shape) != 1) return std::nullopt;
  return addOrFold(builder, "pad", {value, ValueId::None, builder.reshape(zero, {})},
                   {{"high", high}});
}

ValueId putZeros(Builder& builder, ValueId value, int axis, const AxisMap& map, ValueId zero) {
  const Type& type = builder.type(value);
  Ints shape(type.rank() - axis, 1);
  shape[0] = std::ssize(map);
  Ints keeps;
  for (int64_t index : map) keeps.push_back(index == kZeroPadding ? 0 : 1);
  const ValueId mask = builder.constant(Tensor::of(DType::Bool, shape, keeps));
  if (zero == ValueId::None) zero = builder.constant(Tensor::zeros(type.dtype, {}));
  return addOrFold(builder, "where", {mask, value, zero});
}

}  // namespace

ValueId addPadding(Builder& builder, ValueId value, const Padding& padding, ValueId zero) {
  std::vector<int> awaitingZeros;
  for (int axis = 0; axis < std::ssize(padding); ++axis) {
    const AxisMap& map = padding[axis];
    if (map.empty()) continue;
    const std::optional<ValueId> padded = padAtEnd(builder, value, axis, map, zero);
    value = padded ? *padded : gatherAlong(builder, value, axis, withCopies(map));
    if (!padded && contains(map, kZeroPadding)) awaitingZeros.push_back(axis);
  }
  for (int axis : awaitingZeros) value = putZeros(builder, value, axis, padding[axis], zero);
  return value;
}

ValueId cropPadding(Builder& builder, ValueId value, const Padding& padding, const Dims& shape) {
  for (int axis = 0; axis < std::ssize(padding); ++axis) {
    if (padding[axis].empty()) continue;
    const Ints positions = realPositions(padding[axis]);
    Ints stop(padding.size(), kSliceToEnd);
    stop[axis] = std::ssize(positions);
    value = positions.back() < std::ssize(positions)
                ? builder.add("slice", {value}, {{"stop", stop}})
                : gatherAlong(builder, value, axis, positions);
  }
  // A slice may spell a symbolic extent in another way.
  return builder.reshape(value, shape);
}

}  // namespace reaxis::layout
