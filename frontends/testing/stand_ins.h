// Running a graph that has ops without an evaluation of their own.
#pragma once

#include <vector>

#include "reaxis/evaluate.h"

namespace reaxis {

/// Like evaluate, with a made-up function for each opaque or custom op. It depends on the op's kind
/// and attributes, and on every operand element and its position, so two graphs agree only if they
/// give such an op the same data in the same order. A custom op's function obeys its axis rule.
std::vector<Tensor> evaluateWithStandIns(Graph graph, const NamedTensors& inputs);

}  // namespace reaxis
