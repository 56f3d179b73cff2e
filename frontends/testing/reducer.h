// The search for a small graph that still shows a fault.
#pragma once

#include <functional>
#include <string_view>

#include "reaxis/graph.h"

namespace reaxis {

/// Whether a valid graph shows the fault. `doing` says how it was made. Each graph for which the
/// answer is yes is the smallest so far.
using FaultTest = std::function<bool(const Graph&, std::string_view doing)>;

/// Edits `graph`, which shows the fault, until every single edit would lose the fault.
Graph reduceGraph(Graph graph, const FaultTest& showsFault);

}  // namespace reaxis
