#pragma once

#include <optional>
#include <string>

#include "reaxis/graph.h"

namespace reaxis {

/// A line for the summary, if legalizing has assumed that integers fit in 32 bits.
std::optional<std::string> describeAssumptions(const Graph& graph);

}  // namespace reaxis
