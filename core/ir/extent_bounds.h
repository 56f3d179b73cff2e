// Bounds for extents that depend on data, such as those of a pad with run-time widths.
#pragma once

#include "reaxis/graph.h"

namespace reaxis {

/// Gives a bound to each unknown extent of the op's results, as far as the nodes before limit its
/// OpTraits::enlargingOperand. `op` is `node` with inferred results.
void boundUnknownExtents(const Graph& graph, const Node& node, Op& op);

/// A new symbol with the bound of `unknown`, if that has one.
Dim freshSymbolFor(Graph& graph, const Dim& unknown);

}  // namespace reaxis
