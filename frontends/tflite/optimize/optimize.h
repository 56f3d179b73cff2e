// Rewrites of a finished subgraph, for what only TFLite's own operators can express.
#pragma once

#include <vector>

#include "frontends/tflite/model.h"

namespace reaxis::tflite {

/// Moves RELU and its relatives into the operators before them.
void fuseActivations(Subgraph& subgraph);
/// Turns float operators between DEQUANTIZE and QUANTIZE into integer ones.
void useIntegerKernels(Subgraph& subgraph);
/// Whether it can do so for this built-in code.
bool hasIntegerKernel(const std::string& code);
/// Stores float weights as float16, each with a DEQUANTIZE, unless that would overflow or,
/// without `mayRound`, change them.
void halveWeights(Subgraph& subgraph, bool mayRound);
/// Copies a tensor where LiteRT would overwrite it while another name for it is still needed.
/// Kept operators must be in place, since they may share or overwrite too.
void guardSharedMemory(Subgraph& subgraph);
/// Removes the operators and tensors that no output needs. Inputs and kept operators stay.
void removeUnused(Subgraph& subgraph);
/// The version of the first runtime that had all that the operator uses.
int versionOf(const Subgraph& subgraph, const Operator& op);
/// Sets the metadata min_runtime_version to the first release that has all those versions.
void noteOldestRuntime(Model& model);

/// For each tensor, how many operators and outputs read it.
std::vector<int> countReaders(const Subgraph& subgraph);
/// Whether its result is its first input in another shape or order.
bool isView(const Operator& op);

}  // namespace reaxis::tflite
