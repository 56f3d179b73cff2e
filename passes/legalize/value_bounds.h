// What the few ops before a value tell of its elements.
#pragma once

#include "reaxis/graph.h"

namespace reaxis {

/// A number that no element exceeds in magnitude. It is infinite where the ops do not tell.
double magnitudeBound(const Graph& graph, ValueId value);

bool isNeverNegative(const Graph& graph, ValueId value);

}  // namespace reaxis
