#pragma once

#include "reaxis/graph.h"

namespace reaxis::tflite {

/// A number that no element of `value` exceeds in magnitude, from the few ops before it. It is
/// infinite where they do not tell.
double magnitudeBound(const Graph& graph, ValueId value);

}  // namespace reaxis::tflite
