#include "passes/legalize/widening.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "passes/legalize/expression.h"
#include "reaxis/error.h"

namespace reaxis::legalization {
namespace {

bool holdsEveryValue(DType wide, DType narrow) {
  if (isFloat(wide)) return bitWidth(narrow) <= 16;
  return !isFloat(narrow) && bitWidth(narrow) < bitWidth(wide);
}

/// The type of the elements that it works on, as opposed to indices and conditions.
DType dataTypeOf(const Op& op) {
  const DType result = op.results[0].dtype;
  const bool keepsType =
      std::ranges::any_of(op.operands.begin() + 1, op.operands.end(),
                          [&](const Operand& o) { return o.type.dtype == result; });
  return op.type(0).dtype == DType::Bool && keepsType ? result : op.type(0).dtype;
}

}  // namespace

Replacement Widening::widen(Builder& builder, const Node& node) {
  const Graph& graph = builder.graph();
  const Op op = graph.op(node);
  if (!op.has(0) || isOpaque(*op.def) || !node.regions.empty()) return std::nullopt;
  const DType narrow = dataTypeOf(op);
  if (!isComputable(narrow)) return std::nullopt;
  std::vector<NodeId>& nodes = builder.graph()[builder.region()].nodes;
  const size_t firstNew = nodes.size();
  for (DType wide : {DType::I32, DType::I64, DType::F32}) {
    if (!holdsEveryValue(wide, narrow)) continue;
    nodes.resize(firstNew);
    Node twin = node;
    for (ValueId& operand : twin.operands) {
      if (operand != ValueId::None && builder.type(operand).dtype == narrow)
        operand = widened(builder, operand, wide);
    }
    ValueIds results;
    try {
      results = builder.insert(std::move(twin));
    } catch (const Error&) {
      continue;  // The op is not defined for that type, as xor is not for floats.
    }
    const std::vector<Target::Limit> limits = target_.limitsOn(graph, graph[nodes.back()]);
    if (std::ranges::count(limits, "type", &Target::Limit::on) > 0) continue;
    for (size_t i = 0; i < results.size(); ++i) {
      if (builder.type(results[i]).dtype == op.results[i].dtype) continue;
      results[i] = builder.add("cast", {results[i]}, {{"to", op.results[i].dtype}});
      if (isFloat(narrow)) narrowed_.insert(results[i]);
    }
    return results;
  }
  return std::nullopt;
}

ValueId Widening::widened(Builder& builder, ValueId value, DType wide) const {
  if (!narrowed_.contains(value)) return Expression(builder, value).cast(wide);
  return builder.graph()[builder.graph()[value].producer].operands[0];
}

}  // namespace reaxis::legalization
