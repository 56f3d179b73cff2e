// The region of interest of a value is the part of it that the graph's outputs depend on. It is
// found backwards: slices shrink it, carried axes hand it on, and every other axis is read whole.
#pragma once

#include <unordered_map>

#include "core/ir/box.h"
#include "reaxis/graph.h"

namespace reaxis {

enum class CroppedAxes : uint8_t { Static, All };

/// An entry for each node that need not read all of its operands, by its only result.
std::unordered_map<ValueId, Narrowing> findNarrowings(const Graph& graph, CroppedAxes axes);

}  // namespace reaxis
