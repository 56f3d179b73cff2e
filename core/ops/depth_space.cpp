// Trading channels for square blocks of pixels. The mode gives the order of the deep side's
// channels: DCR is (row, column, channel), and CRD is (channel, row, column).
#include "core/ops/window.h"

namespace reaxis {
namespace {

int64_t blockOf(const Op& op) {
  checkRank(op, 0, 4);
  check(op.integer("block") >= 1, "expected a block of 1 or more, found {}", op.integer("block"));
  return op.integer("block");
}

Dim divided(const Dim& extent, const Dim& divisor) {
  check(!provedDifferent(floorMod(extent, divisor), 0), "expected a multiple of {}, found {}",
        divisor, extent);
  return floorDiv(extent, divisor);
}

Types inferDepthToSpace(const Op& op) {
  const Dim block = blockOf(op);
  const Dims& x = op.shape(0);
  return {{op.type(0).dtype, {x[0], divided(x[1], block * block), x[2] * block, x[3] * block}}};
}

Types inferSpaceToDepth(const Op& op) {
  const Dim block = blockOf(op);
  const Dims& x = op.shape(0);
  return {
      {op.type(0).dtype, {x[0], x[1] * block * block, divided(x[2], block), divided(x[3], block)}}};
}

Tensors evaluateBlocks(const Op& op) {
  const bool toDepth = op.is("space_to_depth");
  const int64_t block = op.integer("block");
  const Ints wide = toDepth ? op.data(0).shape() : resultShape(op);
  const Ints cut = {wide[0], wide[1], wide[2] / block, block, wide[3] / block, block};
  const Ints deepen = op.text("mode") == "DCR" ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
  const Tensor moved =
      toDepth ? op.data(0).reshaped(cut).transposed(deepen)
              : op.data(0).reshaped(permuted(cut, deepen)).transposed(inverted(deepen));
  return {moved.reshaped(resultShape(op))};
}

OpDef define(const char* name, const char* summary, Types (*infer)(const Op&)) {
  return {
      .name = name,
      .summary = summary,
      .operands = {{"x"}},
      .attributes = {AttributeDef::layout("layout", "NC", {0}, {0}),
                     {"block", Kind::Int},
                     AttributeDef::choice("mode", {"DCR", "CRD"})},
      .infer = infer,
      .axes = pinnedRule,
      .evaluate = evaluateBlocks,
      .isIdentity = [](const Op& op) { return op.integer("block") == 1; },
      .traits = withTraits({.example = "(f32[1, 4, 6, 8]) {block = 2}"}),
  };
}

}  // namespace

void addDepthSpaceOps(OpDefs& ops) {
  ops.push_back(
      define("depth_to_space", "Spreads channels over blocks of pixels.", inferDepthToSpace));
  ops.push_back(
      define("space_to_depth", "Stacks blocks of pixels into channels.", inferSpaceToDepth));
}

}  // namespace reaxis
