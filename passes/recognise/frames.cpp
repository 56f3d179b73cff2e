// A video network without 3-D ops convolves its frames as a batch of images, and then along time
// as the rows of one image. Channels first, those are two different orders, with a transpose at
// every change. With the frames as a depth they are one:
//
//     conv(f32[8, 24, 32, 3]) {layout = "NHWC"}  =>  conv(f32[1, 8, 24, 32, 3]) {layout = "NDHWC"}
#include "core/support/permutation.h"
#include "passes/recognise/idioms.h"

namespace reaxis {
namespace {

bool slidesOverImages(const Graph& graph, const Node& node) {
  return (node.is("conv") || node.is("max_pool") || node.is("average_pool")) &&
         node.results.size() == 1 && graph.op(node).text("layout") == "NHWC";
}

/// The number of clips, if the rows that `conv` reads were the batch of the convolution before it.
std::optional<Dim> clipsOf(const Graph& graph, const Node& conv) {
  constexpr int kLongestChain = 16;
  static const Strings kBetween = {"pad",  "reshape",  "add",       "relu",
                                   "clip", "quantize", "dequantize"};
  Dims rows;
  ValueId value = conv.operands[0];
  for (int step = 0; step < kLongestChain && graph[value].producer != NodeId::None; ++step) {
    const Node& node = graph[graph[value].producer];
    const Dims& shape = graph[value].type.shape;
    if (slidesOverImages(graph, node)) {
      const bool wereFrames = rows.size() == 4 && rows[1] != 1 && rows[0] * rows[1] == shape[0];
      return wereFrames ? std::optional(rows[0]) : std::nullopt;
    }
    if (!contains(kBetween, node.def->name)) break;
    if (node.is("reshape") && rows.empty()) rows = shape;
    value = node.operands[0];
  }
  return std::nullopt;
}

ValueId kernelWithDepth(Builder& builder, ValueId kernel, const std::string& layout, Node& conv) {
  const size_t depthAxis = layout.find('H');
  Dims shape = builder.type(kernel).shape;
  shape.insert(shape.begin() + static_cast<int64_t>(depthAxis), 1);
  conv.attributes.set("kernel_layout", std::string(layout).insert(depthAxis, "D"));
  return builder.reshape(kernel, shape);
}

Replacement withDepth(Builder& builder, const Node& node, const Dim& clips) {
  if (!slidesOverImages(builder.graph(), node)) return std::nullopt;
  const Op op = builder.graph().op(node);
  const Dims& images = op.shape(0);
  const std::optional<Dim> frames = exactDiv(images[0], clips);
  if (!frames || *frames == 1) return std::nullopt;

  Node deep = node;
  deep.attributes.set("layout", "NDHWC");
  deep.operands[0] =
      builder.reshape(node.operands[0], {clips, *frames, images[1], images[2], images[3]});
  if (node.is("conv"))
    deep.operands[1] = kernelWithDepth(builder, node.operands[1], op.text("kernel_layout"), deep);
  for (const char* name : {"window", "strides", "dilations"}) {
    if (op.attributes.has(name))
      deep.attributes.set(name, Dims{1, op.dims(name)[0], op.dims(name)[1]});
  }
  if (op.attributes.has("pads")) {
    const Dims pads = op.dims("pads");
    deep.attributes.set("pads", Dims{0, pads[0], pads[1], 0, pads[2], pads[3]});
  }
  return ValueIds{builder.reshape(builder.insert(std::move(deep))[0], op.results[0].shape)};
}

}  // namespace

bool recogniseFrames(Graph& graph) {
  std::optional<Dim> clips;
  for (NodeId id : graph.body().nodes) {
    if (!clips && slidesOverImages(graph, graph[id])) clips = clipsOf(graph, graph[id]);
  }
  if (!clips) return false;
  const auto deepen = [&](const Match& match) {
    return withDepth(match.builder(), match.node(), *clips);
  };
  return applyRewrites(graph, {{"frames", {"conv", "max_pool", "average_pool"}, deepen}});
}

}  // namespace reaxis
