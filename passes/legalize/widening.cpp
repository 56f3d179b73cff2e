#include "passes/legalize/widening.h"

#include <algorithm>
#include <span>

#include "core/ir/op_hooks.h"
#include "passes/legalize/expression.h"
#include "passes/target/limits.h"
#include "reaxis/error.h"

namespace reaxis::legalization {
namespace {

bool holdsEveryValue(DType wide, DType narrow) {
  if (isFloat(wide)) return bitWidth(narrow) <= 16;
  return !isFloat(narrow) && bitWidth(narrow) < bitWidth(wide);
}

/// Whether it gives elements back, or tells zeros from the rest.
bool onlyMoves(const Op& op) {
  if (op.is("resize")) return op.text("mode") == "nearest";
  return contains(Strings{"non_zero", "one_hot", "pad", "trilu", "where"}, op.def->name);
}

/// Whether its integers wrap around, so that their sign does not matter.
bool wraps(const Op& op) {
  if (op.is("reduce")) return contains(Strings{"sum", "prod", "sum_square"}, op.text("kind"));
  return contains(Strings{"add", "cumulative", "einsum", "matmul", "mul", "neg", "sub", "xor"},
                  op.def->name);
}

/// Whether it works on bits or can overflow, so that floats would give other values.
bool needsIntegers(const Op& op) {
  return wraps(op) ||
         contains(Strings{"abs", "and", "bit_cast", "bit_not", "det", "not", "or", "pow", "prelu",
                          "shift_left", "shift_right", "square", "xor"},
                  op.def->name);
}

/// Whether it can make a fraction of booleans, which is true, but which an integer would hold as 0.
bool makesFractions(const Op& op) {
  if (op.is("reduce")) return op.text("kind") == "log_sum";
  return (op.is("resize") || op.is("grid_sample")) && op.text("mode") != "nearest";
}

/// The types in which the op gives what it gives in `narrow`, the best first.
std::vector<DType> standInsFor(const Op& op, DType narrow) {
  if (narrow == DType::Bool && makesFractions(op)) return {DType::F32};
  std::vector<DType> types = {DType::I32, DType::I64, DType::F32};
  std::erase_if(types, [&](DType wide) { return !holdsEveryValue(wide, narrow); });
  if (!isFloat(narrow) && needsIntegers(op)) std::erase(types, DType::F32);
  if (!isInteger(narrow) || bitWidth(narrow) < 32) return types;
  if (isUnsigned(narrow) && (onlyMoves(op) || wraps(op)))
    types.push_back(narrow == DType::U32 ? DType::I32 : DType::I64);
  if (bitWidth(narrow) == 32 && op.is("max_pool")) types.push_back(DType::F64);
  return types;
}

/// The first operand with elements to work on. Those before it are conditions and indices.
int firstDataOperand(const Op& op) {
  if (op.is("where")) return 1;
  return op.is("one_hot") ? 2 : 0;
}

}  // namespace

Replacement Widening::widen(Builder& builder, const Node& node) {
  const Op op = builder.graph().op(node);
  if (!op.has(0) || isOpaque(*op.def) || !node.regions.empty()) return std::nullopt;
  const DType data = op.type(firstDataOperand(op)).dtype;
  if (Replacement results = widenOperands(builder, node, op, data)) return results;
  // Scales and other parameters may have a float type of their own.
  const auto parameter = std::ranges::find_if(op.operands, [&](const Operand& operand) {
    const DType dtype = operand.type.dtype;
    return operand.present && dtype != data && isFloat(dtype) && bitWidth(dtype) == 16;
  });
  if (parameter == op.operands.end()) return std::nullopt;
  return widenOperands(builder, node, op, parameter->type.dtype);
}

Replacement Widening::widenOperands(Builder& builder, const Node& node, const Op& op,
                                    DType narrow) {
  const Graph& graph = builder.graph();
  if (!isComputable(narrow)) return std::nullopt;
  std::vector<NodeId>& nodes = builder.graph()[builder.region()].nodes;
  const size_t firstNew = nodes.size();
  for (DType wide : standInsFor(op, narrow)) {
    Node twin = node;
    // A zero point gives the codes their type.
    const size_t end = op.is("quantize") ? 2 : twin.operands.size();
    for (ValueId& operand : std::span(twin.operands).first(end).subspan(firstDataOperand(op))) {
      if (operand != ValueId::None && builder.type(operand).dtype == narrow)
        operand = widened(builder, operand, wide);
    }
    ValueIds results;
    try {
      results = builder.insert(std::move(twin));
    } catch (const Error&) {
      // The op is not defined for that type, as xor is not for floats.
      nodes.resize(firstNew);
      continue;
    }
    const std::vector<Target::Limit> limits = target_.limitsOn(graph, graph[nodes.back()]);
    if (contains(namesOf(limits, false), "type")) {
      nodes.resize(firstNew);
      continue;
    }
    for (size_t i = 0; i < results.size(); ++i) {
      if (builder.type(results[i]).dtype == op.results[i].dtype) continue;
      results[i] = builder.add("cast", {results[i]}, {{"to", op.results[i].dtype}});
      if (isFloat(narrow) && bitWidth(narrow) == 16) narrowed_.insert(results[i]);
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
