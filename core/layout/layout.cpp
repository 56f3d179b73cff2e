#include "core/layout/layout.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "core/shape/dim_hash.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

using Strides = boost::container::small_vector<Dim, 8>;

Strides stridesOf(const Dims& shape) {
  Strides strides(shape.size(), Dim(1));
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

/// Appends the parts of `factor`, outermost first; false if a boundary falls unevenly inside it.
bool cutFactor(Factor factor, const Dims& shape, const Strides& strides,
               std::vector<AxisPart>& parts) {
  const auto first = std::ssize(parts);
  for (int axis = static_cast<int>(shape.size()); axis-- > 0;) {
    const std::optional<Dim> stride = exactDiv(factor.stride, strides[axis]);
    if (!stride) return false;
    if (exactDiv(*stride, shape[axis])) continue;  // The factor starts further out.
    const std::optional<Dim> room = exactDiv(shape[axis], *stride);
    if (!room) return false;
    if (exactDiv(*room, factor.extent)) {
      parts.insert(parts.begin() + first, {axis, factor.extent, *stride});
      return true;
    }
    const std::optional<Dim> rest = exactDiv(factor.extent, *room);
    if (!rest) return false;
    parts.insert(parts.begin() + first, {axis, *room, *stride});
    factor = {*rest, factor.stride * *room};
  }
  return false;
}

Dims extentsOf(const std::vector<Factor>& factors) {
  Dims extents;
  extents.reserve(factors.size());
  for (const Factor& factor : factors) extents.push_back(factor.extent);
  return extents;
}

}  // namespace

Layout::Layout(std::vector<Factor> factors) : factors_(std::move(factors)) {
  auto end = factors_.begin();
  for (Factor& factor : factors_) {
    if (factor.extent == 1) continue;
    if (end != factors_.begin() && end[-1].stride == factor.extent * factor.stride) {
      end[-1] = {end[-1].extent * factor.extent, factor.stride};
    } else {
      std::swap(*end++, factor);
    }
  }
  factors_.erase(end, factors_.end());
}

Layout Layout::transposed(const Dims& shape, const Ints& perm) {
  const Strides strides = stridesOf(shape);
  std::vector<Factor> factors;
  factors.reserve(perm.size());
  for (int64_t axis : perm) factors.push_back({shape[axis], strides[axis]});
  return Layout(std::move(factors));
}

Layout Layout::ofParts(const Dims& shape, const std::vector<AxisPart>& parts) {
  const Strides strides = stridesOf(shape);
  std::vector<Factor> factors;
  factors.reserve(parts.size());
  for (const AxisPart& part : parts)
    factors.push_back({part.extent, part.stride * strides[part.axis]});
  return Layout(std::move(factors));
}

// Symbolic strides cannot be sorted, but each is the one before times its extent.
Ints Layout::logicalOrder() const {
  Ints order(factors_.size());
  Dim stride = 1;
  for (size_t position = order.size(); position-- > 0;) {
    const auto next = std::ranges::find(factors_, stride, &Factor::stride);
    ensure(next != factors_.end(), "a layout covers each index once");
    order[position] = next - factors_.begin();
    stride = stride * next->extent;
  }
  return order;
}

Layout Layout::inverse() const { return transposed(extentsOf(factors_), logicalOrder()); }

std::optional<Layout> Layout::then(const Layout& next) const {
  if (next.isRowMajor()) return *this;
  if (isRowMajor()) return next;
  const std::optional<std::vector<AxisPart>> parts = next.cut(extentsOf(factors_));
  if (!parts) return std::nullopt;
  std::vector<Factor> factors;
  factors.reserve(parts->size());
  for (const AxisPart& part : *parts)
    factors.push_back({part.extent, part.stride * factors_[part.axis].stride});
  return Layout(std::move(factors));
}

std::optional<std::vector<AxisPart>> Layout::cut(const Dims& shape) const {
  const Strides strides = stridesOf(shape);
  std::vector<AxisPart> parts;
  parts.reserve(shape.size() + factors_.size());
  for (const Factor& factor : factors_) {
    if (!cutFactor(factor, shape, strides, parts)) return std::nullopt;
  }
  return parts;
}

Reordering Layout::reordering() const {
  const Ints order = logicalOrder();
  return {permuted(extentsOf(factors_), order), inverted(order)};
}

size_t Layout::hash() const {
  size_t hash = 0;
  for (const Factor& factor : factors_) {
    hash = mixHash(mixHash(hash, hashOf(factor.extent)), hashOf(factor.stride));
  }
  return hash;
}

bool hasLayouts(const Dims& shape) {
  const auto isZero = [](const Dim& extent) { return extent.isStatic() && extent.value() == 0; };
  return std::ranges::none_of(shape, isZero) && !product(shape).isUnknown();
}

std::string toString(const Layout& layout) {
  std::vector<std::string> factors;
  for (const Factor& factor : layout.factors())
    factors.push_back(fmt::format("({},{})", factor.extent, factor.stride));
  return fmt::format("{}", fmt::join(factors, " "));
}

}  // namespace reaxis
