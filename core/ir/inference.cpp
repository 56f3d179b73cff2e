#include "core/ir/inference.h"

#include <algorithm>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/ir/op_memo.h"
#include "core/ir/op_traits.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

/// Enough for the axes, widths and scales that ops take as operands.
constexpr int64_t kLongestReadList = 16;
constexpr size_t kMostRememberedOperands = 16;

struct Inference {
  const OpDef* def;
  Attributes attributes;
  /// For each operand that is left, whether it is present.
  std::vector<bool> operands;
  std::vector<Value> results;
};

void mergeAllDeclared(size_t results, const std::vector<Type>& declared,
                      const std::function<Type&(size_t)>& resultAt) {
  check(declared.empty() || declared.size() == results, "expected {} results, found {}", results,
        declared.size());
  for (size_t i = 0; i < declared.size(); ++i) mergeDeclared(resultAt(i), declared[i]);
}

std::vector<Value> inferAfresh(const Graph& graph, Node& node, const std::vector<Type>& declared) {
  Op op = inferNode(graph, node);
  mergeAllDeclared(op.results.size(), declared, [&](size_t i) -> Type& { return op.results[i]; });
  std::vector<Value> results(op.results.size());
  for (size_t i = 0; i < results.size(); ++i) results[i].contents = trackResult(op, i);
  for (size_t i = 0; i < results.size(); ++i) results[i].type = std::move(op.results[i]);
  return results;
}

/// No hook will look at its operands, so they are only checked to be the graph's.
std::vector<Value> resultsOfOpaque(const Graph& graph, const Node& node,
                                   const std::vector<Type>& declared) {
  for (ValueId operand : node.operands) {
    if (operand != ValueId::None) static_cast<void>(graph[operand]);
  }
  std::vector<Value> results(declared.size());
  for (size_t i = 0; i < declared.size(); ++i) results[i].type = declared[i];
  return results;
}

/// Half the nodes of a network are constants, and no two look alike.
std::vector<Value> resultOfConstant(const Node& node) {
  Operand facts = operandOf(node.attributes.find("value")->get<Tensor>());
  checkType(facts.type);
  std::vector<Value> results(1);
  results[0].type = std::move(facts.type);
  results[0].contents = std::move(facts.contents);
  return results;
}

/// Whether all that the op's hooks read is in the node's signature. Of the built-in ops that give
/// static shapes, some read long lists of integers, select by any data, or turn a list of floats
/// into an attribute. None reads weights.
bool isToldBySignature(const Graph& graph, const Node& node) {
  const OpDef& def = *node.def;
  const auto isUnseen = [&](ValueId operand) {
    const Tensor* data = graph.constant(operand);
    if (data == nullptr || data->size() <= kLongestReadList) return false;
    return !isSpatial(def) && (!isFloat(data->dtype()) || def.canonicalize);
  };
  // A remembered tensor would keep its file open.
  const auto isTensor = [](const Attributes::Entry& entry) {
    return entry.second.getIf<Tensor>() != nullptr;
  };
  return isBuiltIn(def) && !traitsOf(def).selects && node.regions.empty() &&
         std::ranges::none_of(node.attributes, isTensor) &&
         node.operands.size() <= kMostRememberedOperands &&
         std::ranges::none_of(node.operands, isUnseen);
}

bool isSettled(const Value& value) {
  return value.type.isStatic() && value.type.dtype != DType::Unknown &&
         (!value.contents || allStatic(*value.contents));
}

}  // namespace

bool isPlainConstant(const Node& node) {
  const Attribute* data = isConstant(node) ? node.attributes.find("value") : nullptr;
  return data != nullptr && data->getIf<Tensor>() != nullptr && node.operands.empty() &&
         node.regions.empty() && node.attributes.end() - node.attributes.begin() == 1;
}

std::vector<Value> inferNewNode(const Graph& graph, Node& node, const std::vector<Type>& declared) {
  if (isOpaque(*node.def)) return resultsOfOpaque(graph, node, declared);
  if (isPlainConstant(node) && declared.empty()) return resultOfConstant(node);
  if (!isToldBySignature(graph, node)) return inferAfresh(graph, node, declared);
  Signature signature(graph, node, kLongestReadList);
  // Symbols of one name may have other bounds in another graph.
  bool isStatic = signature.isStatic();
  forEachSymbolicDim(node.attributes, [&](const Dim& /*dim*/) { isStatic = false; });
  if (!isStatic) return inferAfresh(graph, node, declared);

  thread_local OpMemo<Inference> memo;
  const Inference* known = memo.known(signature);
  if (known == nullptr) {
    Node canonical = node;
    std::vector<Value> results = inferAfresh(graph, canonical, {});
    if (!std::ranges::all_of(results, isSettled)) return inferAfresh(graph, node, declared);
    std::vector<bool> operands;
    for (ValueId operand : canonical.operands) operands.push_back(operand != ValueId::None);
    known = &memo.remember(std::move(signature), {canonical.def, std::move(canonical.attributes),
                                                  std::move(operands), std::move(results)});
  }
  node.def = known->def;
  node.attributes = known->attributes;
  node.operands.resize(known->operands.size());
  for (size_t i = 0; i < node.operands.size(); ++i) {
    if (!known->operands[i]) node.operands[i] = ValueId::None;
  }
  std::vector<Value> results = known->results;
  mergeAllDeclared(results.size(), declared, [&](size_t i) -> Type& { return results[i].type; });
  return results;
}

}  // namespace reaxis
