#include "passes/quantize/float_work.h"

#include <algorithm>

#include "core/support/check.h"
#include "passes/target/fused_kernel.h"

namespace reaxis {
namespace {

struct FloatWork {
  bool isQuantized = false;
  int ops = 0, products = 0;
};

/// Convolutions and matrix products say in an attribute how their second operand lies.
bool isProduct(const OpDef& def) {
  return std::ranges::any_of(def.attributes, [](const AttributeDef& attribute) {
    return attribute.operands == std::vector{1};
  });
}

void count(const Graph& graph, RegionId region, FloatWork& work) {
  for (NodeId id : graph[region].nodes) {
    const Node& node = graph[id];
    const std::optional<FusedKernel> kernel = kernelIn(graph, node);
    if (node.is("quantize") || (kernel && !kernel->quantizes.empty())) {
      work.isQuantized = true;
    } else if (!kernel && !node.regions.empty()) {
      for (RegionId inner : node.regions) count(graph, inner, work);
    } else if (const Node& main = kernel ? *kernel->main : node;
               !main.operands.empty() && !main.def->isView && !main.is("dequantize") &&
               isFloat(graph[main.results[0]].type.dtype)) {
      ++work.ops;
      work.products += isProduct(*main.def) ? 1 : 0;
    }
  }
}

}  // namespace

std::optional<std::string> describeFloatWork(const Graph& graph) {
  FloatWork work;
  count(graph, RegionId::Body, work);
  if (!work.isQuantized || work.ops == 0) return std::nullopt;
  return fmt::format(
      "operators of this quantized model that run in float: {}; convolutions and matrix products "
      "among them: {}",
      work.ops, work.products);
}

}  // namespace reaxis
