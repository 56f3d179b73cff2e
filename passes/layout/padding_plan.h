// Decides which nodes work on padded values, and how each of their ports is padded.
#pragma once

#include <unordered_map>

#include "passes/layout/menu.h"
#include "passes/layout/padding_map.h"

namespace reaxis::layout {

struct PaddedNode {
  PaddingRule rule;
  /// For each operand and then each result.
  std::vector<Padding> ports;
};

/// The nodes by their first results. There are none unless padding lets a spatial op take blocks.
std::unordered_map<ValueId, PaddedNode> planPadding(const Graph& graph, const Context& context);

}  // namespace reaxis::layout
