// Layer, group, instance and RMS norms and L2 normalisation differ only in their axes and in what
// they divide by. So this looks for such a divisor, multiplies the formula around it out, and
// compares the terms:
//
//     (x - mean) / sqrt(variance + epsilon)                     as PyTorch writes it
//     x * (scale * r) + (bias - mean * (scale * r))             as TensorFlow and JAX do
//
// A constant factor or addend that follows a norm then becomes its scale or its bias.
#include <algorithm>
#include <cmath>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/ops/support.h"
#include "passes/recognise/idioms.h"
#include "passes/recognise/spreads.h"

namespace reaxis {
namespace recognition {
namespace {

/// The operands of a `normalize`, of which the last two may be None.
struct NormOperands {
  ValueId x, scale = ValueId::None, bias = ValueId::None;
};

/// `a op b`, where None stands for the operand that changes nothing. Constants are folded.
ValueId combined(Builder& builder, const char* op, ValueId a, ValueId b) {
  if (a == ValueId::None || b == ValueId::None) return a == ValueId::None ? b : a;
  const Tensor* left = builder.graph().constant(a);
  const Tensor* right = builder.graph().constant(b);
  if (left == nullptr || right == nullptr) return builder.add(op, {a, b});
  return builder.constant(
      evaluateOp({&builtInOp(op), {}, {operandOf(*left), operandOf(*right)}}).at(0));
}

bool fitsInto(const Dims& shape, const Dims& whole) {
  return shape.size() <= whole.size() &&
         std::equal(shape.rbegin(), shape.rend(), whole.rbegin(),
                    [](const Dim& a, const Dim& b) { return a == 1 || a == b; });
}

bool isFiniteConstant(const Graph& graph, ValueId value) {
  const Tensor* data = graph.constant(value);
  return data != nullptr && std::ranges::all_of(data->values<double>(), [](double element) {
           return std::isfinite(element);
         });
}

ValueId addNorm(Builder& builder, const NormOperands& norm, const Attributes& attributes) {
  ValueIds operands = {norm.x, norm.scale, norm.bias};
  while (operands.back() == ValueId::None) operands.pop_back();
  return builder.add("normalize", operands, attributes);
}

class NormFormula {
 public:
  explicit NormFormula(const Match& match)
      : match_(match), graph_(match.graph()), result_(match.node().results[0]) {}

  Replacement find() { return findFrom(result_, kFormulaDepth); }

 private:
  Replacement findFrom(ValueId value, int depth) {
    const Node* node = arithmeticOf(graph_, value);
    if (node == nullptr) {
      const std::optional<Spread> spread = spreadOf(graph_, value);
      return spread ? normWith(value, *spread) : std::nullopt;
    }
    for (size_t i = 0; depth > 0 && i < node->operands.size(); ++i) {
      if (Replacement norm = findFrom(node->operands[i], depth - 1)) return norm;
    }
    return std::nullopt;
  }

  Replacement normWith(ValueId divisor, const Spread& spread) {
    const Lanes& lanes = spread.lanes;
    if (graph_[lanes.x].type != graph_[result_].type || !std::isfinite(spread.epsilon))
      return std::nullopt;
    Terms addends = termsOf(graph_, result_, lanes.x);
    std::optional<Term> scale = takeMultipleOf(graph_, lanes, spread.kind == "standard", addends);
    const auto isDivisor = [&](const Factor& factor) {
      return factor.value == divisor && factor.divides != spread.isInverse &&
             linesUp(graph_, factor.shape, lanes);
    };
    if (!scale || std::erase_if(scale->factors, isDivisor) != 1 || addends.size() > 1)
      return std::nullopt;
    scale->coefficient /= spread.coefficient;
    ValueIds inputs = {lanes.x};
    if (!isParameter(*scale, inputs) || (!addends.empty() && !isParameter(addends[0], inputs)) ||
        contains(inputs, divisor) || !isOnlyReader(inputs)) {
      return std::nullopt;
    }
    const NormOperands norm = {lanes.x, built(*scale, 1),
                               addends.empty() ? ValueId::None : built(addends[0], 0)};
    return ValueIds{
        addNorm(match_.builder(), norm,
                {{"kind", spread.kind}, {"axes", lanes.axes}, {"epsilon", spread.epsilon}})};
  }

