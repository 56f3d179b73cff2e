#include "frontends/onnx/node_limits.h"

#include "core/support/permutation.h"
#include "frontends/onnx/runtime_kernels.h"

namespace reaxis::onnx {

void NodeLimits::requireKernel(std::string_view kind) {
  const KernelTypes* kernel = fromOnnx_ ? nullptr : cpuKernelOf(kind);
  if (kernel == nullptr) return;
  for (int i = 0; i < std::ssize(node_.operands); ++i) {
    if (node_.operands[i] == ValueId::None ||
        !(kernel->operands.empty() || contains(kernel->operands, i)))
      continue;
    require(!isComputable(dtype(i)) || contains(kernel->types, dtype(i)), "type",
            "ONNX Runtime has no {} for {}, only for {}", kind, dtype(i),
            fmt::join(kernel->types, ", "));
  }
}

}  // namespace reaxis::onnx
