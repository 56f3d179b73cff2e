// The last steps of writing. They concern how a file stores tensors and operators, which the IR
// cannot say.
#pragma once

#include "frontends/tflite/model.h"

namespace reaxis::tflite {

/// Removes the operators and tensors that no output needs. Inputs and kept operators stay.
void removeUnused(Subgraph& subgraph);
/// Stores float weights as float16, each with a DEQUANTIZE, unless that would overflow or,
/// without `mayRound`, change them.
void halveWeights(Subgraph& subgraph, bool mayRound);
/// Copies a tensor where LiteRT would overwrite it while another name for it is still needed.
/// Kept operators must be in place, since they may share or overwrite too.
void guardSharedMemory(Subgraph& subgraph);
/// The version of the first runtime that had all that the operator uses.
int versionOf(const Subgraph& subgraph, const Operator& op);
/// Sets the metadata min_runtime_version to the first release that has all those versions.
void noteOldestRuntime(Model& model);

}  // namespace reaxis::tflite
