#pragma once

#include "reaxis/graph.h"

namespace reaxis {

/// The pass narrow without its crops of symbolic axes, which take arithmetic at run time.
bool narrowStaticAxes(Graph& graph);

}  // namespace reaxis
