#include "npu.h"
#include "reaxis/rewrite.h"

using namespace reaxis;

namespace npu {
namespace {

Replacement fuseSumOfSquares(const Match& match) {
  const Node* product = match.producer(0, "mul");
  // Squares that another op reads would be computed twice.
  if (product == nullptr || !match.hasOneReader(match.operand(0))) return std::nullopt;
  const ValueId x = product->operands[0];
  const Op& sum = match.op();
  const bool isSquare = product->operands == ValueIds{x, x} && sum.type(0).dtype == DType::F32;
  if (!isSquare || sum.has(1) || sum.text("kind") != "sum" || sum.ints("axes").size() != 1)
    return std::nullopt;
  Builder& builder = match.builder();
  const ValueId fused = builder.add("npu.sum_squares", {x}, {{"axis", sum.ints("axes")[0]}});
  return ValueIds{builder.reshape(fused, sum.results[0].shape)};
}

}  // namespace

Pass fuse() {
  return {"npu-fuse", [](Graph& graph) {
            return applyRewrites(graph, {{"sum-of-squares", {"reduce"}, fuseSumOfSquares}});
          }};
}

}  // namespace npu
