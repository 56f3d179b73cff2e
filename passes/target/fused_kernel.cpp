#include "passes/target/fused_kernel.h"

#include "core/ir/op_hooks.h"

namespace reaxis {

std::optional<FusedKernel> kernelIn(const Graph& graph, const Node& fused) {
  if (fused.def != &builtInOp("fused")) return std::nullopt;
  const Region& region = graph[fused.regions[0]];
  FusedKernel kernel;
  // What the nodes so far compute.
  ValueIds values;
  for (NodeId id : region.nodes) {
    const Node& node = graph[id];
    if (node.is("quantize")) {
      const size_t result = kernel.quantizes.size();
      if (result >= values.size() || node.operands[0] != values[result]) return std::nullopt;
      values[result] = node.results[0];
      kernel.quantizes.push_back(&node);
      continue;
    }
    if (!kernel.quantizes.empty() || kernel.activation != nullptr || !node.regions.empty())
      return std::nullopt;
    if (kernel.main != nullptr) {
      if (node.operands.empty() || values != ValueIds{node.operands[0]}) return std::nullopt;
      kernel.activation = &node;
    } else if (node.is("dequantize")) {
      kernel.dequantizes.push_back(&node);
    } else {
      kernel.main = &node;
    }
    values = node.results;
  }
  const bool isInteger = !kernel.dequantizes.empty();
  const bool isWhole = values == region.results && !values.empty() &&
                       kernel.quantizes.size() == (isInteger ? values.size() : 0);
  return isWhole ? std::optional(kernel) : std::nullopt;
}

}  // namespace reaxis
