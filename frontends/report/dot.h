#pragma once

#include <string>

#include "reaxis/graph.h"

namespace reaxis {

/// A Graphviz picture, with values coloured by layout and transposes sized by their bytes.
std::string toDot(const Graph& graph);

}  // namespace reaxis
