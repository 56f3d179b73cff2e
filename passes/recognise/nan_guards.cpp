// PyTorch's attention gives zeros for a row that is masked whole, where a softmax gives NaN:
//
//     %p = softmax(add(%scores, %mask))
//     %y = where(is_nan(%p), 0, %p)       =>  %y = %p
//
// Accelerators run none of that guard. It is dropped where the mask leaves an element in every row,
// and becomes a factor for each row where the mask is chosen at run time. Both assume that scores,
// which are the results of matrix products, are finite and far from overflowing.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ops/lanes.h"
#include "passes/recognise/idioms.h"

namespace reaxis {
namespace {

constexpr double kLargestFloat = std::numeric_limits<float>::max();

std::optional<double> onlyElement(const Graph& graph, ValueId value) {
  const Tensor* data = graph.constant(value);
  if (data == nullptr || data->size() != 1) return std::nullopt;
  return data->values<double>()[0];
}

/// The value that `condition` tests for NaN, or else None.
ValueId testedForNan(const Graph& graph, ValueId condition) {
  if (const Node* test = graph.producer(condition, "is_nan")) return test->operands[0];
  const Node* negation = graph.producer(condition, "not");
  const Node* equal =
      negation != nullptr ? graph.producer(negation->operands[0], "equal") : nullptr;
  return equal != nullptr && equal->operands[0] == equal->operands[1] ? equal->operands[0]
                                                                      : ValueId::None;
}

/// Bounds the magnitudes of a softmax's operand, with scores counted as 0.
class Logits {
 public:
  Logits(const Graph& graph, const Node& softmax)
      : graph_(graph),
        rank_(graph[softmax.operands[0]].type.rank()),
        axes_(graph.op(softmax).ints("axes")) {}

  bool areModerate(ValueId value) { return ofAll(value) <= std::sqrt(kLargestFloat); }
  bool leaveAnElementInEachRow(ValueId value) { return ofEachRow(value) <= kLargestFloat; }

  /// The axes along which the rows run, in a value that is broadcast against the operand.
  Ints rowAxesOf(int rank) const {
    Ints axes;
    for (int64_t axis : axes_) {
      if (axis >= rank_ - rank) axes.push_back(axis - (rank_ - rank));
    }
    return axes;
  }

 private:
  /// Null for an argument, and once the search has gone on for long.
  const Node* producerOf(ValueId value) {
    const NodeId id = graph_[value].producer;
    return id == NodeId::None || --steps_ < 0 ? nullptr : &graph_[id];
  }

  double ofAll(ValueId value) {
    const DType dtype = graph_[value].type.dtype;
    if (dtype == DType::Bool) return 1;
    if (isInteger(dtype)) return std::ldexp(1.0, bitWidth(dtype));
    if (const Tensor* data = graph_.constant(value)) {
      double bound = 0;
      for (double element : data->values<double>())
        bound = std::isnan(element) ? HUGE_VAL : std::max(bound, std::abs(element));
      return bound;
    }
    const Node* node = producerOf(value);
    return node != nullptr ? ofAll(*node) : HUGE_VAL;
  }

  double ofAll(const Node& node) {
    const ValueIds& in = node.operands;
    if (node.is("matmul") || node.is("einsum")) return 0;
    if (node.is("tanh") || node.is("sigmoid")) return ofAll(in[0]) <= kLargestFloat ? 1 : HUGE_VAL;
    // A cast to a narrow float may overflow.
    const bool keepsRange = node.is("cast") && graph_[node.results[0]].type.dtype == DType::F32;
    if (node.def->copiedOperands == 1 || keepsRange || node.is("neg")) return ofAll(in[0]);
    if (node.is("where")) return std::max(ofAll(in[1]), ofAll(in[2]));
    if (in.size() != 2) return HUGE_VAL;
    if (node.is("add") || node.is("sub")) return ofAll(in[0]) + ofAll(in[1]);
    double bound = HUGE_VAL;
    if (node.is("mul")) bound = ofAll(in[0]) * ofAll(in[1]);
    if (node.is("div")) bound = ofAll(in[0]) / std::abs(onlyElement(graph_, in[1]).value_or(0));
    return std::isnan(bound) ? HUGE_VAL : bound;
  }

