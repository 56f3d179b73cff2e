#include "passes/legalize/value_bounds.h"

#include <cmath>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/ops/support.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

/// From an op and the bound of each operand, which is 0 for an absent one.
using Bound = double (*)(const Op&, const Floats&);

double countOf(const Dim& count) {
  return count.upperBound() ? static_cast<double>(*count.upperBound()) : HUGE_VAL;
}

double unit(const Op& /*op*/, const Floats& /*operands*/) { return 1; }
double first(const Op& /*op*/, const Floats& operands) { return operands[0]; }
double greatest(const Op& /*op*/, const Floats& operands) { return std::ranges::max(operands); }
double total(const Op& /*op*/, const Floats& operands) {
  return std::accumulate(operands.begin(), operands.end(), 0.0);
}

double ofWeightedSum(const Dim& terms, const Floats& operands) {
  return countOf(terms) * operands[0] * operands[1] +
         (std::ssize(operands) > kBias ? operands[kBias] : 0);
}

double ofConvolution(const Op& op, const Floats& operands) {
  Dims kernel = asChannelsFirst(op).shape(kKernel);
  kernel[op.is("conv") ? 0 : 1] = 1;
  return ofWeightedSum(product(kernel), operands);
}

// The integer kernel assumes as much of a dynamic extent, and a clip would keep it from being used.
double ofProduct(const Op& op, const Floats& operands) {
  const Dim& terms = op.shape(kA)[op.rank(kA) - (op.flag("transpose_a") ? 2 : 1)];
  return ofWeightedSum(terms.isStatic() ? terms : Dim(kLongestSumOfCodes), operands) *
         std::max(std::abs(op.real("alpha")), std::abs(op.real("beta")));
}

// No element of a lane is more than the root of its length from the mean, in deviations.
double ofNorm(const Op& op, const Floats& operands) {
  const double normalized = std::sqrt(countOf(product(permuted(op.shape(0), op.ints("axes")))));
  return normalized * (op.has(kScale) ? operands[kScale] : 1) +
         (op.has(kBias) ? operands[kBias] : 0);
}

double ofPad(const Op& op, const Floats& operands) {
  return std::max(operands[0], op.has(2) ? operands[2] : 0);
}

const std::map<std::string, Bound, std::less<>> kBounds = {
    {"abs", first},
    {"add", total},
    {"average_pool", first},
    {"cast", first},
    {"concat", greatest},
    {"conv", ofConvolution},
    {"conv_transpose", ofConvolution},
    {"depth_to_space", first},
    {"dequantize", [](const Op&, const Floats& of) { return 2 * of[kData] * of[kScale]; }},
    {"div",
     [](const Op& op, const Floats& of) {
       return op.operands[1].data && op.data(1).size() == 1 ? of[0] / of[1] : HUGE_VAL;
     }},
    {"gelu", first},
    {"hard_swish", first},
    {"leaky_relu",
     [](const Op& op, const Floats& of) { return of[0] * (1 + std::abs(op.real("alpha"))); }},
    {"matmul", ofProduct},
    {"max_pool", first},
    {"mul", [](const Op&, const Floats& of) { return of[0] * of[1]; }},
    {"normalize", ofNorm},
    {"pad", ofPad},
    {"reduce",
     [](const Op& op, const Floats& of) {
       return contains(Strings{"mean", "max", "min"}, op.text("kind")) ? of[0] : HUGE_VAL;
     }},
    {"resize",
     [](const Op& op, const Floats& of) {
       return op.text("mode") == "cubic" || op.attributes.has("outside_value") ? HUGE_VAL : of[0];
     }},
    {"sigmoid", unit},
    {"softmax", [](const Op& op, const Floats&) { return op.flag("log") ? HUGE_VAL : 1; }},
    {"space_to_depth", first},
    {"sub", total},
    {"tanh", unit},
};

class BoundFinder {
 public:
  explicit BoundFinder(const Graph& graph) : graph_(graph) {}

  double magnitude(ValueId value) {
    return value == ValueId::None ? 0 : std::max(reach(value, 1), reach(value, -1));
  }

  /// A number that no element times `sign` exceeds.
  double reach(ValueId value, int sign) {
    const auto known = known_.find({value, sign});
    if (known != known_.end()) return known->second;
    const double found = findReach(value, sign);
    return known_[{value, sign}] = std::isnan(found) ? HUGE_VAL : found;
  }

