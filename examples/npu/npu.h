// What the back end adds to Reaxis.
#pragma once

#include "reaxis/pass.h"

namespace npu {

/// Registers the op npu.sum_squares, with its form and its ONNX spelling.
void registerSumSquares();

/// Turns a sum of x * x into that op.
reaxis::Pass fuse();

}  // namespace npu
