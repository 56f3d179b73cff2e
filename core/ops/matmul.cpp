// The matrix product. Axes before the last two are batch axes, and broadcast.
#include "core/ops/matmul.h"

#include "core/ir/padding_rule.h"
#include "core/ops/elements.h"
#include "core/ops/forms.h"
#include "core/ops/gemm.h"
#include "core/support/parallel.h"

namespace reaxis {
namespace {

template <class T>
std::vector<T> swappedIf(bool swap, std::vector<T> axes) {
  if (swap) std::swap(axes[axes.size() - 2], axes.back());
  return axes;
}

Tensor transposedIf(bool swap, const Tensor& matrix) {
  return matrix.transposed(swappedIf(swap, countUp(0, matrix.rank())));
}

Dims batchOf(const Dims& shape) { return {shape.begin(), shape.end() - 2}; }

// As in BLAS, a bias with a factor of 0 is not read, so that its NaNs do not spread.
void dropUnreadBias(Op& op) {
  if (op.real("beta") != 0) return;
  if (op.has(kBias)) op.dropOperand(kBias);
  op.attributes.erase("beta");
}

Types inferMatmul(const Op& op) {
  const Dims shape = matmulShape(op, kA, kB);
  checkBroadcastsTo(op, kBias, shape);
  return {{commonDType(op, 0, op.operandCount()), shape}};
}

AxisRule ruleWithBias(const Op& op) {
  AxisRule rule = matmulRule(op, kA, kB);
  if (op.has(kBias)) {
    const std::vector<int>& labels = *rule.results[0].labels;
    rule.operands[kBias] = {std::vector(labels.end() - op.rank(kBias), labels.end()), true};
  }
  return rule;
}

Tensors evaluateMatmul(const Op& op) {
  const Tensor product = matmulProduct(op, op.data(kA), op.data(kB));
  const double alpha = op.real("alpha");
  const double beta = op.real("beta");
  if (alpha == 1 && !op.has(kBias)) return {product};
  Floats values = product.values<double>();
  const Floats bias = op.has(kBias) ? broadcastValues<double>(op.data(kBias), product.shape())
                                    : Floats(values.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = alpha * values[i] + beta * bias[i];
  return {Tensor::of(product.dtype(), product.shape(), values)};
}

}  // namespace

std::vector<AttributeDef> matmulFlags(int a, int b) {
  return {
      {.name = "transpose_a", .kind = Kind::Transposed, .fallback = false, .operands = {a}},
      {.name = "transpose_b", .kind = Kind::Transposed, .fallback = false, .operands = {b}},
      {.name = "transpose_result", .kind = Kind::Transposed, .fallback = false, .results = {0}}};
}

Dims matmulShape(const Op& op, int a, int b) {
  check(op.rank(a) >= 2 && op.rank(b) >= 2, "expected operands of rank 2 or more, found {} and {}",
        op.type(a), op.type(b));
  const Dims left = swappedIf(op.flag("transpose_a"), op.shape(a));
  const Dims right = swappedIf(op.flag("transpose_b"), op.shape(b));
  sameExtent(left.back(), right[right.size() - 2], "the inner extent");
  Dims shape = broadcastShapes(batchOf(left), batchOf(right));
  shape.insert(shape.end(), {left[left.size() - 2], right.back()});
  return swappedIf(op.flag("transpose_result"), shape);
}

AxisRule matmulRule(const Op& op, int a, int b) {
  const int batchRank = op.results[0].rank() - 2;
  AxisRule rule = AxisRule::carried(batchRank, 0, 0);
  const int row = rule.addLabel({Role::Row});
  const int inner = rule.addLabel({Role::Contracted});
  const int column = rule.addLabel({Role::Column});
  const auto matrix = [&](int rank, int first, int second, const char* flag) {
    std::vector<int> labels = *AxisRule::broadcast(rank - 2, batchRank).labels;
    labels.insert(labels.end(), {first, second});
    return PortAxes{swappedIf(op.flag(flag), labels)};
  };
  rule.operands.resize(op.operands.size());
  rule.operands[a] = matrix(op.rank(a), row, inner, "transpose_a");
  rule.operands[b] = matrix(op.rank(b), inner, column, "transpose_b");
  rule.results = {matrix(batchRank + 2, row, column, "transpose_result")};
  return rule;
}

Tensor matmulProduct(const Op& op, const Tensor& left, const Tensor& right) {
  const Tensor a = transposedIf(op.flag("transpose_a"), left);
  const Tensor b = transposedIf(op.flag("transpose_b"), right);
  const Ints shape = swappedIf(op.flag("transpose_result"), resultShape(op));
  const Ints batch(shape.begin(), shape.end() - 2);
  const int64_t rows = shape[batch.size()];
  const int64_t depth = a.shape().back();
  const int64_t columns = shape.back();
  const auto matrixNumbers = [&](const Tensor& matrices) {
    const Ints own(matrices.shape().begin(), matrices.shape().end() - 2);
    return broadcastValues<int64_t>(Tensor::of(DType::I64, own, countUp(0, elementCount(own))),
                                    batch);
  };
  const Ints fromA = matrixNumbers(a);
  const Ints fromB = matrixNumbers(b);
  const Tensor product = computeAs(a.dtype(), [&]<class T>(T) {
    const Elements<T> x(a);
    const Elements<T> y(b);
    constexpr int64_t kBandRows = 128;
    const int64_t bands = (rows + kBandRows - 1) / kBandRows;
    const double work = static_cast<double>(elementCount(shape)) * static_cast<double>(depth);
    return computedTensor<T>(a.dtype(), shape, [&](T* out) {
      parallelFor(std::ssize(fromA) * bands, work, [&](int64_t task) {
        const int64_t i = task / bands;
        const int64_t row = task % bands * kBandRows;
        multiplyMatrices(x.data() + (fromA[i] * rows + row) * depth,
                         y.data() + fromB[i] * depth * columns, out + (i * rows + row) * columns,
                         std::min(kBandRows, rows - row), depth, columns);
      });
    });
  });
  return transposedIf(op.flag("transpose_result"), product);
}

void addMatmulOps(OpDefs& ops) {
  std::vector<AttributeDef> attributes = matmulFlags(kA, kB);
  attributes.insert(attributes.end(), {{"alpha", Kind::Float, 1.0}, {"beta", Kind::Float, 1.0}});
  ops.push_back({
      .name = "matmul",
      .summary = "alpha * a @ b + beta * bias. Each flag swaps the last two axes of its matrix.",
      .operands = {{"a"}, {"b"}, {"bias", Arity::Optional}},
      .attributes = attributes,
      .canonicalize = dropUnreadBias,
      .infer = inferMatmul,
      .axes = ruleWithBias,
      .evaluate = evaluateMatmul,
      .traits = withTraits({.padding =
                                [](const Op& /*op*/, PaddingRule& rule) {
                                  rule.factors = {kB, kA};
                                },
                            .example = "(f32[2, 3, 4], f32[4, 5])"}),
      .forms = matmulForms(),
  });
}

}  // namespace reaxis
