// Matrix products: FULLY_CONNECTED where the right side is a weight, or else BATCH_MATMUL.
#include "core/ops/operands.h"
#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

constexpr int kMaxMatmulRank = 5;

struct Side {
  int operand;
  bool transposed;
};

struct Product {
  Side left, right;
};

// A transposed result is the product of the transposed operands, the other way round.
Product productOf(const Op& op) {
  const bool a = op.flag("transpose_a");
  const bool b = op.flag("transpose_b");
  return op.flag("transpose_result") ? Product{{1, !b}, {0, !a}} : Product{{0, a}, {1, b}};
}

bool isOneMatrix(const Dims& shape) { return extentOf(shape, 0, std::ssize(shape) - 2) == 1; }

Ints lastTwoSwapped(int rank) {
  Ints perm = countUp(0, rank);
  std::swap(perm[rank - 2], perm[rank - 1]);
  return perm;
}

/// Whether a transposed left side lies in memory as a plain one would.
bool isVector(const Dims& shape) {
  return !reorders(shape, lastTwoSwapped(static_cast<int>(shape.size())));
}

bool biasIsPerColumn(Emitter& out, const Op& op, const TensorIds& in) {
  if (!op.has(kBias) || op.rank(kBias) == 0 || !out.isWeight(in[kBias])) return false;
  const Dim& columns = op.results[0].shape.back();
  return op.shape(kBias).back() == columns && product(op.shape(kBias)) == columns;
}

TensorId fullyConnected(Emitter& out, TensorId x, TensorId weights, TensorId bias,
                        const Type& result) {
  const int rank = out.type(x).rank();
  if (rank > kMaxXnnpackRank)
    x = out.reshape(x, {extentOf(out.shape(x), 0, rank - 1), out.shape(x).back()});
  Dims shape = out.shape(x);
  shape.back() = result.shape.back();
  const TensorId y = out.emit("FULLY_CONNECTED", {x, weights, bias}, {result.dtype, shape},
                              {"FullyConnectedOptions", {{"keep_num_dims", shape.size() > 2}}});
  return out.reshape(y, result.shape);
}

TensorId batchMatmul(Emitter& out, TensorId left, TensorId right, const Product& sides,
                     const Type& result) {
  const Options options = {"BatchMatMulOptions",
                           {{"adj_x", sides.left.transposed}, {"adj_y", sides.right.transposed}}};
  if (result.rank() <= kMaxMatmulRank)
    return out.emit("BATCH_MATMUL", {left, right}, result, options);
  const Dim batch = extentOf(result.shape, 0, result.rank() - 2);
  const auto flattened = [&](const Dims& shape) {
    const Dim own = extentOf(shape, 0, std::ssize(shape) - 2);
    check(own == batch || own == 1, "BATCH_MATMUL broadcasts up to rank {}, found {}",
          kMaxMatmulRank, result.rank());
    return Dims{own, shape[shape.size() - 2], shape.back()};
  };
  left = out.reshape(left, flattened(out.shape(left)));
  right = out.reshape(right, flattened(out.shape(right)));
  const Type flat = {result.dtype, flattened(result.shape)};
  return out.reshape(out.emit("BATCH_MATMUL", {left, right}, flat, options), result.shape);
}

TensorIds writeMatmul(Emitter& out, const Op& op, const TensorIds& in) {
  check(op.real("alpha") == 1 && op.real("beta") == 1, "expected an alpha and a beta of 1");
  Product sides = productOf(op);
  TensorId left = in[sides.left.operand];
  const TensorId right = in[sides.right.operand];
  if (sides.left.transposed && (out.isWeight(left) || isVector(out.shape(left)))) {
    left = out.transpose(left, lastTwoSwapped(out.type(left).rank()));
    sides.left.transposed = false;
  }
  TensorId result = kNoTensor;
  if (out.isWeight(right) && isOneMatrix(out.shape(right)) && !sides.left.transposed) {
    TensorId weights = out.reshape(right, {out.shape(right).end() - 2, out.shape(right).end()});
    if (!sides.right.transposed) weights = out.transpose(weights, {1, 0});
    if (biasIsPerColumn(out, op, in)) {
      const TensorId bias = out.reshape(in[kBias], {op.shape(kBias).back()});
      return {fullyConnected(out, left, weights, bias, op.results[0])};
    }
    result = fullyConnected(out, left, weights, kNoTensor, op.results[0]);
  } else {
    result = batchMatmul(out, left, right, sides, op.results[0]);
  }
  return {op.has(kBias) ? out.binary("ADD", result, in[kBias]) : result};
}

// XNNPACK transposes the left side for adj_x, and packs any right side that is not a weight. Either
// is a copy, only a little cheaper than a TRANSPOSE of its own, and rules out FULLY_CONNECTED with
// its built-in bias.
std::optional<double> matmulPenalty(const Op& op) {
  constexpr double kHiddenCopy = 0.9;
  constexpr double kSeparateBias = 0.75;
  const Product sides = productOf(op);
  const auto copyOf = [&](int operand) {
    const auto nominal = [](const Dims& shape) {
      double count = 1;
      for (const Dim& extent : shape) count *= extent.isStatic() ? double(extent.value()) : 32;
      return std::max(count, 1.0);
    };
    return kHiddenCopy * nominal(op.shape(operand)) / nominal(op.results[0].shape);
  };
  const int left = sides.left.operand;
  const int right = sides.right.operand;
  const double addingBias = op.has(kBias) ? kSeparateBias : 0;
  if (op.operands[left].data) return copyOf(right) + addingBias;
  return sides.left.transposed && !isVector(op.shape(left)) ? copyOf(left) + addingBias : 0;
}

}  // namespace

void addMatmulMappings(Mappings& mappings) {
  mappings["matmul"] = {writeMatmul, kFloat, kMaxMatmulRank, matmulPenalty};
  for (const char* name : {"conv_integer", "matmul_integer"})
    mappings[name] = refusal(
        "TFLite has no product with an i32 result, and its sums are too long to be exact in f32");
  mappings["einsum"] = refusal("TFLite has no operator for the diagonal of a tensor");
}

}  // namespace reaxis::tflite
