// Sizes of the inputs' dynamic extents at which a graph is valid.
#pragma once

#include "reaxis/evaluate.h"

namespace reaxis {

/// Sizes for the inputs' symbols at which every node passes its checks and none gives an empty
/// result, and those of the other symbols that follow. Symbols in `fixed` keep their sizes. The
/// others start from `preferred`, or else from the nominal size, and move only for a node that
/// fails. The search is bounded, and passes over a node that it cannot satisfy.
SymbolSizes findValidSizes(const Graph& graph, const SymbolSizes& fixed,
                           const SymbolSizes& preferred = {});

/// The nominal size of each of the inputs' symbols, or `most` if that is less.
SymbolSizes sizesUpTo(const Graph& graph, int64_t most);

/// Fixes each extent of an input for which the graph is proved to allow only one size, such as the
/// channels that a kernel expects. Returns whether there was any.
bool fixForcedExtents(Graph& graph);

}  // namespace reaxis
