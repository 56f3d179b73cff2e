// Which ops a test really puts into another layout.
#pragma once

#include <set>
#include <string>

#include "reaxis/graph.h"

namespace reaxis {

/// The names of the ops of which a node, found by the name of its result, has an axis of its first
/// operand in another place afterwards. That must be an axis that the op treats specially, if it
/// has one that is free to move.
std::set<std::string> movedOps(const Graph& before, const Graph& after);

}  // namespace reaxis
