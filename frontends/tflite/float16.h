// Weights between float32 and float16. Tensor::cast would hold each whole weight as doubles.
#pragma once

#include "reaxis/tensor.h"

namespace reaxis::tflite {

/// Both results are deferred.
Tensor asFloat16(const Tensor& floats);
Tensor asFloat32(const Tensor& halves);

/// Whether no element would overflow.
bool fitsFloat16(const Tensor& floats);
bool isExactInFloat16(const Tensor& floats);

}  // namespace reaxis::tflite
