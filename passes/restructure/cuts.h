// Splits, slices and gathers that take ranges along one static axis, and all of the others.
#pragma once

#include <optional>
#include <vector>

#include "reaxis/graph.h"

namespace reaxis::restructuring {

struct Cut {
  struct Range {
    int64_t first, count;
  };

  int axis;
  /// One for each result; none is empty. A gather may drop the axis.
  std::vector<Range> ranges;

  int64_t count() const;
};

std::optional<Cut> cutOf(const Graph& graph, const Node& node);

}  // namespace reaxis::restructuring
