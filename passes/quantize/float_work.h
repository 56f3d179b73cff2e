#pragma once

#include <optional>
#include <string>

#include "reaxis/graph.h"

namespace reaxis {

/// A sentence that counts the ops which still compute in float after fuse-quantized. There is none
/// if there are no such ops, or if the graph quantizes nothing.
std::optional<std::string> describeFloatWork(const Graph& graph);

}  // namespace reaxis
