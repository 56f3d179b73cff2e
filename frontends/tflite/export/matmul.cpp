// Matrix products: FULLY_CONNECTED where the right side is a weight, or else BATCH_MATMUL.
#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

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

/// A weight is stored in the order that is needed, and a vector is the same in either.
bool takesLeftAsItIs(const Op& op, const Side& left) {
  return !left.transposed || op.operands[left.operand].data || isVector(op.shape(left.operand));
}

bool isFullyConnected(const Op& op) {
  const auto [left, right] = productOf(op);
  return op.operands[right.operand].data && isOneMatrix(op.shape(right.operand)) &&
         takesLeftAsItIs(op, left);
}

std::string matmulCode(const Op& op) {
  return isFullyConnected(op) ? "FULLY_CONNECTED" : "BATCH_MATMUL";
}

void limitMatmul(const Op& op, Limits& limits) {
  limits.require(op.real("alpha") == 1 && op.real("beta") == 1, "alpha",
                 "expected an alpha and a beta of 1");
  limits.prefer(!isInteger(op.results[0].dtype), "integers");
  if (!op.has(kBias)) return;
  const Dim& columns = op.results[0].shape.back();
  limits.require(isFullyConnected(op) && op.operands[kBias].data && op.rank(kBias) > 0 &&
                     op.shape(kBias).back() == columns && product(op.shape(kBias)) == columns,
                 "bias", "only FULLY_CONNECTED has a bias, with a constant for each column");
}

TensorIds writeMatmul(Emitter& out, const Op& op, const TensorIds& in) {
  Product sides = productOf(op);
  TensorId left = in[sides.left.operand];
  const TensorId right = in[sides.right.operand];
  if (sides.left.transposed && takesLeftAsItIs(op, sides.left)) {
    left = out.transpose(left, lastTwoSwapped(out.type(left).rank()));
    sides.left.transposed = false;
  }
  const Type& result = op.results[0];
  if (!isFullyConnected(op)) {
    return {out.emit("BATCH_MATMUL", {left, right}, result,
                     {"BatchMatMulOptions",
                      {{"adj_x", sides.left.transposed}, {"adj_y", sides.right.transposed}}})};
  }
  TensorId weights = out.reshape(right, {out.shape(right).end() - 2, out.shape(right).end()});
  if (!sides.right.transposed) weights = out.transpose(weights, {1, 0});
  const TensorId bias = op.has(kBias) ? out.reshape(in[kBias], {result.shape.back()}) : kNoTensor;
  Dims shape = out.shape(left);
  shape.back() = result.shape.back();
  const TensorId y = out.emit("FULLY_CONNECTED", {left, weights, bias}, {result.dtype, shape},
                              {"FullyConnectedOptions", {{"keep_num_dims", shape.size() > 2}}});
  return {out.reshape(y, result.shape)};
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

IntegerKernel weighingKernelOf(const Op& op) {
  if (const AttributeDef* layout = op.def->findAttribute("kernel_layout")) {
    const auto outputs = static_cast<int>(layoutOf(op, *layout).name().find('O'));
    return {.use = IntegerUse::Weighs, .channelAxis = outputs};
  }
  const auto [left, right] = productOf(op);
  return {.use = IntegerUse::Weighs,
          .data = left.operand,
          .weights = right.operand,
          .channelAxis = op.rank(right.operand) - (right.transposed ? 2 : 1)};
}

void addMatmulMappings(Mappings& mappings) {
  mappings["matmul"] = {matmulCode, writeMatmul, limitMatmul, matmulPenalty};
  for (const char* name : {"conv_integer", "matmul_integer"})
    mappings[name] = lacking(
        "TFLite has no product with an i32 result, and its sums are too long to be exact in f32");
  mappings["einsum"] = lacking("TFLite has no operator for the diagonal of a tensor");
}

}  // namespace reaxis::tflite
