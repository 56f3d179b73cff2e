#include "core/layout/named_layout.h"

#include <bit>
#include <cctype>
#include <charconv>

#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

std::string_view spatialLetters(int spatialRank) {
  check(spatialRank >= 1 && spatialRank <= 3, "expected 1 to 3 spatial axes, found {}",
        spatialRank);
  return std::string_view("DHW").substr(3 - spatialRank);
}

[[noreturn]] void refuseLayoutName(std::string_view name, std::string_view leadingAxes) {
  fail("expected a layout such as {0}{1}HW, {0}HW{1} or {0}{1}HW8{2}, found '{3}'", leadingAxes[0],
       leadingAxes[1], static_cast<char>(std::tolower(leadingAxes[1])), name);
}

}  // namespace

NamedLayout::NamedLayout(std::string_view name, std::string_view leadingAxes) {
  const auto require = [&](bool holds) {
    if (!holds) refuseLayoutName(name, leadingAxes);
  };
  const auto axes =
      std::ranges::find_if(name, [](char c) { return c >= '0' && c <= '9'; }) - name.begin();
  require(axes >= 3 && axes <= std::ssize(order_));
  axisCount_ = static_cast<uint8_t>(axes);
  letters_ = {leadingAxes[0], leadingAxes[1]};
  std::ranges::copy(spatialLetters(spatialRank()), letters_.begin() + 2);
  const auto axisOf = [&](char letter) {
    const int upper = letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
    uint8_t axis = 0;
    while (axis < axisCount_ && letters_[axis] != upper) ++axis;
    require(axis < axisCount_);
    return axis;
  };
  unsigned seen = 0;
  for (size_t i = 0; i < axisCount_; ++i) {
    order_[i] = axisOf(name[i]);
    seen |= 1U << order_[i];
  }
  require(std::popcount(seen) == axisCount_);

  const char* end = name.data() + name.size();
  for (const char* next = name.data() + axisCount_; next != end;) {
    int size = 0;
    next = std::from_chars(next, end, size).ptr;
    require(size > 1 && next != end);
    const int axis = axisOf(*next++);
    require(axis < 2 && blockSize(axis) == 1);
    blocks_[blockCount_++] = {axis, size};
  }
}

NamedLayout NamedLayout::channelsFirst(std::string_view leadingAxes, int spatialRank) {
  return {std::string(leadingAxes).append(spatialLetters(spatialRank)), leadingAxes};
}

NamedLayout NamedLayout::withSpatialRank(int spatialRank) const {
  if (spatialRank == this->spatialRank()) return *this;
  std::string text = name();
  const std::string_view own = spatialLetters(this->spatialRank());
  const size_t start = text.find(own);
  check(start != std::string::npos, "layout {} has no form with {} spatial axes", text,
        spatialRank);
  return {text.replace(start, own.size(), spatialLetters(spatialRank)), leadingAxes()};
}

std::string NamedLayout::name() const {
  std::string text;
  for (int64_t axis : order()) text += letters_[axis];
  for (const Block& block : blocks()) {
    text += std::to_string(block.size) + static_cast<char>(std::tolower(letters_[block.axis]));
  }
  return text;
}

bool NamedLayout::isChannelsFirst() const {
  return !isBlocked() && std::is_sorted(order().begin(), order().end());
}

Ints NamedLayout::sourceAxes() const {
  Ints axes(order().begin(), order().end());
  for (const Block& block : blocks()) axes.push_back(block.axis);
  return axes;
}

int64_t NamedLayout::blockSize(int64_t axis) const {
  for (const Block& block : blocks()) {
    if (block.axis == axis) return block.size;
  }
  return 1;
}

bool NamedLayout::fits(const Dims& channelsFirst) const {
  return channelsFirst.size() == order().size() &&
         std::ranges::all_of(blocks(), [&](const Block& block) {
           return exactDiv(channelsFirst[block.axis], block.size).has_value();
         });
}

Dims NamedLayout::apply(const Dims& channelsFirst) const {
  if (!fits(channelsFirst)) fail("layout {} does not fit shape {}", name(), channelsFirst);
  Dims shape;
  shape.reserve(rank());
  for (int64_t axis : order())
    shape.push_back(isBlocked() ? floorDiv(channelsFirst[axis], blockSize(axis))
                                : channelsFirst[axis]);
  for (const Block& block : blocks()) shape.emplace_back(block.size);
  return shape;
}

Layout NamedLayout::layout(const Dims& channelsFirst) const {
  const Dims shape = apply(channelsFirst);
  std::vector<AxisPart> parts;
  parts.reserve(rank());
  for (int64_t axis : order())
    parts.push_back({static_cast<int>(axis), shape[parts.size()], blockSize(axis)});
  for (const Block& block : blocks()) parts.push_back({block.axis, block.size, 1});
  return Layout::ofParts(channelsFirst, parts);
}

Dims NamedLayout::undo(const Dims& shape) const {
  if (std::ssize(shape) != rank())
    fail("expected rank {} for layout {}, found shape {}", rank(), name(), shape);
  Dims result(order().size());
  for (size_t i = 0; i < order().size(); ++i) result[order()[i]] = shape[i];
  for (size_t i = 0; i < blocks().size(); ++i) {
    if (shape[order().size() + i] != blocks()[i].size)
      fail("expected the blocks of layout {}, found shape {}", name(), shape);
    result[blocks()[i].axis] = result[blocks()[i].axis] * blocks()[i].size;
  }
  return result;
}

Tensor NamedLayout::apply(const Tensor& channelsFirst) const {
  const Dims shape = toDims(channelsFirst.shape());
  if (channelsFirst.size() == 0) return channelsFirst.reshaped(toInts(apply(shape)));
  return reordered(channelsFirst, layout(shape), apply(shape));
}

Tensor NamedLayout::undo(const Tensor& tensor) const {
  const Dims shape = undo(toDims(tensor.shape()));
  if (tensor.size() == 0) return tensor.reshaped(toInts(shape));
  return reordered(tensor, layout(shape).inverse(), shape);
}

std::optional<std::pair<Layout, Type>> relayout(const Type& type, const NamedLayout& from,
                                                const NamedLayout& to) {
  const Dims channelsFirst = from.undo(type.shape);
  if (!to.fits(channelsFirst)) return std::nullopt;
  std::optional<Layout> layout;
  if (hasLayouts(channelsFirst)) {
    layout = to.layout(channelsFirst);
    if (!from.isChannelsFirst()) layout = from.layout(channelsFirst).inverse().then(*layout);
  }
  if (contains(channelsFirst, 0)) layout = Layout();
  if (!layout) return std::nullopt;
  Type result{type.dtype, to.apply(channelsFirst)};
  if (!type.axisNames.empty()) {
    const Ints sources = from.sourceAxes();
    for (int64_t axis : to.sourceAxes())
      result.axisNames.push_back(
          type.axisNames[std::ranges::find(sources, axis) - sources.begin()]);
  }
  return std::pair(std::move(*layout), std::move(result));
}

Tensor reordered(const Tensor& tensor, const Layout& layout, const Dims& shape) {
  if (layout.isRowMajor()) return tensor.reshaped(toInts(shape));
  const Reordering steps = layout.reordering();
  return tensor.reshaped(toInts(steps.shape)).transposed(steps.perm).reshaped(toInts(shape));
}

}  // namespace reaxis