  /// Lists its factors in `inputs`.
  bool isParameter(const Term& term, ValueIds& inputs) const {
    const Dims& whole = graph_[result_].type.shape;
    for (const Factor& factor : term.factors) {
      const bool isWeight = graph_.constant(factor.value) != nullptr
                                ? isFiniteConstant(graph_, factor.value)
                                : factor.shape != whole;
      if (!isWeight || factor.divides || !fitsInto(factor.shape, whole)) return false;
      inputs.push_back(factor.value);
    }
    return std::isfinite(term.coefficient);
  }

  /// None for a term that is just the number `neutral`.
  ValueId built(const Term& term, double neutral) {
    Builder& builder = match_.builder();
    ValueId value = ValueId::None;
    for (const Factor& factor : term.factors)
      value = combined(builder, "mul", value, builder.reshape(factor.value, factor.shape));
    if (term.coefficient == (term.factors.empty() ? neutral : 1)) return value;
    const Tensor number = Tensor::scalar(graph_[result_].type.dtype, term.coefficient);
    return combined(builder, "mul", value, builder.constant(number));
  }

  /// Whether nothing else reads the steps that lead from `inputs` to the result. They would
  /// otherwise be computed twice.
  bool isOnlyReader(const ValueIds& inputs) const {
    std::map<ValueId, int> reads;
    for (ValueIds pending = {result_}; !pending.empty();) {
      const ValueId value = pending.back();
      pending.pop_back();
      if (value != result_ && !match_.isInSameRegion(value)) return false;
      for (ValueId operand : graph_[graph_[value].producer].operands) {
        if (operand == ValueId::None || graph_.constant(operand) || contains(inputs, operand))
          continue;
        if (++reads[operand] == 1) pending.push_back(operand);
      }
    }
    return std::ranges::all_of(
        reads, [&](const auto& read) { return match_.readerCount(read.first) == read.second; });
  }

  const Match& match_;
  const Graph& graph_;
  ValueId result_;
};

/// Gives a norm the constant that its result is multiplied by, or that is added to it.
class NormParameters {
 public:
  explicit NormParameters(const Match& match)
      : match_(match), graph_(match.graph()), builder_(match.builder()) {}

  Replacement find() {
    const ValueIds& operands = match_.node().operands;
    if (operands.size() != 2) return std::nullopt;
    const Replacement replacement = absorb(operands[0], operands[1]);
    return replacement ? replacement : absorb(operands[1], operands[0]);
  }

 private:
  const Node* onlyReadHere(ValueId value, const char* op) const {
    const Node* node = graph_.producer(value, op);
    return node && match_.hasOneReader(value) && match_.isInSameRegion(value) ? node : nullptr;
  }

  Replacement absorb(ValueId value, ValueId constant) {
    const Node* reshape = onlyReadHere(value, "reshape");
    const Node* node = onlyReadHere(reshape ? reshape->operands[0] : value, "normalize");
    const Type& type = graph_[value].type;
    if (node == nullptr || !isFiniteConstant(graph_, constant) ||
        !fitsInto(graph_[constant].type.shape, type.shape)) {
      return std::nullopt;
    }
    ValueIds operands = node->operands;
    operands.resize(3, ValueId::None);
    NormOperands norm = {operands[0], operands[1], operands[2]};
    Attributes attributes = node->attributes;
    if (!simplifyParameter(norm.scale, 1) || !simplifyParameter(norm.bias, 0)) return std::nullopt;
    if (reshape != nullptr) {
      if (!splitChannels(graph_.op(*node), type.shape, norm, constant)) return std::nullopt;
      attributes.set("axes", Ints{2, 3});
    }
    const bool scales = match_.node().is("mul");
    if (scales && !combineInto(norm.scale, "mul", constant)) return std::nullopt;
    if ((!scales || norm.bias != ValueId::None) &&
        !combineInto(norm.bias, scales ? "mul" : "add", constant)) {
      return std::nullopt;
    }
    return ValueIds{builder_.reshape(addNorm(builder_, norm, attributes), type.shape)};
  }

