// A graph without the accidents of how it was made, so that two dumps differ only where it matters.
#pragma once

#include "reaxis/graph.h"

namespace reaxis::text {

/// The same graph, which need not verify, with these changes:
///
/// - Each constant stands right before its first reader.
/// - A value without a name is called after its op and the first named value that it goes into,
///   as in `y/transpose`. Numbers would all shift when one node is added.
/// - The fresh symbols that no input has are numbered in the order in which they appear.
Graph stableForm(Graph graph);

}  // namespace reaxis::text
