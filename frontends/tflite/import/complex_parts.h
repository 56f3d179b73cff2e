// The IR cannot compute with complex numbers, so each such tensor becomes two of floats.
#pragma once

#include "frontends/tflite/model.h"

namespace reaxis::tflite {

/// RFFT2D gets an output for each part, COMPLEX_ABS an input for each, and an operator that only
/// copies is there once for each. If any other operator has a complex tensor, or the subgraph takes
/// or gives one, nothing changes.
void splitComplexTensors(Subgraph& subgraph);

}  // namespace reaxis::tflite
