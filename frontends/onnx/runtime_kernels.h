// Which kernels ONNX Runtime has. The standard allows many more element types than it runs.
#pragma once

#include <string_view>

#include "core/rewrite/walk.h"

namespace reaxis::onnx {

/// Whether the WebGPU provider runs `kind` on `dtype` in ONNX Runtime's channels-last domain. The
/// CPU provider has nothing there to fall back on.
bool hasChannelsLastKernel(std::string_view kind, DType dtype, int opset);

/// For a lowered node that stands for the standard op `kind`, from opset 17 on. If the CPU provider
/// lacks its element type, it is put between casts to one that gives the same values. Throws Error
/// if there is none.
Replacement castToKernelTypes(Builder& builder, const Node& node, std::string_view kind);

}  // namespace reaxis::onnx
