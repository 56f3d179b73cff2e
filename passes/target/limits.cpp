#include "passes/target/limits.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

const Node* dequantizeOfConstant(const Graph& graph, ValueId value) {
  const Node* node = graph.producer(value, "dequantize");
  return node != nullptr && graph.constant(node->operands[0]) != nullptr ? node : nullptr;
}

}  // namespace

std::vector<Target::Limit> Target::limitsOn(const Graph& graph, const Node& node) const {
  if (isOpaque(*node.def) || !node.regions.empty() || node.operands.empty()) return {};
  const Op op = graph.op(node);
  const int rank = highestRank(op);
  Limits limits;
  if (!op.def->isView) {
    limits.require(rank <= maxRank(op), "rank", "expected a rank of at most {}, found {}",
                   maxRank(op), rank);
  } else if (op.is("transpose") && reorders(op.shape(0), op.ints("perm"))) {
    limits.require(rank <= maxTransposeRank(), "rank", "expected a rank of at most {}, found {}",
                   maxTransposeRank(), rank);
  }
  return limits.take();
}

Strings namesOf(const std::vector<Target::Limit>& limits, bool fallsBack) {
  Strings names;
  for (const Target::Limit& limit : limits) {
    if (limit.fallsBack == fallsBack) names.push_back(limit.on);
  }
  return names;
}

bool readsDequantizedWeights(const Graph& graph, const Node& node) {
  return std::ranges::any_of(node.operands, [&](ValueId operand) {
    return dequantizeOfConstant(graph, operand) != nullptr;
  });
}

Op withWeights(const Graph& graph, const Node& node) {
  Op op = graph.op(node);
  for (int i = 0; i < op.operandCount(); ++i) {
    const Node* dequantize = dequantizeOfConstant(graph, node.operands[i]);
    if (dequantize == nullptr) continue;
    const Op weights = graph.op(*dequantize);
    if (std::ranges::any_of(weights.operands,
                            [](const Operand& o) { return o.present && !o.data; }))
      continue;
    op.operands[i].data = Tensor::deferred(
        op.type(i).dtype, toInts(op.shape(i)), [weights](std::span<std::byte> out) {
          std::ranges::copy(evaluateOp(weights).at(0).bytes(), out.begin());
        });
  }
  return op;
}

}  // namespace reaxis
