// Layouts as people write them for spatial ops: "NHWC", "OIHW", "NCHW4c".
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/layout/layout.h"
#include "reaxis/tensor.h"

namespace reaxis {

/// An order of the axes of a channels-first tensor, with optional blocks at the end. "NCHW4c"
/// splits C into C/4, which keeps its place, and an innermost axis of 4.
class NamedLayout {
 public:
  /// `leadingAxes` names the first two axes of the channels-first form: "NC", "OI" or "IO". The
  /// spatial axes are W, HW or DHW. Letters may have either case. Throws Error for a bad name.
  NamedLayout(std::string_view name, std::string_view leadingAxes);
  static NamedLayout channelsFirst(std::string_view leadingAxes, int spatialRank);

  /// The same idea at another rank: NHWC gives NWC or NDHWC.
  NamedLayout withSpatialRank(int spatialRank) const;

  std::string name() const;
  int spatialRank() const { return axisCount_ - 2; }
  int rank() const { return axisCount_ + blockCount_; }
  bool isBlocked() const { return blockCount_ > 0; }
  bool isChannelsFirst() const;
  /// 1 for a channels-first axis without a block.
  int64_t blockSize(int64_t axis) const;
  /// For each axis, the channels-first axis that it is, or is a block of.
  Ints sourceAxes() const;

  /// Whether the blocks divide this channels-first shape.
  bool fits(const Dims& channelsFirst) const;
  /// Over the channels-first index.
  Layout layout(const Dims& channelsFirst) const;

  Dims apply(const Dims& channelsFirst) const;
  Tensor apply(const Tensor& channelsFirst) const;
  /// Back to channels first; throws Error if the rank or a block is wrong.
  Dims undo(const Dims& shape) const;
  Tensor undo(const Tensor& tensor) const;

 private:
  struct Block {
    int axis;
    int size;
  };

  std::span<const uint8_t> order() const { return {order_.data(), axisCount_}; }
  std::span<const Block> blocks() const { return {blocks_.data(), blockCount_}; }
  std::string_view leadingAxes() const { return {letters_.data(), 2}; }

  /// Of the channels-first axes.
  std::array<char, 5> letters_{};
  std::array<uint8_t, 5> order_{};
  std::array<Block, 2> blocks_{};
  uint8_t axisCount_ = 0, blockCount_ = 0;
};

/// The order in which layout `to` holds a value that is now in layout `from`, and its new type.
/// Nothing if the blocks do not fit, or do not divide each other.
std::optional<std::pair<Layout, Type>> relayout(const Type& type, const NamedLayout& from,
                                                const NamedLayout& to);

/// The elements of `tensor` in the order of `layout`. The copy is deferred.
Tensor reordered(const Tensor& tensor, const Layout& layout, const Dims& shape);

}  // namespace reaxis
