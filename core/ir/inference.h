// What the Builder works out about a new node, once for all nodes that look alike.
#pragma once

#include <vector>

#include "reaxis/graph.h"

namespace reaxis {

/// Whether the node is a constant with a tensor and nothing else, so that it needs no inference.
bool isPlainConstant(const Node& node);

/// Brings a node that has no results yet to its canonical spelling, and gives the values that they
/// are to be. See Builder::insert for `declared`.
std::vector<Value> inferNewNode(const Graph& graph, Node& node, const std::vector<Type>& declared);

}  // namespace reaxis
