#include "passes/recognise/spreads.h"

#include <algorithm>
#include <cmath>

#include "core/support/permutation.h"

namespace reaxis::recognition {
namespace {

/// Constants such as 1 / 384 are rounded in files.
bool isAbout(double found, double wanted) {
  return std::abs(found - wanted) <= 1e-6 * std::abs(wanted);
}

/// `coefficient` times a sum or a mean of each lane, or of the squares in it.
struct Total {
  Lanes lanes;
  double coefficient = 1;
  bool isMean = false;
  bool isCentred = false;
};

/// A value and a number that an op combines.
struct WithNumber {
  ValueId value;
  double number;
};

class Statistics {
 public:
  explicit Statistics(const Graph& graph) : graph_(graph) {}

  std::optional<Spread> spread(ValueId value) const {
    const std::optional<WithNumber> least = lowerBounded(value);
    if (!least) return unboundedSpread(value);
    std::optional<Spread> norm = unboundedSpread(unshaped(least->value));
    if (!norm || norm->kind != "l2" || norm->isInverse || least->number < 0) return std::nullopt;
    norm->epsilon = std::max(norm->epsilon, least->number / norm->coefficient);
    return norm;
  }

  /// The number that the mean of each lane is multiplied by to give `value`.
  std::optional<double> multipleOfMean(ValueId value, const Lanes& lanes) const {
    const std::optional<Total> total = totalOf(value, "sum");
    return total && total->lanes == lanes ? coefficientOfMean(*total) : std::nullopt;
  }

 private:
  ValueId unshaped(ValueId value) const {
    const Node* reshape = graph_.producer(value, "reshape");
    return reshape != nullptr ? reshape->operands[0] : value;
  }

  std::optional<WithNumber> withNumber(ValueId value, const char* op) const {
    const Node* node = graph_.producer(value, op);
    for (int i = 0; node != nullptr && node->operands.size() == 2 && i < 2; ++i) {
      if (const std::optional<double> number = numberOf(graph_, node->operands[1 - i]))
        return WithNumber{node->operands[i], *number};
    }
    return std::nullopt;
  }

  std::optional<WithNumber> lowerBounded(ValueId value) const {
    const Node* clip = graph_.producer(value, "clip");
    if (clip == nullptr) return withNumber(value, "max");
    ValueIds operands = clip->operands;
    operands.resize(3, ValueId::None);
    const std::optional<double> least = numberOf(graph_, operands[1]);
    if (!least || operands[2] != ValueId::None) return std::nullopt;
    return WithNumber{operands[0], *least};
  }

  std::optional<WithNumber> powerOf(ValueId value) const {
    for (const auto& [op, exponent] : {std::pair{"sqrt", 0.5}, {"rsqrt", -0.5}, {"square", 2}}) {
      if (const Node* node = graph_.producer(value, op))
        return WithNumber{node->operands[0], exponent};
    }
    const Node* product = graph_.producer(value, "mul");
    if (product != nullptr && product->operands[0] == product->operands[1])
      return WithNumber{product->operands[0], 2};
    const Node* power = graph_.producer(value, "pow");
    const Tensor* exponent = power != nullptr ? graph_.constant(power->operands[1]) : nullptr;
    if (exponent == nullptr || exponent->size() != 1 ||
        graph_[value].type != graph_[power->operands[0]].type) {
      return std::nullopt;
    }
    return WithNumber{power->operands[0], exponent->values<double>()[0]};
  }

  /// None if `value` is no square.
  ValueId rootOf(ValueId value) const {
    const std::optional<WithNumber> power = powerOf(value);
    if (!power || power->number != 2) return ValueId::None;
    const Node* magnitude = graph_.producer(power->value, "abs");
    return magnitude != nullptr ? magnitude->operands[0] : power->value;
  }

  /// A multiple of a reduction of that kind. A mean counts as a sum.
  std::optional<Total> totalOf(ValueId value, std::string_view kind) const {
    const Terms terms = termsOf(graph_, value, ValueId::None, 3);
    if (terms.size() != 1 || terms[0].factors.size() != 1) return std::nullopt;
    const Factor& factor = terms[0].factors[0];
    const Node* node = graph_.producer(factor.value, "reduce");
    if (node == nullptr || node->operands.size() > 1 || factor.divides ||
        product(factor.shape) != product(graph_[value].type.shape)) {
      return std::nullopt;
    }
    const Op op = graph_.op(*node);
    const bool isMean = op.text("kind") == "mean";
    Ints axes = op.ints("axes");
    std::erase_if(axes, [&](int64_t axis) { return op.shape(0)[axis] == 1; });
    if ((isMean ? "sum" : op.text("kind")) != kind || axes.empty()) return std::nullopt;
    return Total{{node->operands[0], axes}, terms[0].coefficient, isMean};
  }

  std::optional<double> coefficientOfMean(const Total& total) const {
    if (total.isMean) return total.coefficient;
    const Dim count = product(permuted(graph_[total.lanes.x].type.shape, total.lanes.axes));
    if (!count.isStatic()) return std::nullopt;
    return total.coefficient * static_cast<double>(count.value());
  }

  std::optional<Total> squaresOf(ValueId value) const {
    std::optional<Total> total = totalOf(value, "sum");
    if (!total) return totalOf(value, "sum_square");
    total->lanes.x = rootOf(total->lanes.x);
    return total->lanes.x != ValueId::None ? total : std::nullopt;
  }

