// Matrix products without their factors, biases and batch axes, and einsum as matrix products.
#include <cmath>

#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

Replacement lowerMatmul(const Original& op) {
  const auto isWhole = [&](const char* name) { return op.real(name) == std::floor(op.real(name)); };
  if (isInteger(op.type(0).dtype) && !(isWhole("alpha") && isWhole("beta"))) return std::nullopt;
  if (op.real("alpha") == 1 && op.real("beta") == 1) return std::nullopt;
  Attributes plain = op.attributes;
  plain.erase("alpha");
  plain.erase("beta");
  const Expression product = op.x().apply("matmul", {op.operand(1)}, plain) * op.real("alpha");
  return op.has(2) ? product + op.operand(2) * op.real("beta") : product;
}

Replacement addBiasAfterwards(const Original& op) {
  if (!op.has(kBias) || op.real("beta") != 1) return std::nullopt;
  return op.x().apply("matmul", {op.operand(kB)}, op.attributes) + op.operand(kBias);
}

// A transposed result is the product of the transposed operands in the other order.
Replacement transposeOperands(const Original& op) {
  const bool swaps = op.flag("transpose_result");
  Attributes plain = op.attributes;
  for (const char* flag : {"transpose_a", "transpose_b", "transpose_result"}) plain.erase(flag);
  if (plain == op.attributes) return std::nullopt;
  ValueIds operands = op.node.operands;
  for (const int side : {kA, kB}) {
    const bool isA = (side == kA) != swaps;
    const Expression matrix = op.operand(isA ? kA : kB);
    operands[side] =
        op.flag(isA ? "transpose_a" : "transpose_b") == swaps ? matrix : matrix.matrixTransposed();
  }
  return ValueIds{op.builder.add("matmul", operands, plain)};
}

Replacement flattenBatch(const Original& op) {
  const Dims& whole = op.result().shape;
  const int batchRank = op.result().rank() - 2;
  if (batchRank <= 1 || (op.has(kBias) && op.rank(kBias) > 2)) return std::nullopt;
  const Dim batch = extentOf(whole, 0, batchRank);
  const auto flattened = [&](Expression x) {
    const Dims matrix(x.shape().end() - 2, x.shape().end());
    const Dim own = extentOf(x.shape(), 0, x.rank() - 2);
    if (own == 1) return x.reshaped(matrix);
    Dims full(whole.begin(), whole.end() - 2);
    full.insert(full.end(), matrix.begin(), matrix.end());
    if (own != batch) x = x.apply("expand", {}, {{"shape", full}});
    return x.reshaped({batch, matrix[0], matrix[1]});
  };
  ValueIds operands = op.node.operands;
  for (int i : {kA, kB}) operands[i] = flattened(op.operand(i));
  return op.x().with(op.builder.add("matmul", operands, op.attributes)).reshaped(whole);
}

/// The same product with `weights` as its right side, and without a flag on the left one.
Expression withWeightsOnTheRight(const Original& op, int weights) {
  const bool swaps = weights == kA;
  const Attributes flag = {
      {"transpose_b", op.flag(swaps ? "transpose_a" : "transpose_b") != swaps}};
  const Expression x = op.operand(swaps ? kB : kA);
  const bool flipsX = op.flag(swaps ? "transpose_b" : "transpose_a") != swaps;
  const Expression y =
      (flipsX ? x.matrixTransposed() : x).apply("matmul", {op.operand(weights)}, flag);
  return op.flag("transpose_result") == swaps ? y : y.matrixTransposed();
}

/// Leaves products with one constant matrix each.
Replacement multiplyByEachWeight(const Original& op) {
  constexpr int64_t kMostMatrices = 256;
  const int weights = op.operands[kB].data ? kB : kA;
  if (!op.operands[weights].data || op.has(kBias) || op.real("alpha") != 1) return std::nullopt;
  const Dims& shape = op.shape(weights);
  const Dim count = extentOf(shape, 0, op.rank(weights) - 2);
  if (count == 0 || count.value() > kMostMatrices) return std::nullopt;
  if (count == 1) return withWeightsOnTheRight(op, weights);
  // Counted from the end, since the operands may differ in rank.
  const auto back = static_cast<int>(
      shape.end() - std::ranges::find_if(shape, [](const Dim& extent) { return extent != 1; }));
  const Dim& extent = shape.end()[-back];
  const int other = weights == kA ? kB : kA;
  const bool isShared = op.rank(other) < back || op.shape(other).end()[-back] == 1;
  if (!isShared && op.shape(other).end()[-back] != extent) return std::nullopt;
  ValueIds products;
  for (int64_t i = 0; i < extent.value(); ++i) {
    ValueIds operands = op.node.operands;
    operands[weights] = op.operand(weights).sliced(op.rank(weights) - back, i, 1);
    if (!isShared) operands[other] = op.operand(other).sliced(op.rank(other) - back, i, 1);
    products.push_back(op.builder.add("matmul", operands, op.attributes));
  }
  return ValueIds{op.builder.add("concat", products, {{"axis", op.result().rank() - back}})};
}

