#include "core/eval/fold.h"

#include <algorithm>

#include "core/eval/work.h"
#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

Replacement foldContents(Builder& builder, const Node& node) {
  const Graph& graph = builder.graph();
  const bool allKnown = std::ranges::all_of(node.results, [&](ValueId id) {
    const Value& value = graph[id];
    if (!value.contents) return false;
    // Other symbolic values would take more nodes to spell than they replace.
    const bool isList =
        value.type.dtype == DType::I64 && value.type.rank() == 1 && !node.is("dims");
    return allStatic(*value.contents) ||
           (isList && std::ranges::none_of(*value.contents, &Dim::isUnknown));
  });
  if (!allKnown) return std::nullopt;
  ValueIds values;
  for (ValueId id : node.results) {
    const Value& value = graph[id];
    values.push_back(allStatic(*value.contents)
                         ? builder.constant(Tensor::of(value.type.dtype, toInts(value.type.shape),
                                                       toInts(*value.contents)))
                         : builder.list(*value.contents));
  }
  return values;
}

bool fitsLimit(const Op& op, int64_t growthLimit) {
  double largest = 0;
  for (const Operand& operand : op.operands) {
    if (operand.data) largest = std::max(largest, static_cast<double>(operand.data->byteSize()));
  }
  double bytes = 0;
  for (const Type& result : op.results) {
    if (!result.isStatic()) return false;
    bytes += static_cast<double>(product(result.shape).value()) * byteWidth(result.dtype);
  }
  return bytes <= largest + static_cast<double>(growthLimit);
}

/// A few bytes of a file can ask for a vast window, or for vast extents beside one of 0.
bool isQuick(const Op& op) {
  constexpr double kMaxSteps = 1 << 25;
  return extraWork(op) <= kMaxSteps && std::ranges::none_of(op.operands, [](const Operand& o) {
           return o.data && o.data->size() == 0 && spannedElements(o.type.shape) > kMaxSteps;
         });
}

}  // namespace

Replacement foldNode(Builder& builder, const Node& node, int64_t growthLimit) {
  const Graph& graph = builder.graph();
  if (isOpaque(*node.def) || !node.def->folds || !node.regions.empty()) return std::nullopt;
  if (Replacement known = foldContents(builder, node)) return known;

  bool constant = std::ranges::all_of(node.operands, [&](ValueId operand) {
    return operand == ValueId::None || graph.constant(operand) != nullptr;
  });
  forEachSymbolicDim(node.attributes, [&](const Dim& /*dim*/) { constant = false; });
  if (!constant) return std::nullopt;
  const Op op = graph.op(node);
  if (!fitsLimit(op, growthLimit) || !isQuick(op)) return std::nullopt;

  std::vector<Tensor> results;
  try {
    results = evaluateOp(op);
  } catch (const Error&) {
    // Such as a division by zero in a branch that never runs: it is for run time to report.
    return std::nullopt;
  }
  ValueIds values;
  for (Tensor& result : results) values.push_back(builder.constant(std::move(result)));
  return values;
}

}  // namespace reaxis
