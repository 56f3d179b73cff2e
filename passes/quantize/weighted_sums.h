#pragma once

#include "passes/quantize/codes.h"
#include "passes/target/kernels.h"

namespace reaxis {

/// The codes for the data, weights and bias of a convolution or product whose result has the
/// parameters `result`. There are none unless its weights are constant and symmetric, with one
/// scale in all or one for each output channel, and its sums fit in 32 bits.
std::optional<std::vector<std::optional<Codes>>> weightedOperands(Builder& builder,
                                                                  const Node& node,
                                                                  const IntegerKernel& kernel,
                                                                  const Quantization& result);

}  // namespace reaxis
