// Putting the blocks that a sliding window cut out back into an image.
#include "core/ops/col2im.h"

namespace reaxis {
namespace {

Types inferCol2im(const Op& op) {
  checkRank(op, 0, 3);
  Dims shape = op.dims("size");
  Dim blocks = 1;
  for (const WindowAxis& axis : col2imWindowAxes(op)) blocks = blocks * axis.output;
  sameExtent(blocks, op.shape(0)[2], "the number of blocks");
  const Dim taps = product(op.dims("window"));
  check(!provedDifferent(floorMod(op.shape(0)[1], taps), 0),
        "expected a multiple of {} rows, found {}", taps, op.shape(0)[1]);
  shape.insert(shape.begin(), {op.shape(0)[0], floorDiv(op.shape(0)[1], taps)});
  return {{op.type(0).dtype, shape}};
}

Tensors evaluateCol2im(const Op& op) {
  const Ints positions = windowPositions(col2imWindowAxes(op));
  const int64_t pixels = elementCount(op.ints("size"));
  const Floats x = op.data(0).values<double>();
  Floats result(elementCount(resultShape(op)));
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    const int64_t position = positions[i % std::ssize(positions)];
    if (position >= 0) result[i / std::ssize(positions) * pixels + position] += x[i];
  }
  return {Tensor::of(op.type(0).dtype, resultShape(op), result)};
}

}  // namespace

std::vector<WindowAxis> col2imWindowAxes(const Op& op) {
  Dims image = op.dims("size");
  check(!image.empty() && image.size() == op.dims("window").size(),
        "expected a window for each axis of {}, found {}", image, op.dims("window"));
  image.insert(image.begin(), 2, 1);
  Op cutting = op;
  cutting.operands = {{.type = {op.type(0).dtype, image}}};
  return windowAxes(cutting, op.dims("window"));
}

void addCol2imOps(OpDefs& ops) {
  std::vector<AttributeDef> attributes = windowAttributes();
  attributes.insert(attributes.begin(), {{"size", Kind::Dims}, {"window", Kind::Ints}});
  ops.push_back({
      .name = "col2im",
      .summary = "Adds each column of x, a window over all channels, into a channels-first image "
                 "with the spatial extents `size`.",
      .operands = {{"x"}},
      .attributes = attributes,
      .canonicalize = dropDefaultWindowAttributes,
      .infer = inferCol2im,
      .evaluate = evaluateCol2im,
  });
}

}  // namespace reaxis
