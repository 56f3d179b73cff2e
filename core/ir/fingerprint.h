#pragma once

#include "reaxis/graph.h"

namespace reaxis {

/// A hash of all that an op's hooks see of a node without regions, apart from the elements of large
/// constants. It is strong enough to tell whether such a node has been seen before.
uint64_t fingerprintOf(const Graph& graph, const Node& node);

}  // namespace reaxis