  /// A bound on some element of each row. It is infinite too if any element may be NaN or +inf.
  double ofEachRow(ValueId value) {
    if (const Tensor* mask = graph_.constant(value)) return ofEachRow(*mask);
    const Node* node = producerOf(value);
    if (node != nullptr && node->is("add") && node->operands.size() == 2) {
      const ValueId a = node->operands[0];
      const ValueId b = node->operands[1];
      const double boundOfA = ofAll(a);
      return boundOfA <= kLargestFloat ? boundOfA + ofEachRow(b) : ofEachRow(a) + ofAll(b);
    }
    if (node != nullptr && node->is("where") && graph_.constant(node->operands[0]) != nullptr) {
      for (int masked : {1, 2}) {
        if (onlyElement(graph_, node->operands[masked]) == -HUGE_VAL &&
            occursInEachRow(*graph_.constant(node->operands[0]), masked == 2 ? 1 : 0))
          return ofAll(node->operands[3 - masked]);
      }
    }
    return ofAll(value);
  }

  double ofEachRow(const Tensor& mask) const {
    double bound = 0;
    visitLanes<double>(mask, rowAxesOf(mask.rank()), [&](std::span<double> row) {
      double least = HUGE_VAL;
      for (double element : row) {
        if (std::isnan(element) || element == HUGE_VAL) bound = HUGE_VAL;
        least = std::min(least, std::abs(element));
      }
      bound = std::max(bound, least);
    });
    return bound;
  }

  bool occursInEachRow(const Tensor& flags, int64_t wanted) const {
    bool occurs = true;
    visitLanes<int64_t>(flags, rowAxesOf(flags.rank()),
                        [&](std::span<int64_t> row) { occurs = occurs && contains(row, wanted); });
    return occurs;
  }

  const Graph& graph_;
  int rank_;
  Ints axes_;
  int steps_ = 256;
};

/// For `scores + where(condition, 0, -inf)`: the mask becomes finite, and a row that it covers
/// whole is multiplied by 0.
Replacement zeroMaskedRows(Builder& builder, const Node& softmax) {
  const Graph& graph = builder.graph();
  const Node* sum = graph.producer(softmax.operands[0], "add");
  if (sum == nullptr || sum->operands.size() != 2) return std::nullopt;
  const bool maskIsFirst = graph.producer(sum->operands[1], "where") == nullptr;
  const Node* mask = graph.producer(sum->operands[maskIsFirst ? 0 : 1], "where");
  const ValueId scores = sum->operands[maskIsFirst ? 1 : 0];
  Logits logits(graph, softmax);
  if (mask == nullptr || !logits.areModerate(scores)) return std::nullopt;
  const bool keepsWhereTrue = onlyElement(graph, mask->operands[1]) == 0;
  if (onlyElement(graph, mask->operands[keepsWhereTrue ? 1 : 2]) != 0 ||
      onlyElement(graph, mask->operands[keepsWhereTrue ? 2 : 1]) != -HUGE_VAL)
    return std::nullopt;

  // A choice, unlike a product with the flags, survives a GPU's rounding of the number to -inf.
  ValueIds choices = mask->operands;
  choices[keepsWhereTrue ? 2 : 1] =
      builder.constant(Tensor::scalar(DType::F32, -kLargestFloat / 2));
  const ValueId finiteMask = builder.add("where", choices);
  const ValueId weights =
      builder.add("softmax", {builder.add("add", {scores, finiteMask})}, softmax.attributes);
  ValueId kept = builder.reshape(builder.add("cast", {choices[0]}, {{"to", DType::F32}}),
                                 builder.type(finiteMask).shape);
  if (!keepsWhereTrue)
    kept = builder.add("sub", {builder.constant(Tensor::scalar(DType::F32, 1)), kept});
  const Ints axes = logits.rowAxesOf(builder.type(kept).rank());
  const ValueId isOpen =
      builder.add("reduce", {kept}, {{"kind", "max"}, {"axes", axes}, {"keep_dims", true}});
  return ValueIds{builder.add("mul", {weights, isOpen})};
}

Replacement dropNanGuard(const Match& match) {
  const Graph& graph = match.graph();
  const ValueId weights = match.operand(2);
  const Node* softmax = match.producer(2, "softmax");
  if (softmax == nullptr || testedForNan(graph, match.operand(0)) != weights ||
      graph[weights].type.dtype != DType::F32 || graph[weights].type != match.op().results[0])
    return std::nullopt;
  if (Logits(graph, *softmax).leaveAnElementInEachRow(softmax->operands[0]))
    return ValueIds{weights};
  if (onlyElement(graph, match.operand(1)) != 0 || graph.op(*softmax).flag("log"))
    return std::nullopt;
  return zeroMaskedRows(match.builder(), *softmax);
}

}  // namespace

bool recogniseNanGuards(Graph& graph) {
  return applyRewrites(graph, {{"guards", {"where"}, dropNanGuard}});
}

}  // namespace reaxis
