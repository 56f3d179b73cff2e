// What the user knows a node as, in messages and reports.
#pragma once

#include <string>

#include "core/ir/op_hooks.h"
#include "reaxis/graph.h"

namespace reaxis {

/// Its name in the source, or else that of its first result. It may be empty.
inline const std::string& sourceNameOf(const Graph& graph, const Node& node) {
  const bool goesByResult = node.origin.name.empty() && !node.results.empty();
  return goesByResult ? graph[node.results[0]].name : node.origin.name;
}

/// Its operator in the source, or else the name of its op.
inline const std::string& sourceKindOf(const Node& node) {
  return node.origin.kind.empty() ? definitionOf(node.def).name : node.origin.kind;
}

}  // namespace reaxis
