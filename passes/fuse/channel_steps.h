// A run of ops that reorder, scale and shift the channels of a value, as one formula.
#pragma once

#include <optional>
#include <vector>

#include "reaxis/rewrite.h"

namespace reaxis::fusion {

/// The channels of a value, wherever reshapes and transposes have put them: element `i` in
/// row-major order belongs to the channel `i / stride % count`.
struct ChannelPlace {
  Dim stride;
  int64_t count;

  /// The channel of each index along `axis`, if the channels vary along it alone.
  std::optional<Ints> along(const Dims& shape, int axis) const;
};

/// What the reader of the steps can take over.
struct Abilities {
  bool order = true, scale = true;
};

/// channel `c` of the result = (base[order[c]] + shift[order[c]]) * scale[c], where the base is
/// what the ops that do neither make of the source.
class ChannelSteps {
 public:
  /// The longest run that ends in `value`, of which nothing else reads a part.
  static ChannelSteps endingIn(const Match& match, ValueId value, Abilities abilities);

  ValueId source() const { return source_; }
  /// Nothing if all channels are treated alike. The lists then have one entry.
  const std::optional<ChannelPlace>& place() const { return place_; }
  const Ints& order() const { return order_; }
  const Floats& scale() const { return scale_; }
  const Floats& shift() const { return shift_; }
  bool shifts() const;
  /// Whether zeros are put around the shifted values.
  bool padsAfterShift() const { return padsAfterShift_; }
  /// How many ops the formula stands for.
  int absorbedOps() const { return absorbed_; }

  /// The base, with or without the shift.
  ValueId buildBase(Builder& builder, bool withShift) const;

 private:
  /// An op, and the value that it works on. For a concat, that lies behind the cuts that it joins.
  struct Step {
    const Node* node;
    ValueId operand;
    /// Set for an op that reorders one axis.
    std::optional<std::pair<int, Ints>> reordering;
  };

  explicit ChannelSteps(ValueId source) : source_(source) {}

  static std::optional<Step> stepMaking(const Match& match, ValueId value);
  /// These return false if the op does not fit the formula, which is then of no use.
  bool append(const Graph& graph, const Step& step, Abilities abilities);
  bool reorder(const Dims& shape, int axis, const Ints& picks);
  bool compute(const Graph& graph, const Step& step);
  bool move(const Op& op);
  bool setPlace(const Dims& shape, int axis);
  ValueId buildShift(Builder& builder, ValueId x) const;

  ValueId source_;
  std::optional<ChannelPlace> place_;
  Ints order_ = {0};
  Floats scale_ = {1}, shift_ = {0};
  std::vector<const Node*> kept_;
  /// The shift comes after so many of the kept ops, where the channels are in that place.
  size_t keptBeforeShift_ = 0;
  std::optional<ChannelPlace> placeAtShift_;
  bool hasComputed_ = false, padsAfterShift_ = false;
  int absorbed_ = 0;
};

}  // namespace reaxis::fusion
