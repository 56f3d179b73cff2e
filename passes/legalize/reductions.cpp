// Compound reductions as plain ones, and ops along an axis as ones along the last.
#include <cmath>

#include "core/ops/lanes.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

Replacement lowerReduce(const Original& op) {
  const std::string& kind = op.text("kind");
  const Expression x = op.x();
  const auto reduced = [&](Expression value, const char* how, bool keepDims) {
    return op.again(value, {{"kind", how}, {"axes", op.ints("axes")}, {"keep_dims", keepDims}});
  };
  const auto sum = [&](Expression value) { return reduced(value, "sum", op.flag("keep_dims")); };
  if (kind == "l1") return sum(x.apply("abs"));
  if (kind == "sum_square") return sum(x * x);
  if (!isFloat(x.type().dtype)) return std::nullopt;
  if (kind == "l2") return sum(x * x).apply("sqrt");
  if (kind == "log_sum") return sum(x).apply("log");
  if (kind != "log_sum_exp") return std::nullopt;
  // A finite shift keeps infinities from becoming NaN.
  const double largest = std::numeric_limits<float>::max();
  const Expression top =
      reduced(x, "max", true).apply("clip", {x.number(-largest), x.number(largest)});
  return sum((x - top).apply("exp")).apply("log") + top.reshaped(op.result().shape);
}

// In a narrower type the sum could overflow.
Replacement averageBySumming(const Original& op) {
  const Dim count = product(permuted(op.shape(0), op.ints("axes")));
  if (op.text("kind") != "mean" || op.type(0).dtype != DType::F32 || !count.isStatic() ||
      count == 0)
    return std::nullopt;
  Attributes summing = op.attributes;
  summing.set("kind", "sum");
  return op.again(op.x(), summing) * (1 / static_cast<double>(count.value()));
}

/// One long axis as two of about the same length, which are reduced in turn.
Replacement reduceInBlocks(const Original& op) {
  const Ints axes = op.ints("axes");
  const bool repeats = op.text("kind") == "sum" || op.text("kind") == "mean";
  if (axes.size() != 1 || !repeats || !isFloat(op.type(0).dtype) || !op.type(0).isStatic())
    return std::nullopt;
  const Dims view = around(op.shape(0), axes[0]);
  const int64_t length = view[1].value();
  auto blocks = static_cast<int64_t>(std::sqrt(length));
  while (blocks > 1 && length % blocks != 0) --blocks;
  if (blocks <= 1) return std::nullopt;
  const auto reduced = [&](Expression x, const Dim& outer, int64_t along) {
    return op.again(x.reshaped(view[2] == 1 ? Dims{outer, along} : Dims{outer, along, view[2]}),
                    {{"kind", op.text("kind")}, {"axes", Ints{1}}, {"keep_dims", true}});
  };
  return reduced(reduced(op.x(), view[0] * blocks, length / blocks), view[0], blocks)
      .reshaped(op.result().shape);
}

Replacement findLastByFlipping(const Original& op) {
  if (!op.flag("last")) return std::nullopt;
  Attributes first = op.attributes;
  first.erase("last");
  const Expression found = op.again(op.x().apply("flip", {}, {{"axes", Ints{op.axis()}}}), first);
  return found.extent(op.shape(0)[op.axis()] - 1) - found;
}

Replacement lowerHardmax(const Original& op) {
  const Dim& extent = op.shape(0)[op.axis()];
  const Expression best = op.x().apply(
      "arg_reduce", {},
      {{"kind", "max"}, {"axis", op.axis()}, {"keep_dims", true}, {"dtype", DType::I32}});
  return best.apply("equal", {best.positions(op.axis(), extent)}).cast(op.result().dtype);
}

/// The op with these attributes on its first operand in the order `perm`, which its results have
/// too.
Replacement betweenTransposes(const Original& op, const Ints& perm, const Attributes& changed) {
  if (std::ranges::is_sorted(perm)) return std::nullopt;
  Node moved = op.node;
  moved.operands[0] = op.x().transposed(perm);
  for (const auto& [name, value] : changed) moved.attributes.set(name, value);
  ValueIds results = op.builder.insert(moved);
  for (ValueId& result : results) result = op.builder.transpose(result, inverted(perm));
  return results;
}

Replacement moveAxesLast(const Original& op) {
  const int rank = op.rank(0);
  if (op.is("softmax")) {
    const Ints axes = op.ints("axes");
    return betweenTransposes(op, axesLast(rank, axes),
                             {{"axes", countUp(rank - std::ssize(axes), rank)}});
  }
  if (op.is("trilu")) {
    return betweenTransposes(op, axesLast(rank, {op.axis("row_axis"), op.axis("column_axis")}),
                             {{"row_axis", rank - 2}, {"column_axis", rank - 1}});
  }
  return betweenTransposes(op, axesLast(rank, {op.axis()}), {{"axis", rank - 1}});
}

Replacement moveSequenceAxesFirst(const Original& op) {
  Ints perm = axesLast(op.rank(0), {op.axis("batch_axis"), op.axis()});
  std::rotate(perm.begin(), perm.end() - 2, perm.end());
  return betweenTransposes(op, perm, {{"batch_axis", 0}, {"axis", 1}});
}

// For integers, -1 - x reverses the order without overflow.
Replacement findSmallestByNegating(const Original& op) {
  if (op.flag("largest")) return std::nullopt;
  const auto reversed = [](Expression x) { return isFloat(x.type().dtype) ? -x : -1 - x; };
  Node largest = op.node;
  largest.operands[0] = reversed(op.x());
  largest.attributes.set("largest", true);
  ValueIds results = op.builder.insert(largest);
  results[0] = reversed(op.x().with(results[0]));
  return results;
}

}  // namespace

Decompositions reductionDecompositions() {
  return {
      {"reduce-plainly", {"reduce"}, {"kind"}, lowerReduce},
      {"mean-as-sum", {"reduce"}, {"length"}, averageBySumming, Stage::AfterLayout},
      {"reduce-in-blocks", {"reduce"}, {"size"}, reduceInBlocks, Stage::AfterLayout},
      {"arg-reduce-after-flip", {"arg_reduce"}, {"last"}, findLastByFlipping},
      {"hardmax", {"hardmax"}, {"op"}, lowerHardmax},
      {"move-axes-last", {"softmax", "hardmax", "top_k", "trilu"}, {"axes"}, moveAxesLast},
      {"move-axes-first", {"reverse_sequence"}, {"axes"}, moveSequenceAxesFirst},
      {"top-k-of-negation", {"top_k"}, {"largest"}, findSmallestByNegating, Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
