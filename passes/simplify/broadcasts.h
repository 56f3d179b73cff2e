#pragma once

#include "reaxis/graph.h"

namespace reaxis {

/// The operand of the op that makes `value`, if that only repeats axes of extent 1 by counts that
/// the IR knows. Otherwise it is `value` itself.
ValueId beforeBroadcast(const Graph& graph, ValueId value);

}  // namespace reaxis
