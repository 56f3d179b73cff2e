// Ops that file formats have and accelerators lack or get wrong, as ops that accelerators run.
#include <cmath>

#include "core/ops/pad.h"
#include "core/tensor/minifloat.h"
#include "passes/legalize/decomposition.h"
#include "passes/legalize/value_bounds.h"

namespace reaxis::legalization {
namespace {

Replacement logSoftmaxInSteps(const Original& op) {
  if (!op.flag("log")) return std::nullopt;
  const auto reduced = [&](Expression x, const char* kind) {
    return x.apply("reduce", {}, {{"kind", kind}, {"axes", op.ints("axes")}, {"keep_dims", true}});
  };
  const Expression shifted = op.x() - reduced(op.x(), "max");
  return shifted - reduced(shifted.apply("exp"), "sum").apply("log");
}

// For integers, -1 - x reverses the order without overflow.
Replacement findLeastByNegating(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (op.text("kind") != "min" || dtype == DType::Bool) return std::nullopt;
  Attributes greatest = op.attributes;
  greatest.set("kind", "max");
  return op.again(isFloat(dtype) ? -op.x() : -1 - op.x(), greatest);
}

Replacement dampBySlicing(const Original& op) {
  const int64_t size = op.integer("size");
  Dims low(op.rank(0), 0);
  Dims high = low;
  low[1] = (size - 1) / 2;
  high[1] = size / 2;
  const Expression squares = (op.x() * op.x()).padded(low, high);
  Expression sum = squares.sliced(1, 0, op.shape(0)[1]);
  for (int64_t step = 1; step < size; ++step) sum = sum + squares.sliced(1, step, op.shape(0)[1]);
  const Expression base = sum * (op.real("alpha") / static_cast<double>(size)) + op.real("bias");
  return op.x() / base.apply("pow", {base.number(op.real("beta"))});
}

Expression raisedTo(Expression x, int64_t exponent) {
  if (exponent == 1) return x;
  const Expression root = raisedTo(x, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * x;
}

Replacement powerBySquaring(const Original& op) {
  constexpr double kHighest = 16;
  const std::optional<Tensor>& data = op.operands[1].data;
  if (!data || data->size() != 1 || op.type(0) != op.result() || !isFloat(op.type(0).dtype))
    return std::nullopt;
  const double exponent = data->values<double>()[0];
  if (exponent == 0 || exponent != std::round(exponent) || std::abs(exponent) > kHighest)
    return std::nullopt;
  return raisedTo(exponent < 0 ? 1 / op.x() : op.x(), std::llround(std::abs(exponent)));
}

Replacement accumulateForwards(const Original& op) {
  const bool excludes = op.flag("exclusive");
  if (op.has(1) || op.text("kind") != "sum" || (!excludes && !op.flag("reverse")))
    return std::nullopt;
  const auto turned = [&](Expression x) {
    return op.flag("reverse") ? x.apply("flip", {}, {{"axes", Ints{op.axis()}}}) : x;
  };
  Expression x = turned(op.x());
  if (excludes) {
    Dims low(op.rank(0), 0);
    low[op.axis()] = 1;
    x = x.padded(low, Dims(op.rank(0), 0)).sliced(op.axis(), 0, op.shape(0)[op.axis()]);
  }
  return turned(x.apply("cumulative", {}, {{"axis", op.axis()}}));
}

Replacement findAlongMiddleAxis(const Original& op) {
  if (op.axis() != op.rank(0) - 1) return std::nullopt;
  Attributes attributes = op.attributes;
  attributes.set("axis", 1);
  return op.again(op.x().reshaped(around(op.shape(0), op.axis())), attributes)
      .reshaped(op.result().shape);
}

// Among equal elements the first wins, so the padding is never found.
Replacement findInWholeVectors(const Original& op) {
  constexpr int64_t kLanes = 4;
  const Dim& extent = op.shape(0)[op.axis()];
  if (!op.flag("largest") || !isFloat(op.type(0).dtype) || !extent.isStatic() ||
      extent.value() % kLanes == 0)
    return std::nullopt;
  Dims high(op.rank(0), 0);
  high[op.axis()] = kLanes - extent.value() % kLanes;
  Node padded = op.node;
  padded.operands[0] = op.x().padded(Dims(op.rank(0), 0), high, -HUGE_VAL);
  return op.builder.insert(padded, op.results);
}

/// Whether a max pool finds the same elements if it ignores this pad.
bool neverWins(const Graph& graph, const Node& pad) {
  const Op op = graph.op(pad);
  if (!op.has(kPadValue)) return isNeverNegative(graph, pad.operands[0]);
  return op.operands[kPadValue].data &&
         op.data(kPadValue).values<double>()[0] <= -largestFinite(op.type(0).dtype);
}

/// A product with 1 keeps a back end from merging a pad into its reader.
Replacement readCopyOfPad(const Original& op) {
  const Graph& graph = op.builder.graph();
  const Node* pad = graph.producer(op.x(), "pad");
  if (pad == nullptr || !isFloat(op.type(0).dtype) || (op.is("max_pool") && neverWins(graph, *pad)))
    return std::nullopt;
  Node reader = op.node;
  reader.operands[0] = op.x() * op.x().number(1);
  return op.builder.insert(reader, op.results);
}

}  // namespace

Decompositions standInDecompositions() {
  constexpr Stage kLate = Stage::AfterLayout;
  return {
      {"log-softmax-in-steps", {"softmax"}, {"op"}, onFloats(logSoftmaxInSteps), kLate},
      {"arg-max-of-negation", {"arg_reduce"}, {"op"}, findLeastByNegating, kLate},
      {"lrn-by-slicing", {"lrn"}, {"op"}, onFloats(dampBySlicing)},
      {"pow-by-squaring", {"pow"}, {"whole_exponent"}, powerBySquaring, Stage::Formulas},
      {"cumulative-forwards", {"cumulative"}, {"direction"}, accumulateForwards, kLate},
      {"arg-reduce-along-middle-axis", {"arg_reduce"}, {"length"}, findAlongMiddleAxis, kLate},
      {"top-k-after-pad", {"top_k"}, {"length"}, findInWholeVectors, kLate},
      {"copy-after-pad",
       {"conv", "average_pool", "max_pool"},
       {"merged_pad"},
       readCopyOfPad,
       kLate,
       true},
  };
}

}  // namespace reaxis::legalization
