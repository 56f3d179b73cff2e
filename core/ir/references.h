#pragma once

#include "reaxis/graph.h"

namespace reaxis {

/// The cheap half of verify(): every id is one of this graph, and every value is defined once and
/// before it is used. Code that keeps side tables is then safe.
void checkReferences(const Graph& graph);

}  // namespace reaxis
