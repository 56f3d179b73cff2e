#pragma once

#include "reaxis/convert_layout.h"
#include "reaxis/rewrite.h"

namespace reaxis {

/// simplify as a plain function, which returns whether it changed the graph.
bool simplify(Graph& graph);

/// simplify for a graph on its way to `options.target`: it gives no op a form that the target
/// cannot run, or prices higher.
Pass simplifyFor(const LayoutOptions& options);

/// The part of simplify that is needed after reshapes have been put around ops.
Rewrite reshapeMerging();

}  // namespace reaxis
