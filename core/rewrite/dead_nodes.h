#pragma once

#include "reaxis/graph.h"

namespace reaxis {

/// Removes the nodes that no result depends on, and returns whether there were any. A node stays if
/// it defines a symbol that a live node uses, or if it is opaque and has the attribute `effects`.
bool removeDeadNodes(Graph& graph);

/// Frees the data of `value`, if it is a large constant. Its node stays in the graph's arena with
/// its type, but nothing may read its elements again.
void releaseConstant(Graph& graph, ValueId value);

}  // namespace reaxis
