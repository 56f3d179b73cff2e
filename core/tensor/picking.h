#pragma once

#include "reaxis/tensor.h"

namespace reaxis {

/// The entries at `indices` along one axis. The copy is deferred.
Tensor pickedAlong(const Tensor& tensor, int axis, Ints indices);

}  // namespace reaxis
