// A rewrite whose gain shows only in the whole graph is made on a copy.
#pragma once

#include <functional>

#include "passes/restructure/ledger.h"

namespace reaxis::restructuring {

/// `trial` takes the place of `graph` if its new nodes take less time than those that it has lost.
/// The gain is noted at the node `at`.
bool keepIfFaster(const char* name, NodeId at, Graph& graph, Graph trial, Ledger& ledger,
                  const std::function<double(Builder&, NodeId)>& timeOf);

}  // namespace reaxis::restructuring
