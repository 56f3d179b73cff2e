// A graph has no memory between runs, so the state of a model becomes inputs and outputs.
//
// A recurrent operator changes its variable tensors in place. It gets a further output for each of
// them, which later operators read instead. The operators on resource variables become copies. What
// is read before it is written becomes an input, after the others, and its last value an output.
#pragma once

#include "frontends/tflite/model.h"

namespace reaxis::tflite {

/// One piece of state. Those of a subgraph are its last inputs and its last outputs, in this order.
struct StatePort {
  int64_t subgraph;
  /// What the first run starts with, unless that is all zeros.
  std::optional<Tensor> initial;
};

/// Only the subgraphs among `entries` get new ports. Where that is not enough, or where resources
/// are more than variables of an entry, the operators stay as they are.
std::vector<StatePort> makeStateExplicit(Model& model, const Ints& entries);

/// Whether an operator has a variable tensor as its output. The others that use the tensor then
/// cannot be kept apart from that one.
bool writesVariableTensors(const Model& model);

}  // namespace reaxis::tflite
