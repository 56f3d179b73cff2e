// The `fused` nodes that stand for one kernel. Such a region holds, in this order:
//
//     a dequantize of each operand that the kernel takes as codes,
//     the main op, unless the kernel only requantizes,
//     an activation, if there is one,
//     a quantize of each result, if the kernel gives codes.
#pragma once

#include <optional>

#include "reaxis/graph.h"

namespace reaxis {

struct FusedKernel {
  std::vector<const Node*> dequantizes;
  const Node* main = nullptr;
  const Node* activation = nullptr;
  std::vector<const Node*> quantizes;
};

/// The parts of a `fused` node; nothing for another op, or if its region has another form.
std::optional<FusedKernel> kernelIn(const Graph& graph, const Node& fused);

}  // namespace reaxis
