#pragma once

#include <string>

#include "reaxis/graph.h"

namespace reaxis::text {

/// A dump as the first release spelled it, which expected-IR tests may still hold: nodes in their
/// own order, numbers for values without a name, no `end` and no checksums.
std::string numberedDump(const Graph& graph);

}  // namespace reaxis::text
