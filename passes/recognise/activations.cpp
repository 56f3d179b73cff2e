// GELU and hard swish are each x times a gate of x, times a number. Exporters multiply these in any
// order, so a product is compared as its list of factors.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "passes/recognise/idioms.h"

namespace reaxis {
namespace {

/// Constants in files are rounded, and often typed with few digits.
bool isClose(std::optional<double> found, double wanted) {
  return found && std::abs(*found - wanted) <= 4e-6 * std::abs(wanted);
}

struct Product {
  double coefficient = 1;
  ValueIds factors;
};

struct Gate {
  ValueId x;
  /// The product of x and the gate, times this, is the activation.
  double coefficient;
  const char* activation;
  Attributes attributes;
};

class Matcher {
 public:
  explicit Matcher(const Graph& graph) : graph_(graph) {}

  /// It looks no more than `depth` operations deep, and not into `whole`.
  Product factorsOf(ValueId value, ValueId whole, int depth = 3) const {
    if (const std::optional<double> number = scalar(value)) return {*number};
    if (value == whole || depth == 0) return {1, {value}};
    if (const Node* power = graph_.producer(value, "pow"); power && scalar(power->operands[1]) == 3)
      return {1, ValueIds(3, power->operands[0])};
    if (const Node* quotient = graph_.producer(value, "div");
        quotient != nullptr && scalar(quotient->operands[1])) {
      Product product = factorsOf(quotient->operands[0], whole, depth - 1);
      product.coefficient /= *scalar(quotient->operands[1]);
      return product;
    }
    const Node* node = graph_.producer(value, "mul");
    if (node == nullptr) return {1, {value}};
    Product product = factorsOf(node->operands[0], whole, depth - 1);
    const Product other = factorsOf(node->operands[1], whole, depth - 1);
    product.coefficient *= other.coefficient;
    product.factors.insert(product.factors.end(), other.factors.begin(), other.factors.end());
    return product;
  }

  std::optional<Gate> gateOf(ValueId value) const {
    if (const Node* node = graph_.producer(value, "hard_sigmoid")) {
      const Op op = graph_.op(*node);
      if (isClose(op.real("alpha"), 1.0 / 6) && op.real("beta") == 0.5)
        return Gate{node->operands[0], 1, "hard_swish"};
    }
    if (const Node* clip = graph_.producer(value, "clip"); clip && clip->operands.size() == 3) {
      const ValueId x = addedTo(clip->operands[0], 3);
      if (x != ValueId::None && scalar(clip->operands[1]) == 0 && scalar(clip->operands[2]) == 6)
        return Gate{x, 1.0 / 6, "hard_swish"};
    }
    const ValueId curve = addedTo(value, 1);
    if (const Node* erf = graph_.producer(curve, "erf")) {
      const ValueId x = scaledBy(erf->operands[0], 1 / std::numbers::sqrt2);
      if (x != ValueId::None) return Gate{x, 0.5, "gelu"};
    }
    if (const Node* tanh = graph_.producer(curve, "tanh")) {
      const ValueId x = cubicOf(scaledBy(tanh->operands[0], std::sqrt(2 / std::numbers::pi)));
      if (x != ValueId::None) return Gate{x, 0.5, "gelu", {{"approximate", true}}};
    }
    return std::nullopt;
  }

 private:
  std::optional<double> scalar(ValueId value) const {
    const Tensor* data = graph_.constant(value);
    if (data == nullptr || data->size() != 1 || !isFloat(data->dtype())) return std::nullopt;
    return data->values<double>()[0];
  }

  // These give x, or None where the value has another form.

  /// x + addend.
  ValueId addedTo(ValueId value, double addend) const {
    const Node* sum = graph_.producer(value, "add");
    for (int i = 0; sum != nullptr && sum->operands.size() == 2 && i < 2; ++i) {
      if (scalar(sum->operands[i]) == addend) return sum->operands[1 - i];
    }
    return ValueId::None;
  }

  /// x * factor.
  ValueId scaledBy(ValueId value, double factor) const {
    const Product product = factorsOf(value, ValueId::None, 1);
    const bool fits = product.factors.size() == 1 && isClose(product.coefficient, factor);
    return fits ? product.factors[0] : ValueId::None;
  }

  /// x + 0.044715 * x * x * x.
  ValueId cubicOf(ValueId value) const {
    const Node* sum = graph_.producer(value, "add");
    for (int i = 0; sum != nullptr && sum->operands.size() == 2 && i < 2; ++i) {
      const ValueId x = sum->operands[i];
      const Product cube = factorsOf(sum->operands[1 - i], x);
      if (cube.factors == ValueIds(3, x) && isClose(cube.coefficient, 0.044715)) return x;
    }
    return ValueId::None;
  }

  const Graph& graph_;
};

Replacement recogniseActivation(const Match& match) {
  Builder& builder = match.builder();
  const Node& node = match.node();
  const Matcher matcher(builder.graph());
  const ValueId result = node.results[0];
  for (ValueId candidate : matcher.factorsOf(result, ValueId::None).factors) {
    const std::optional<Gate> gate = matcher.gateOf(candidate);
    if (!gate || builder.type(gate->x) != builder.type(result)) continue;
    const Product product = matcher.factorsOf(result, gate->x);
    if (std::ranges::is_permutation(product.factors, ValueIds{gate->x, candidate}) &&
        isClose(product.coefficient, gate->coefficient)) {
      return ValueIds{builder.add(gate->activation, {gate->x}, gate->attributes)};
    }
  }
  return std::nullopt;
}

}  // namespace

bool recogniseActivations(Graph& graph) {
  const bool changed = applyRewrites(graph, {{"activations", {"mul", "div"}, recogniseActivation}});
  return recogniseRoundedGelus(graph) || changed;
}

}  // namespace reaxis