 private:
  double findReach(ValueId value, int sign) {
    const DType dtype = graph_[value].type.dtype;
    if (dtype == DType::Bool || isInteger(dtype)) return std::ldexp(1.0, bitWidth(dtype));
    if (!isFloat(dtype) || graph_[value].producer == NodeId::None) return HUGE_VAL;
    if (const Tensor* data = graph_.constant(value)) {
      double bound = -HUGE_VAL;
      for (float element : data->values<float>())
        bound = std::isnan(element) ? HUGE_VAL : std::max<double>(bound, element * double(sign));
      return bound;
    }
    return --steps_ < 0 ? HUGE_VAL : reachOf(graph_[graph_[value].producer], sign);
  }

  double reachOf(const Node& node, int sign) {
    const ValueIds& operands = node.operands;
    if (node.def->copiedOperands == 1) return reach(operands[0], sign);
    if (node.is("relu")) return sign < 0 ? 0 : std::max(reach(operands[0], sign), 0.0);
    if (node.is("max") || node.is("min") || node.is("clip")) return reachOfExtreme(node, sign);
    if (isNegation(node)) return reach(operands[0], -sign);
    if (sign < 0 && givesNoNegatives(node)) return 0;
    const auto bound = kBounds.find(node.def->name);
    if (bound == kBounds.end()) return HUGE_VAL;
    // Where the first operand has no bound, weights need not be read.
    Floats magnitudes(operands.size(), HUGE_VAL);
    for (size_t i = 0; i < operands.size() && (i == 0 || magnitudes[0] < HUGE_VAL); ++i)
      magnitudes[i] = magnitude(operands[i]);
    return bound->second(graph_.op(node), magnitudes);
  }

  bool isNegation(const Node& node) const {
    const Tensor* factor = node.is("mul") ? graph_.constant(node.operands[1]) : nullptr;
    return node.is("neg") ||
           (factor != nullptr && factor->size() == 1 && factor->values<double>()[0] == -1);
  }

  bool givesNoNegatives(const Node& node) {
    static const Strings kAlways = {"abs", "exp", "sigmoid", "sqrt", "rsqrt", "square"};
    static const Strings kOfSuchOperands = {"add", "mul", "div", "reduce"};
    const std::string& name = node.def->name;
    if (contains(kAlways, name) || (name == "mul" && node.operands[0] == node.operands[1]))
      return true;
    if (!contains(kOfSuchOperands, name)) return false;
    if (name == "reduce" && graph_.op(node).text("kind").starts_with("log")) return false;
    return std::ranges::all_of(node.operands, [&](ValueId id) { return reach(id, -1) <= 0; });
  }

  double reachOfExtreme(const Node& node, int sign) {
    double bound = reach(node.operands[0], sign);
    for (size_t i = 1; i < node.operands.size(); ++i) {
      if (node.operands[i] == ValueId::None) continue;
      const bool takesGreater = node.is("clip") ? i == 1 : node.is("max");
      const double other = reach(node.operands[i], sign);
      bound = takesGreater == (sign > 0) ? std::max(bound, other) : std::min(bound, other);
    }
    return bound;
  }

  const Graph& graph_;
  std::map<std::pair<ValueId, int>, double> known_;
  /// How many more nodes may be looked at.
  int steps_ = 256;
};

}  // namespace

double magnitudeBound(const Graph& graph, ValueId value) {
  return BoundFinder(graph).magnitude(value);
}

bool isNeverNegative(const Graph& graph, ValueId value) {
  return BoundFinder(graph).reach(value, -1) <= 0;
}

bool fitsInI32(const Graph& graph, ValueId value) {
  static const Strings kGivePositions = {"arg_reduce", "non_max_suppression", "non_zero", "top_k"};
  while (graph[value].type.dtype == DType::I64 && graph[value].producer != NodeId::None) {
    const Node& node = graph[graph[value].producer];
    if (contains(kGivePositions, node.def->name) && value == node.results.back()) return true;
    if (node.def->copiedOperands != 1 && !node.is("cast")) return false;
    value = node.operands[0];
  }
  const DType dtype = graph[value].type.dtype;
  return dtype == DType::I32 || (isInteger(dtype) && bitWidth(dtype) < 32);
}

}  // namespace reaxis
