#pragma once

#include <cstdint>

#include "reaxis/graph.h"

namespace reaxis {

/// A small, valid channels-first graph with views, broadcasts, shared values and regions. Its
/// symbols, if it has any, are `n` and `h`, and may have any size from 1 up.
Graph randomGraph(uint64_t seed);

/// A small network of spatial ops with any numbers of channels, and of ops that would show what
/// lies beyond the last channel: some combine all channels, and some make NaN of a 0. Its only
/// symbol is `n`, and all of its values are finite.
Graph randomNetwork(uint64_t seed);

}  // namespace reaxis
