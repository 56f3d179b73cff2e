// fuse-quantized turns float ops between dequantize and quantize into the target's i8 kernels, each
// a `fused` node that takes and gives codes.
//
//     %a = dequantize(%codes, %s, %z)
//     %b = sigmoid(%a)                  =>  %y = fused() { dequantize, sigmoid, quantize }
//     %y = quantize(%b, %t, %z)
//
// An op that only copies elements gives the same codes on either side of both, so a dequantize
// sinks below it and a quantize rises above it. What is then directly between the two is fused.
// Unsigned codes pass through their signed twins. An op for which the target has no kernel, or
// whose scales are beyond the kernel's range, stays in float.
#pragma once

#include "passes/target/named_target.h"
#include "reaxis/pass.h"

namespace reaxis {

Pass fuseQuantized(NamedTarget named);

}  // namespace reaxis
