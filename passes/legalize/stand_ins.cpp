// Ops that file formats have and accelerators lack, as ops that accelerators have.
#include <cmath>

#include "core/ops/slice.h"
#include "passes/legalize/decomposition.h"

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

Replacement gatherByList(const Original& op) {
  if (op.rank(1) == 1) return std::nullopt;
  return op.x()
      .apply("gather", {op.operand(1).reshaped({product(op.shape(1))})}, op.attributes)
      .reshaped(op.result().shape);
}

Expression gatheredRange(Expression x, int axis, const SliceRange& range) {
  Ints indices = countUp(0, range.count.value());
  for (int64_t& index : indices) index = range.first.value() + index * range.step;
  return x.gathered(axis, indices);
}

Replacement flipByGathering(const Original& op) {
  if (!op.type(0).isStatic()) return std::nullopt;
  Expression x = op.x();
  for (int64_t axis : op.ints("axes")) {
    const Dim& extent = op.shape(0)[axis];
    x = gatheredRange(x, static_cast<int>(axis), {extent - 1, extent, -1});
  }
  return x;
}

Replacement stepBackByGathering(const Original& op) {
  if (op.has(1)) return std::nullopt;
  const std::vector<SliceRange> ranges = sliceRanges(op);
  const auto isKnown = [](const SliceRange& r) { return r.first.isStatic() && r.count.isStatic(); };
  if (!std::ranges::all_of(ranges, isKnown) ||
      std::ranges::all_of(ranges, [](const SliceRange& r) { return r.step > 0; }))
    return std::nullopt;
  Expression x = op.x();
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const SliceRange& range = ranges[axis];
    x = range.step < 0 ? gatheredRange(x, axis, range)
                       : x.sliced(axis, range.first, range.count, range.step);
  }
  return x;
}

}  // namespace

Decompositions standInDecompositions() {
  constexpr Stage kLate = Stage::AfterLayout;
  return {
      {"log-softmax-in-steps", {"softmax"}, {"op"}, logSoftmaxInSteps, kLate},
      {"arg-max-of-negation", {"arg_reduce"}, {"op"}, findLeastByNegating, kLate},
      {"lrn-by-slicing", {"lrn"}, {"op"}, dampBySlicing},
      {"pow-by-squaring", {"pow"}, {"whole_exponent"}, powerBySquaring, Stage::Formulas},
      {"gather-by-list", {"gather"}, {"index_rank"}, gatherByList, kLate},
      {"flip-by-gathering", {"flip"}, {"op", "length"}, flipByGathering, kLate},
      {"step-back-by-gathering", {"slice"}, {"direction"}, stepBackByGathering, kLate},
  };
}

}  // namespace reaxis::legalization
