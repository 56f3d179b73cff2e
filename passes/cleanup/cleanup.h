// The clean-up passes as plain functions, for other passes and for frontends. Each returns whether
// it changed the graph.
#pragma once

#include "reaxis/graph.h"

namespace reaxis {

bool foldConstants(Graph& graph);
bool simplify(Graph& graph);
/// The part of simplify that a writer needs after it has put reshapes around ops.
bool mergeReshapeChains(Graph& graph);
/// Keeps a node that defines a symbol which a live node uses.
bool removeDeadNodes(Graph& graph);
/// Replaces the calls that pass `test` by their bodies, and so on inside those.
bool inlineCalls(Graph& graph, const std::function<bool(const Node&)>& test);
bool mergeCommonSubexpressions(Graph& graph);

}  // namespace reaxis