/// A value with a letter for each axis.
struct Term {
  Expression value;
  std::string letters;

  Ints axesOf(const std::string& wanted) const {
    Ints axes;
    for (char letter : wanted) axes.push_back(static_cast<int64_t>(letters.find(letter)));
    return axes;
  }
  Dims extentsOf(const std::string& wanted) const {
    return permuted(value.shape(), axesOf(wanted));
  }
  Expression arranged(const std::string& order) const { return value.transposed(axesOf(order)); }
};

std::string filtered(std::string letters, const std::string& others, bool keepShared) {
  std::erase_if(letters, [&](char letter) { return contains(others, letter) != keepShared; });
  return letters;
}

/// Sums over the axes whose letters are not `needed`.
Term summed(const Term& term, const std::string& needed) {
  const Ints axes = term.axesOf(filtered(term.letters, needed, false));
  if (axes.empty()) return term;
  return {term.value.apply("reduce", {}, {{"kind", "sum"}, {"axes", axes}}),
          filtered(term.letters, needed, true)};
}

/// Without the axes of extent 1, which broadcast, so that both sides agree on the rest.
Term squeezed(const Term& term) {
  std::string letters = term.letters;
  std::erase_if(letters, [&](char letter) { return term.extentsOf({letter})[0] == 1; });
  return {term.value.reshaped(term.extentsOf(letters)), letters};
}

Term multiplied(Term a, Term b, const std::string& needed) {
  a = summed(a, needed + b.letters);
  b = summed(b, needed + a.letters);
  const std::string shared = filtered(a.letters, b.letters, true);
  const std::string batch = filtered(shared, needed, true);
  const std::string inner = filtered(shared, needed, false);
  const std::string rows = filtered(a.letters, shared, false);
  const std::string columns = filtered(b.letters, shared, false);
  // Batch extents that are not provably equal keep their axes, since either may be 1 at run time.
  const bool mergesBatch = a.extentsOf(batch) == b.extentsOf(batch);
  const auto matrices = [&](const Term& term, const std::string& first, const std::string& second) {
    Dims shape = mergesBatch ? Dims{product(term.extentsOf(batch))} : term.extentsOf(batch);
    shape.insert(shape.end(), {product(term.extentsOf(first)), product(term.extentsOf(second))});
    return term.arranged(batch + first + second).reshaped(shape);
  };
  const Expression left = matrices(a, rows, inner);
  const Expression right = matrices(b, inner, columns);
  const Expression result = inner.empty() ? left * right : left.apply("matmul", {right});
  Dims shape = mergesBatch ? a.extentsOf(batch) : result.shape();
  shape.resize(batch.size());
  for (const Dim& extent : a.extentsOf(rows)) shape.push_back(extent);
  for (const Dim& extent : b.extentsOf(columns)) shape.push_back(extent);
  return {result.reshaped(shape), batch + rows + columns};
}

Replacement lowerEinsum(const Original& op) {
  const std::string& equation = op.text("equation");
  const std::string result = equation.substr(equation.find('>') + 1);
  std::vector<Term> terms;
  size_t at = 0;
  for (int i = 0; i < op.operandCount(); at += op.rank(i++) + 1) {
    const std::string letters = equation.substr(at, op.rank(i));
    if (std::ranges::any_of(letters, [&](char c) { return std::ranges::count(letters, c) > 1; }))
      return std::nullopt;
    terms.push_back(squeezed({op.operand(i), letters}));
  }
  Term total = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = result;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].letters;
    total = multiplied(total, terms[i], needed);
  }
  total = summed(total, result);
  Dims shape;
  for (char letter : result)
    shape.push_back(contains(total.letters, letter) ? total.extentsOf({letter})[0] : 1);
  return total.arranged(filtered(result, total.letters, true)).reshaped(shape);
}

}  // namespace

Decompositions productDecompositions() {
  return {
      {"matmul-without-factors", {"matmul"}, {"alpha"}, lowerMatmul, Stage::Formulas},
      {"einsum", {"einsum"}, {"op"}, lowerEinsum, Stage::Formulas},
      {"matmul-then-bias", {"matmul"}, {"bias"}, addBiasAfterwards, Stage::AfterLayout},
      {"matmul-without-flags", {"matmul"}, {"flags"}, transposeOperands, Stage::AfterLayout},
      {"matmul-by-each-weight", {"matmul"}, {"weights"}, multiplyByEachWeight, Stage::AfterLayout},
      {"matmul-with-one-batch-axis", {"matmul"}, {"rank"}, flattenBatch, Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
