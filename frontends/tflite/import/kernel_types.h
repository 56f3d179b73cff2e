// A reader knows what an operator means for floats, for wide integers and for quantized tensors.
// Kernels also run on other tensors, for which they compute something else.
#pragma once

#include "frontends/tflite/import/operator_import.h"

namespace reaxis::tflite {

/// Whether LiteRT's kernel computes on the operator's tensors what a reader with these `codes`
/// does.
bool kernelAgreesWithReader(const Subgraph& subgraph, const Operator& op, Codes codes);

}  // namespace reaxis::tflite
