// Follows one axis back through transposes and reshapes, so that a rewrite can change its extent
// before them and then repeat them.
#pragma once

#include <vector>

#include "reaxis/form.h"
#include "reaxis/rewrite.h"

namespace reaxis::restructuring {

class ViewChain {
 public:
  /// It goes back as long as the axis stays in one piece and each value has no other reader. The
  /// readers of `value` itself are for the caller to check.
  ViewChain(const Match& match, ValueId value, int axis);

  ValueId source() const { return source_; }
  /// The axis as a part of one of the source's.
  const AxisPart& part() const { return part_; }

  /// The same views of a value that has `extent` in place of that part's.
  ValueId replay(Builder& builder, ValueId source, const Dim& extent) const;

 private:
  struct Step {
    const Node* view;
    /// The axis of its result that holds the part.
    int axis;
  };

  /// From the last view back.
  std::vector<Step> steps_;
  ValueId source_;
  AxisPart part_;
};

}  // namespace reaxis::restructuring
