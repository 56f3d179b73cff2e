// The walk behind applyRewrites, and behind the few passes that plan ahead and then walk once.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "reaxis/rewrite.h"

namespace reaxis {

/// Sees a node whose operands and types are up to date, and a builder placed just before it.
using NodeRewrite = std::function<Replacement(Builder&, const Node&)>;

/// Offers each node in order to `rewrite`, those in a node's regions first. What a replacement
/// makes known flows on: readers are inferred again, and a symbol that turns out to equal another
/// Dim is replaced by it. A new value inherits the name of the one it replaces, and its node the
/// origin, unless they have their own. Nodes that lose their readers stay, for dead-code
/// elimination. A node stays if its replacement needs an extent that only the node itself gives.
/// Returns whether any node was replaced.
bool rewriteNodes(Graph& graph, const NodeRewrite& rewrite);

/// Hears that `values`, which the nodes `added` compute, stand in for the results of `old`.
using ReplacementListener =
    std::function<void(NodeId old, std::span<const NodeId> added, const ValueIds& values)>;

/// The same, but the nodes of a replacement are offered next.
bool rewriteNodesFully(Graph& graph, const NodeRewrite& rewrite, ReplacementListener listener);

/// Puts `symbols` into every type and attribute and infers all types again.
void inferAllTypes(Graph& graph, std::unordered_map<std::string, Dim> symbols = {});

/// The same, while it offers each node to `rewrite`, which may be null. An `if` gives way to one
/// branch if its condition becomes known, or else, with a call of `warn`, if the other branch
/// cannot run. Returns whether any node was replaced.
bool fixSymbols(Graph& graph, std::unordered_map<std::string, Dim> symbols,
                const NodeRewrite& rewrite, std::function<void(const std::string&)> warn);

/// Adds a copy of `region`'s nodes that reads `arguments`, and returns the copy's results.
ValueIds inlineRegion(Builder& builder, RegionId region, const ValueIds& arguments);

}  // namespace reaxis
