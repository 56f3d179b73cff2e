// Keras upsamples images by tiling a unit axis after their rows, and then one after their columns.
// Channels first the latter copies single elements, which a resize does much faster:
//
//     tile(f32[1, 8, 5, 1, 6]) {repeats = [1, 1, 1, 3, 1]}
//         =>  resize(f32[1, 8, 5, 6]) {scales = [1, 1, 3, 1]}
//
// Only a graph with a channels-last convolution is taken to hold such images.
#include <algorithm>

#include "passes/recognise/idioms.h"

namespace reaxis {
namespace {

Replacement tileAsResize(const Match& match) {
  constexpr int64_t kLargestFactor = 64;
  const Op& op = match.op();
  if (match.node().operands.size() > 1 || op.rank(0) != 5 || !isFloat(op.type(0).dtype))
    return std::nullopt;
  const Dims repeats = op.dims("repeats");
  if (!allStatic(repeats) || std::ranges::count(repeats, 1) != 4) return std::nullopt;
  for (int axis : {2, 3}) {
    const int64_t factor = repeats[axis].value();
    if (op.shape(0)[axis] != 1 || factor < 2 || factor > kLargestFactor) continue;
    Builder& builder = match.builder();
    Dims image = op.shape(0);
    image.erase(image.begin() + axis);
    Floats scales(4, 1);
    scales[axis - 1] = static_cast<double>(factor);
    const ValueId large =
        builder.add("resize", {builder.reshape(match.operand(0), image)}, {{"scales", scales}});
    return ValueIds{builder.reshape(large, op.results[0].shape)};
  }
  return std::nullopt;
}

}  // namespace

bool recogniseUpsampling(Graph& graph) {
  const bool hasImages = std::ranges::any_of(graph.body().nodes, [&](NodeId id) {
    return graph[id].is("conv") && graph.op(graph[id]).text("layout") == "NHWC";
  });
  return hasImages && applyRewrites(graph, {{"upsampling", {"tile"}, tileAsResize}});
}

}  // namespace reaxis
