// The names of tensors. Quantizers and debuggers tell tensors apart by nothing else.
#pragma once

#include "frontends/tflite/model.h"

namespace reaxis::tflite {

/// Gives each tensor a name that no other in the model has. One without a name is called after a
/// neighbour and what makes it, such as "x/transpose". Where a name is repeated, an input or output
/// of the model keeps it, or else the first tensor, and the others get a number.
void nameTensors(Model& model);

}  // namespace reaxis::tflite
