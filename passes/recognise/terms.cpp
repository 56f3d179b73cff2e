#include "passes/recognise/terms.h"

#include <algorithm>

namespace reaxis::recognition {
namespace {

constexpr size_t kMostTerms = 4;

Terms multiplied(const Terms& left, const Terms& right) {
  Terms terms;
  for (const Term& a : left) {
    for (const Term& b : right) {
      Term& term = terms.emplace_back(Term{a.coefficient * b.coefficient, a.factors});
      term.factors.insert(term.factors.end(), b.factors.begin(), b.factors.end());
    }
  }
  return terms;
}

Terms negated(const Terms& terms) { return multiplied(terms, {Term{-1}}); }

Terms added(Terms left, const Terms& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::optional<Terms> inverseOf(Terms terms) {
  if (terms.size() != 1) return std::nullopt;
  terms[0].coefficient = 1 / terms[0].coefficient;
  for (Factor& factor : terms[0].factors) factor.divides = !factor.divides;
  return terms;
}

/// A reshape of a product is the product of the reshapes only where nothing is broadcast.
std::optional<Terms> inShape(Terms terms, const Dims& from, const Dims& to) {
  for (Term& term : terms) {
    for (Factor& factor : term.factors) {
      if (factor.shape != from) return std::nullopt;
      factor.shape = to;
    }
  }
  return terms;
}

std::optional<Terms> multiplyOut(const Graph& graph, const Node& node, ValueId whole, int depth) {
  const Terms first = termsOf(graph, node.operands[0], whole, depth);
  if (node.is("expand")) return first;
  if (node.is("neg")) return negated(first);
  if (node.is("reciprocal")) return inverseOf(first);
  if (node.is("reshape"))
    return inShape(first, graph[node.operands[0]].type.shape, graph[node.results[0]].type.shape);
  const Terms second = termsOf(graph, node.operands[1], whole, depth);
  if (node.is("add")) return added(first, second);
  if (node.is("sub")) return added(first, negated(second));
  // 0 times a NaN is not 0.
  if (first.empty() || second.empty()) return std::nullopt;
  if (node.is("mul")) return multiplied(first, second);
  const std::optional<Terms> inverse = inverseOf(second);
  return inverse ? std::optional(multiplied(first, *inverse)) : std::nullopt;
}

}  // namespace

std::optional<double> numberOf(const Graph& graph, ValueId value) {
  const Tensor* data = value == ValueId::None ? nullptr : graph.constant(value);
  if (data == nullptr || data->size() != 1 || !isFloat(data->dtype())) return std::nullopt;
  return data->values<double>()[0];
}

const Node* arithmeticOf(const Graph& graph, ValueId value) {
  if (graph[value].producer == NodeId::None || !isFloat(graph[value].type.dtype)) return nullptr;
  const Node& node = graph[graph[value].producer];
  const auto isAnyOf = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return node.is(name); });
  };
  const bool isUnary = node.operands.size() == 1 && graph[node.operands[0]].type.ranked &&
                       isAnyOf({"neg", "reciprocal", "reshape", "expand"});
  const bool isBinary = node.operands.size() == 2 && isAnyOf({"add", "sub", "mul", "div"});
  return isUnary || isBinary ? &node : nullptr;
}

Terms termsOf(const Graph& graph, ValueId value, ValueId whole, int depth) {
  if (const std::optional<double> number = numberOf(graph, value))
    return *number == 0 ? Terms{} : Terms{Term{*number}};
  const Node* node = value == whole || depth == 0 ? nullptr : arithmeticOf(graph, value);
  if (node != nullptr) {
    const std::optional<Terms> terms = multiplyOut(graph, *node, whole, depth - 1);
    if (terms && terms->size() <= kMostTerms) return *terms;
  }
  return {Term{1, {Factor{value, graph[value].type.shape}}}};
}

}  // namespace reaxis::recognition