  /// Drops one that changes nothing. Returns whether a constant can be combined with it.
  bool simplifyParameter(ValueId& parameter, double neutral) const {
    if (parameter == ValueId::None) return true;
    if (!isFiniteConstant(graph_, parameter)) return false;
    const Tensor& data = *graph_.constant(parameter);
    if (std::ranges::count(data.values<double>(), neutral) == data.size())
      parameter = ValueId::None;
    return data.dtype() == match_.op().results[0].dtype;
  }

  /// It declines where the result would be larger than both, or would overflow.
  bool combineInto(ValueId& parameter, const char* op, ValueId constant) {
    if (parameter != ValueId::None) {
      const Dims& own = graph_[parameter].type.shape;
      const Dims& other = graph_[constant].type.shape;
      const Dim size = product(broadcastShapes(own, other));
      if (size != product(own) && size != product(other)) return false;
    }
    parameter = combined(builder_, op, parameter, constant);
    return isFiniteConstant(graph_, parameter);
  }

  /// Whether the parameter of a value of rank `rank` varies along axis 1 alone.
  bool isPerChannel(ValueId parameter, int rank) const {
    const Tensor& data = *graph_.constant(parameter);
    const int axis = 1 - (rank - data.rank());
    return data.size() == 1 || (axis >= 0 && data.shape()[axis] == data.size());
  }

  /// PyTorch spells a group norm as a norm of [N, groups, rest] that is reshaped to `whole`, and
  /// then scaled and shifted by channel. This restates all as [N, groups, channels, rest].
  bool splitChannels(const Op& op, const Dims& whole, NormOperands& norm, ValueId& constant) {
    const Dims& own = op.shape(0);
    if (own.size() < 3 || whole.size() < 3 || op.ints("axes") != countUp(2, op.rank(0)) ||
        own[0] != whole[0] || !allStatic({own[1], whole[1]}) || own[1] == 0 ||
        !isPerChannel(constant, static_cast<int>(whole.size()))) {
      return false;
    }
    const std::optional<Dim> channels = exactDiv(whole[1], own[1]);
    if (!channels) return false;
    const Dims split = {own[0], own[1], *channels, extentOf(whole, 2, std::ssize(whole))};
    for (ValueId* parameter : {&norm.scale, &norm.bias}) {
      if (*parameter == ValueId::None || own == split) continue;
      if (!isPerChannel(*parameter, op.rank(0))) return false;
      *parameter = builder_.reshape(*parameter, {graph_.constant(*parameter)->size(), 1, 1});
    }
    const bool isNumber = graph_.constant(constant)->size() == 1;
    constant = builder_.reshape(constant, isNumber ? Dims{} : Dims{own[1], *channels, 1});
    norm.x = builder_.reshape(norm.x, split);
    return true;
  }

  const Match& match_;
  const Graph& graph_;
  Builder& builder_;
};

}  // namespace
}  // namespace recognition

bool recogniseNorms(Graph& graph) {
  bool reduces = false;
  graph.forEachNode([&](NodeId id) { reduces = reduces || graph[id].is("reduce"); });
  const auto formula = [&](const Match& match) {
    return reduces ? recognition::NormFormula(match).find() : std::nullopt;
  };
  const auto parameters = [](const Match& match) {
    return recognition::NormParameters(match).find();
  };
  return applyRewrites(graph, {{"norm-formula", {"add", "sub", "mul", "div"}, formula},
                               {"norm-parameters", {"add", "mul"}, parameters}});
}

}  // namespace reaxis
