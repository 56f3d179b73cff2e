// The clean-up passes as plain functions, for other passes and for frontends. Each returns whether
// it changed the graph.
#pragma once

#include <functional>

#include "core/rewrite/dead_nodes.h"
#include "reaxis/pass.h"
#include "reaxis/rewrite.h"

namespace reaxis {

/// The rewrite of fold-constants.
Replacement foldToConstants(const Match& match);
bool mergeCommonSubexpressions(Graph& graph);

/// Replaces the `call` and `fused` nodes that pass `test` by their regions, and so on inside those.
bool inlineGroups(Graph& graph, const std::function<bool(const Node&)>& test);
/// inline does so for all of them.
Pass inlineAllGroups();

/// A pass that applies `rewrites`.
inline Pass rewritePass(std::string name, std::vector<Rewrite> rewrites) {
  return {std::move(name), [rewrites = std::move(rewrites)](Graph& graph) {
            return applyRewrites(graph, rewrites);
          }};
}

}  // namespace reaxis
