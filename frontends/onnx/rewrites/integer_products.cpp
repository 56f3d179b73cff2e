#include "core/ops/operands.h"
#include "core/support/permutation.h"
#include "frontends/onnx/rewrites/rewrites.h"

namespace reaxis::onnx {
namespace {

ValueId withMatrixAxesSwapped(Builder& builder, ValueId x) {
  Dims shape = builder.type(x).shape;
  if (shape.size() == 1) shape.insert(shape.begin(), 1);
  Ints perm = countUp(0, std::ssize(shape));
  std::swap(perm[perm.size() - 2], perm.back());
  if (!reorders(shape, perm)) return builder.reshape(x, permuted(shape, perm));
  return builder.transpose(x, perm);
}

}  // namespace

Replacement transposeAroundIntegerProduct(Builder& builder, const Node& node) {
  const bool requantizes = node.is("qlinear_matmul");
  if (!(requantizes || node.is("matmul_integer")) || node.attributes.empty()) return std::nullopt;
  const Op op = builder.graph().op(node);
  const int b = requantizes ? kBCodes : kB;
  const bool swapsResult = op.flag("transpose_result");
  // ONNX Runtime's QGemm has the other two flags.
  if (requantizes && op.rank(kA) == 2 && op.rank(b) == 2 && !swapsResult) return std::nullopt;
  ValueIds operands = node.operands;
  for (int i = 0; i < op.operandCount(); ++i) {
    // Parameters broadcast against the result.
    const bool swaps = i == kA || i == b ? op.flag(i == kA ? "transpose_a" : "transpose_b")
                                         : swapsResult && op.has(i) && product(op.shape(i)) != 1;
    if (swaps) operands[i] = withMatrixAxesSwapped(builder, operands[i]);
  }
  const ValueId result = builder.insert({node.def, operands, {}, node.origin})[0];
  return ValueIds{swapsResult ? withMatrixAxesSwapped(builder, result) : result};
}

}  // namespace reaxis::onnx
