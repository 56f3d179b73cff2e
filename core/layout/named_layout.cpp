#include "core/layout/named_layout.h"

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

}  // namespace

NamedLayout::NamedLayout(std::string_view name, std::string_view leadingAxes)
    : leadingAxes_(leadingAxes) {
  const auto require = [&](bool holds) {
    if (holds) return;
    fail("expected a layout such as {0}{1}HW, {0}HW{1} or {0}{1}HW8{2}, found '{3}'",
         leadingAxes[0], leadingAxes[1], static_cast<char>(std::tolower(leadingAxes[1])), name);
  };
  order_.resize(std::ranges::find_if(name, [](char c) { return c >= '0' && c <= '9'; }) -
                name.begin());
  require(spatialRank() >= 1 && spatialRank() <= 3);
  const auto axisOf = [&, all = letters()](unsigned char letter) {
    const auto axis = std::ranges::find(all, static_cast<char>(std::toupper(letter)));
    require(axis != all.end());
    return static_cast<int>(axis - all.begin());
  };
  for (size_t i = 0; i < order_.size(); ++i) order_[i] = axisOf(name[i]);
  require(isPermutation(order_));

  const char* end = name.data() + name.size();
  for (const char* next = name.data() + order_.size(); next != end;) {
    int size = 0;
    next = std::from_chars(next, end, size).ptr;
    require(size > 1 && next != end);
    const int axis = axisOf(*next++);
    require(axis < 2 && blockSize(axis) == 1);
    blocks_.push_back({axis, size});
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
  return {text.replace(start, own.size(), spatialLetters(spatialRank)), leadingAxes_};
}

std::string NamedLayout::letters() const {
  return std::string(leadingAxes_).append(spatialLetters(spatialRank()));
}

std::string NamedLayout::name() const {
  const std::string all = letters();
  std::string text;
  for (int64_t axis : order_) text += all[axis];
  for (const Block& block : blocks_) {
    text += std::to_string(block.size) + static_cast<char>(std::tolower(all[block.axis]));
  }
  return text;
}

bool NamedLayout::isChannelsFirst() const { return !isBlocked() && std::ranges::is_sorted(order_); }

Ints NamedLayout::sourceAxes() const {
  Ints axes = order_;
  for (const Block& block : blocks_) axes.push_back(block.axis);
  return axes;
}

int64_t NamedLayout::blockSize(int64_t axis) const {
  const auto block = std::ranges::find(blocks_, axis, &Block::axis);
  return block == blocks_.end() ? 1 : block->size;
}

bool NamedLayout::fits(const Dims& channelsFirst) const {
  return channelsFirst.size() == order_.size() &&
         std::ranges::all_of(blocks_, [&](const Block& block) {
           return exactDiv(channelsFirst[block.axis], block.size).has_value();
         });
}

Dims NamedLayout::apply(const Dims& channelsFirst) const {
  if (!fits(channelsFirst)) fail("layout {} does not fit shape {}", name(), channelsFirst);
  Dims shape;
  shape.reserve(rank());
  for (int64_t axis : order_) shape.push_back(floorDiv(channelsFirst[axis], blockSize(axis)));
  for (const Block& block : blocks_) shape.emplace_back(block.size);
  return shape;
}

Layout NamedLayout::layout(const Dims& channelsFirst) const {
  const Dims shape = apply(channelsFirst);
  std::vector<AxisPart> parts;
  for (int64_t axis : order_)
    parts.push_back({static_cast<int>(axis), shape[parts.size()], blockSize(axis)});
  for (const Block& block : blocks_) parts.push_back({block.axis, block.size, 1});
  return Layout::ofParts(channelsFirst, parts);
}

Dims NamedLayout::undo(const Dims& shape) const {
  if (std::ssize(shape) != rank())
    fail("expected rank {} for layout {}, found shape {}", rank(), name(), shape);
  Dims result(order_.size());
  for (size_t i = 0; i < order_.size(); ++i) result[order_[i]] = shape[i];
  for (size_t i = 0; i < blocks_.size(); ++i) {
    if (shape[order_.size() + i] != blocks_[i].size)
      fail("expected the blocks of layout {}, found shape {}", name(), shape);
    result[blocks_[i].axis] = result[blocks_[i].axis] * blocks_[i].size;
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
  if (hasLayouts(channelsFirst))
    layout = from.layout(channelsFirst).inverse().then(to.layout(channelsFirst));
  if (contains(channelsFirst, 0)) layout = Layout();
  if (!layout) return std::nullopt;
  Type result{type.dtype, to.apply(channelsFirst)};
  if (!type.axisNames.empty()) {
    const Ints sources = from.sourceAxes();
    for (int64_t axis : to.sourceAxes())
      result.axisNames.push_back(
          type.axisNames[std::ranges::find(sources, axis) - sources.begin()]);
  }
  return std::pair(*layout, result);
}

Tensor reordered(const Tensor& tensor, const Layout& layout, const Dims& shape) {
  if (layout.isRowMajor()) return tensor.reshaped(toInts(shape));
  const Reordering steps = layout.reordering();
  return tensor.reshaped(toInts(steps.shape)).transposed(steps.perm).reshaped(toInts(shape));
}

}  // namespace reaxis
