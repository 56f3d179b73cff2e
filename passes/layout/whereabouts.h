// Follows a value that passes have replaced to the one that holds its elements now.
#pragma once

#include <optional>
#include <vector>

#include "core/ir/journal.h"
#include "core/layout/layout.h"

namespace reaxis::layout {

struct Trail {
  ValueId holder = ValueId::None;
  /// Of the holder's memory, over the flat index of the value, or of `padded` if that is set.
  Layout layout;
  Dims padded;
};

class Whereabouts {
 public:
  explicit Whereabouts(const Graph& graph);

  /// Nothing if no value of the graph has its elements.
  std::optional<Trail> find(ValueId value) const;
  /// The values on its way, from itself on, whether or not that leads to a holder.
  ValueIds stepsFrom(ValueId value) const;

 private:
  /// The value after this one, and the layout in which it holds this one.
  std::optional<Trail> stepFrom(ValueId value) const;

  const Graph& graph_;
  std::vector<bool> isLive_;
  /// The moves of each value.
  std::vector<std::vector<const Journal::Move*>> moves_;
};

}  // namespace reaxis::layout
