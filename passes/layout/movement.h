// Sizes in bytes, for costs and summaries.
#pragma once

#include <vector>

#include "passes/cleanup/nominal_sizes.h"
#include "reaxis/convert_layout.h"

namespace reaxis {

/// For each value, whether it depends on the elements of an input or on a region.
std::vector<bool> findRunTimeValues(const Graph& graph);

/// Whether the node is a transpose that changes the order of memory.
bool movesData(const Graph& graph, const Node& node);

/// The transposes that measureMovement counts, in order.
std::vector<NodeId> findMovingTransposes(const Graph& graph, const NominalSizes& sizes);

/// Rounded down, and capped so that sums of two do not overflow.
int64_t wholeBytes(double bytes);
/// Such as "602.1 kB".
std::string bytesText(int64_t bytes);

}  // namespace reaxis
