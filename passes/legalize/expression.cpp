#include "passes/legalize/expression.h"

#include <cmath>

#include "core/ops/slice.h"

namespace reaxis {

Expression Expression::matrixTransposed() const {
  Dims matrices = shape();
  if (matrices.size() == 1) matrices.insert(matrices.begin(), 1);
  Ints perm = countUp(0, std::ssize(matrices));
  std::swap(perm[perm.size() - 2], perm.back());
  return reorders(matrices, perm) ? transposed(perm) : reshaped(permuted(matrices, perm));
}

Expression Expression::cast(DType dtype) const {
  if (type().dtype == dtype) return *this;
  if (const Tensor* data = builder_->graph().constant(id_)) return constant(data->cast(dtype));
  return apply("cast", {}, {{"to", dtype}});
}

Expression Expression::saturated(DType dtype) const {
  const double count = std::ldexp(1.0, bitWidth(dtype));
  const double lowest = isUnsigned(dtype) ? 0 : -count / 2;
  // A double cannot hold the largest integer of 64 bits.
  const double highest = std::floor(std::nextafter(lowest + count, 0));
  return apply("clip", {number(lowest), number(highest)}).cast(dtype);
}

Expression Expression::unsqueezed(int axis) const {
  Dims longer = shape();
  longer.insert(longer.begin() + axis, 1);
  return reshaped(longer);
}

Expression Expression::sliced(int axis, const Dim& first, const Dim& count, int64_t step) const {
  if (first == 0 && count == shape()[axis] && step == 1) return *this;
  Dims start(rank(), 0);
  Dims stop(rank(), kSliceToEnd);
  Dims steps(rank(), 1);
  start[axis] = first;
  stop[axis] = max(first + (count - 1) * step + 1, 0);
  steps[axis] = step;
  Dims known = shape();
  known[axis] = count;
  return apply("slice", {}, {{"start", start}, {"stop", stop}, {"step", steps}}).reshaped(known);
}

Expression Expression::padded(const Dims& low, const Dims& high, double value) const {
  if (low == Dims(rank()) && high == low) return *this;
  return padded(low, high, number(value));
}

Expression Expression::padded(const Dims& low, const Dims& high, Expression value) const {
  if (low == Dims(rank()) && high == low) return *this;
  return apply("pad", {ValueId::None, value}, {{"low", low}, {"high", high}});
}

Expression Expression::gathered(int axis, const Ints& indices) const {
  return apply("gather", {constant(Tensor::list(indices))}, {{"axis", axis}});
}

// No sum may read an entry with a weight of 0, which would turn an infinity there into a NaN. So a
// short list is filled up by sharing the weight of its last tap.
Expression Expression::mixed(int axis, std::vector<std::vector<Tap>> taps) const {
  size_t longest = 1;
  for (const std::vector<Tap>& list : taps) longest = std::max(longest, list.size());
  Ints indices;
  Floats weights;
  for (std::vector<Tap>& list : taps) {
    if (list.empty()) list.emplace_back();
    list.back().weight /= static_cast<double>(longest - list.size() + 1);
    list.resize(longest, Tap(list.back()));
    for (const Tap& tap : list) {
      indices.push_back(tap.index);
      weights.push_back(tap.weight);
    }
  }
  Ints table = {std::ssize(taps), static_cast<int64_t>(longest)};
  const Expression picked =
      apply("gather", {constant(Tensor::of(DType::I64, table, indices))}, {{"axis", axis}});
  table.resize(picked.rank() - axis, 1);
  return (picked * constant(Tensor::of(type().dtype, table, weights)))
      .apply("reduce", {}, {{"kind", "sum"}, {"axes", Ints{axis + 1}}});
}

Expression Expression::positions(int axis, const Dim& extent) const {
  Dims along(rank(), 1);
  along[axis] = extent;
  const auto index = [&](const Dim& value) { return with(builder_->list({value})).reshaped({}); };
  return index(0).apply("range", {index(extent), index(1)}).cast(DType::I32).reshaped(along);
}

}  // namespace reaxis