  /// The same total, of the value that was centred before it was squared, if there is one.
  Total beforeCentring(const Total& squares) const {
    const ValueId squared = squares.lanes.x;
    const Node* difference = arithmeticOf(graph_, squared);
    for (ValueId x : difference != nullptr ? difference->operands : ValueIds{}) {
      if (graph_[x].type != graph_[squared].type) continue;
      const Lanes lanes = {x, squares.lanes.axes};
      Terms terms = termsOf(graph_, squared, x);
      const std::optional<Term> multiple = takeMultipleOf(graph_, lanes, true, terms);
      if (multiple && terms.empty() && multiple->factors.empty() &&
          std::abs(multiple->coefficient) == 1) {
        return {lanes, squares.coefficient, squares.isMean, true};
      }
    }
    return squares;
  }

  /// The mean of the squares less the square of the mean, which may be kept from going below 0.
  std::optional<Total> varianceByMoments(ValueId value) const {
    const std::optional<WithNumber> least = lowerBounded(value);
    if (least && least->number == 0) value = least->value;
    if (const Node* relu = graph_.producer(value, "relu")) value = relu->operands[0];
    const Node* difference = graph_.producer(value, "sub");
    if (difference == nullptr) return std::nullopt;
    const ValueIds& moments = difference->operands;
    const std::optional<Total> squares = squaresOf(moments[0]);
    const ValueId mean = rootOf(moments[1]);
    if (!squares || mean == ValueId::None || graph_[moments[0]].type != graph_[moments[1]].type ||
        !isAbout(coefficientOfMean(*squares).value_or(0), 1) ||
        !isAbout(multipleOfMean(mean, squares->lanes).value_or(0), 1)) {
      return std::nullopt;
    }
    return Total{squares->lanes, 1, true, true};
  }

  std::optional<Total> varianceOf(ValueId value) const {
    const std::optional<Total> squares = squaresOf(value);
    return squares ? beforeCentring(*squares) : varianceByMoments(unshaped(value));
  }

  /// The spread that is the square root of `value`.
  std::optional<Spread> spreadFromSquare(ValueId value) const {
    const std::optional<WithNumber> shifted = withNumber(value, "add");
    const WithNumber least = lowerBounded(value).value_or(WithNumber{value, 0});
    const std::optional<Total> sum = squaresOf(least.value);
    if (sum && !sum->isMean && sum->coefficient > 0 && least.number >= 0) {
      return Spread{sum->lanes, "l2", std::sqrt(least.number / sum->coefficient),
                    std::sqrt(sum->coefficient)};
    }
    const std::optional<Total> variance = varianceOf(shifted ? shifted->value : value);
    double coefficient = variance ? coefficientOfMean(*variance).value_or(0) : 0;
    const double epsilon = shifted ? shifted->number : 0;
    if (!(coefficient > 0 && epsilon >= 0)) return std::nullopt;
    if (isAbout(coefficient, 1)) coefficient = 1;
    return Spread{variance->lanes, variance->isCentred ? "standard" : "rms", epsilon / coefficient,
                  std::sqrt(coefficient)};
  }

  std::optional<Spread> unboundedSpread(ValueId value) const {
    if (graph_.producer(value, "reduce") != nullptr) {
      const std::optional<Total> norm = totalOf(value, "l2");
      return norm ? std::optional(Spread{norm->lanes, "l2"}) : std::nullopt;
    }
    const std::optional<WithNumber> root = powerOf(value);
    if (!root || std::abs(root->number) != 0.5) return std::nullopt;
    std::optional<Spread> spread = spreadFromSquare(unshaped(root->value));
    if (spread) spread->isInverse = root->number < 0;
    return spread;
  }

  const Graph& graph_;
};

}  // namespace

std::optional<Spread> spreadOf(const Graph& graph, ValueId value) {
  return Statistics(graph).spread(value);
}

bool linesUp(const Graph& graph, const Dims& shape, const Lanes& lanes) {
  Dims wanted = graph[lanes.x].type.shape;
  for (int64_t axis : lanes.axes) wanted[axis] = 1;
  while (wanted.size() > shape.size() && wanted.front() == 1) wanted.erase(wanted.begin());
  return wanted == shape;
}

std::optional<Term> takeMultipleOf(const Graph& graph, const Lanes& lanes, bool isCentred,
                                   Terms& terms) {
  // Takes out the first term with a factor that `weigh` gives a number for, which replaces it.
  const auto take = [&](const auto& weigh) -> std::optional<Term> {
    for (auto term = terms.begin(); term != terms.end(); ++term) {
      for (size_t i = 0; i < term->factors.size(); ++i) {
        const std::optional<double> weight = weigh(term->factors[i]);
        if (!weight || term->factors[i].divides) continue;
        Term rest = {term->coefficient * *weight, term->factors};
        rest.factors.erase(rest.factors.begin() + static_cast<ptrdiff_t>(i));
        terms.erase(term);
        return rest;
      }
    }
    return std::nullopt;
  };
  std::optional<Term> ofData = take([&](const Factor& factor) {
    const bool isData = factor.value == lanes.x && factor.shape == graph[lanes.x].type.shape;
    return isData ? std::optional(1.0) : std::nullopt;
  });
  if (!ofData || !isCentred) return ofData;
  const std::optional<Term> ofMean = take([&](const Factor& factor) {
    return linesUp(graph, factor.shape, lanes)
               ? Statistics(graph).multipleOfMean(factor.value, lanes)
               : std::nullopt;
  });
  const bool cancels = ofMean && isAbout(-ofMean->coefficient, ofData->coefficient) &&
                       std::ranges::is_permutation(ofMean->factors, ofData->factors);
  return cancels ? ofData : std::nullopt;
}

}  // namespace reaxis::recognition
