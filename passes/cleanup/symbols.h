// Sizes that users give to symbols. A name that matches nothing throws Error, with those that do.
#pragma once

#include "reaxis/evaluate.h"

namespace reaxis {

/// Each must be an extent of an input, and within its bound.
void checkFixedSizes(const Graph& graph, const SymbolSizes& sizes);
/// Each must be an extent of any value.
void checkAssumedSizes(const Graph& graph, const SymbolSizes& sizes);

/// Puts the extents that have become static into the ports' declared types.
void declareStaticExtents(Graph& graph);

}  // namespace reaxis
