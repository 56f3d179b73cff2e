// A quantizer that meets a spelled-out GELU rounds after most of its steps:
//
//     dequantize, div, erf, quantize, dequantize, add, quantize, ... mul, quantize
//
// From 8-bit codes to 8-bit codes that is a table of 256 entries. So this computes the table, and
// puts one gelu between a dequantize and a quantize where that is within a step for every code.
#include <algorithm>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/ops/quantization.h"
#include "core/ops/support.h"
#include "passes/recognise/idioms.h"

namespace reaxis {
namespace recognition {
namespace {

constexpr size_t kMostSteps = 64;

/// The node that makes `value`, if GELU's formulas or their rounding have such a step.
const Node* geluStepOf(const Graph& graph, ValueId value) {
  for (const char* name :
       {"add", "dequantize", "div", "erf", "gelu", "mul", "pow", "quantize", "square", "tanh"}) {
    if (const Node* node = graph.producer(value, name)) return node;
  }
  return nullptr;
}

/// What values are for each code that `codes` can hold.
class CodeTables {
 public:
  CodeTables(const Graph& graph, ValueId codes) : graph_(graph) {
    const DType dtype = graph[codes].type.dtype;
    const int64_t lowest = dtype == DType::I8 ? INT8_MIN : 0;
    tables_[codes] = Tensor::of(dtype, {256}, countUp(lowest, lowest + 256));
  }

  /// Nothing if the value depends on more than the codes and numbers.
  std::optional<Tensor> of(ValueId value) {
    if (const auto known = tables_.find(value); known != tables_.end()) return known->second;
    if (const Tensor* data = graph_.constant(value))
      return data->size() == 1 ? std::optional(data->reshaped({})) : std::nullopt;
    const Node* node = tables_.size() < kMostSteps ? geluStepOf(graph_, value) : nullptr;
    tables_[value] = std::nullopt;
    if (node == nullptr || node->attributes.has("block")) return std::nullopt;
    hasCurve_ = hasCurve_ || node->is("erf") || node->is("tanh");
    Op op = {node->def, node->attributes};
    for (ValueId operand : node->operands) {
      const std::optional<Tensor> table = operand == ValueId::None ? std::nullopt : of(operand);
      if (!table) return std::nullopt;
      op.operands.push_back(operandOf(*table));
    }
    return tables_[value] = evaluateOp(op).at(0);
  }

  /// Whether an erf or a tanh was among the steps so far.
  bool hasCurve() const { return hasCurve_; }

 private:
  const Graph& graph_;
  std::map<ValueId, std::optional<Tensor>> tables_;
  bool hasCurve_ = false;
};

/// The values that are dequantized from codes on the way to `result`, the nearest first.
ValueIds dequantizedBefore(const Graph& graph, ValueId result) {
  ValueIds seen = {result};
  ValueIds found;
  for (size_t i = 0; i < std::min(seen.size(), kMostSteps); ++i) {
    const Node* node = geluStepOf(graph, seen[i]);
    if (node == nullptr) continue;
    if (node->is("dequantize") && graph.constant(node->operands[0]) == nullptr &&
        quantizationOf(graph.op(*node))) {
      found.push_back(seen[i]);
    }
    for (ValueId operand : node->operands) {
      if (operand != ValueId::None && !graph.constant(operand) && !contains(seen, operand))
        seen.push_back(operand);
    }
  }
  return found;
}

bool areWithinAStep(const Tensor& a, const Tensor& b) {
  return std::ranges::equal(a.values<int64_t>(), b.values<int64_t>(),
                            [](int64_t x, int64_t y) { return std::abs(x - y) <= 1; });
}

Replacement recogniseRoundedGelu(const Match& match) {
  const Graph& graph = match.graph();
  const ValueId result = match.node().results[0];
  if (match.producer(0, "mul") == nullptr || !quantizationOf(match.op())) return std::nullopt;
  for (ValueId x : dequantizedBefore(graph, result)) {
    if (graph[x].type.shape != graph[result].type.shape) continue;
    CodeTables tables(graph, graph.producer(x, "dequantize")->operands[0]);
    const std::optional<Tensor> wanted = tables.of(result);
    if (!wanted || !tables.hasCurve()) continue;
    for (bool isApproximate : {false, true}) {
      const ValueId gelu = match.builder().add("gelu", {x}, {{"approximate", isApproximate}});
      Node rounding = match.node();
      rounding.operands[0] = gelu;
      ValueIds codes = match.builder().insert(rounding);
      const std::optional<Tensor> found = tables.of(codes[0]);
      if (found && areWithinAStep(*found, *wanted)) return codes;
    }
  }
  return std::nullopt;
}

}  // namespace
}  // namespace recognition

bool recogniseRoundedGelus(Graph& graph) {
  bool hasCurve = false;
  graph.forEachNode(
      [&](NodeId id) { hasCurve = hasCurve || graph[id].is("erf") || graph[id].is("tanh"); });
  return hasCurve &&
         applyRewrites(graph, {{"rounded-gelu", {"quantize"}, recognition::recogniseRoundedGelu}});
}

}  // namespace reaxis
