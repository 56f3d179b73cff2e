// Which kernels ONNX Runtime has. The standard allows many more element types than it runs.
#pragma once

#include <string_view>
#include <vector>

#include "reaxis/graph.h"

namespace reaxis::onnx {

/// Whether the WebGPU provider runs `kind` on `dtype` in ONNX Runtime's channels-last domain. The
/// CPU provider has nothing there to fall back on.
bool hasChannelsLastKernel(std::string_view kind, DType dtype, int opset);

/// The element types that a kernel takes.
struct KernelTypes {
  std::vector<DType> types;
  /// The operands of the IR op that this is about; empty for all.
  Ints operands;
};

/// The CPU provider's kernel of a standard operator from opset 17 on; null if it takes any type.
const KernelTypes* cpuKernelOf(std::string_view kind);

}  // namespace reaxis::onnx
