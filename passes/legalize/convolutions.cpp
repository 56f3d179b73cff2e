// Convolutions as plain 2-D ones, and the ops that trade blocks of pixels for channels.
#include "core/ir/op_hooks.h"
#include "core/ops/conv.h"
#include "core/ops/operands.h"
#include "core/ops/slice.h"
#include "passes/legalize/windows.h"

namespace reaxis::legalization {
namespace {

ValueId biasOf(const Original& op) {
  return op.has(kBias) ? op.node.operands[kBias] : ValueId::None;
}

/// A convolution of `x` over `window`. Symbolic or negative widths become an op of their own.
Expression convolved(const Original& op, Expression x, Expression kernel, ValueId bias,
                     const Window& window) {
  Ints strides;
  Ints dilations;
  Dims low = {0, 0};
  Dims high = {0, 0};
  for (const WindowAxis& axis : window) {
    strides.push_back(axis.stride);
    dilations.push_back(axis.dilation);
    low.push_back(axis.padLow);
    high.push_back(axis.padHigh);
  }
  Attributes attributes = {
      {"groups", op.integer("groups")}, {"strides", strides}, {"dilations", dilations}};
  Dims pads(low.begin() + 2, low.end());
  pads.insert(pads.end(), high.begin() + 2, high.end());
  if (allStatic(pads) && std::ranges::min(toInts(pads)) >= 0) {
    attributes.set("pads", pads);
  } else {
    x = x.padded(low, high);
  }
  return x.apply("conv", {kernel, bias}, attributes);
}

/// For a kernel that is 1 x 1 across each frame: the pixels of a frame are one axis.
Expression convolveAlongDepth(const Original& op, const Window& window) {
  const auto flat = [](Expression x) {
    const Dims& shape = x.shape();
    return x.reshaped({shape[0], shape[1], shape[2], shape[3] * shape[4]});
  };
  const WindowAxis pixels = {.stride = 1, .dilation = 1};
  return convolved(op, flat(op.x()), flat(op.operand(kKernel)), biasOf(op), {window[0], pixels})
      .reshaped(op.result().shape);
}

/// The sum of a 2-D convolution for each step of the kernel's depth, with frames as the batch.
Expression convolveFrames(const Original& op, const Window& window) {
  const WindowAxis& depth = window[0];
  const Dims& in = op.shape(0);
  const Dims& out = op.result().shape;
  const Dims& kernel = op.shape(kKernel);
  const Ints depthFirst = {0, 2, 1, 3, 4};
  const Expression x = op.x().padded({0, 0, depth.padLow, 0, 0}, {0, 0, depth.padHigh, 0, 0});
  std::optional<Expression> sum;
  for (int64_t step = 0; step < depth.kernel.value(); ++step) {
    const Expression frames = x.sliced(2, step * depth.dilation, depth.output, depth.stride)
                                  .transposed(depthFirst)
                                  .reshaped({in[0] * depth.output, in[1], in[3], in[4]});
    const Expression taps = op.operand(kKernel)
                                .sliced(2, step, 1)
                                .reshaped({kernel[0], kernel[1], kernel[3], kernel[4]});
    const Expression part =
        convolved(op, frames, taps, sum ? ValueId::None : biasOf(op), {window[1], window[2]});
    sum = sum ? *sum + part : part;
  }
  return sum->reshaped(permuted(out, depthFirst)).transposed(depthFirst);
}

/// Empty unless it has three axes, and a kernel of a known size.
Window volumeWindow(const Original& op) {
  if (op.rank(0) != 5 || !op.type(kKernel).isStatic()) return {};
  return windowAxes(op, {op.shape(kKernel).begin() + 2, op.shape(kKernel).end()});
}

Replacement convolveAlongDepthOnly(const Original& op) {
  const Window window = volumeWindow(op);
  const auto isPointwise = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.padLow == 0 && axis.padHigh == 0;
  };
  if (window.empty() || !isPointwise(window[1]) || !isPointwise(window[2])) return std::nullopt;
  return convolveAlongDepth(op, window);
}

Replacement convolveEachFrame(const Original& op) {
  const Window window = volumeWindow(op);
  if (window.empty() || window[0].kernel != 1) return std::nullopt;
  return convolveFrames(op, window);
}

Replacement convolveAndSumFrames(const Original& op) {
  const Window window = volumeWindow(op);
  if (window.empty()) return std::nullopt;
  return convolveFrames(op, window);
}

/// The kernel fixes the channels, even where nothing before the op tells them.
Replacement stateChannels(const Original& op) {
  Dims shape = op.shape(0);
  const Dim channels =
      op.is("conv") ? op.shape(kKernel)[1] * op.integer("groups") : op.shape(kKernel)[0];
  if (shape[1].isStatic() || !channels.isStatic()) return std::nullopt;
  shape[1] = channels;
  return op.again(op.x().reshaped(shape), op.attributes);
}

/// A convolution of the input, spread out with zeros, with the kernel turned round.
Replacement lowerConvTranspose(const Original& op) {
  const int64_t groups = op.integer("groups");
  Window window = transposedWindowAxes(op);
  Ints gaps = {0, 0};
  for (WindowAxis& axis : window) {
    gaps.push_back(axis.stride - 1);
    const Dim spread = (axis.output - 1) * axis.stride + 1;
    axis.padHigh = axis.input + axis.padLow - spread;
    axis.padLow = axis.span() - 1 - axis.padLow;
    axis.stride = 1;
  }
  Dims shape = op.shape(kKernel);
  const Dims grouped = {groups, floorDiv(shape[0], groups), shape[1],
                        product({shape.begin() + 2, shape.end()})};
  shape[0] = grouped[2] * groups;
  shape[1] = grouped[1];
  const Expression kernel = op.operand(kKernel)
                                .reshaped(grouped)
                                .apply("flip", {}, {{"axes", Ints{3}}})
                                .transposed({0, 2, 1, 3})
                                .reshaped(shape);
  const Expression spread = op.x().apply("pad", {}, {{"interior", gaps}});
  return convolved(op, spread, kernel, biasOf(op), window).reshaped(op.result().shape);
}

/// The whole result, from which a slice takes what the padding leaves.
Replacement cropTransposedResult(const Original& op) {
  const Ints places = layoutOf(op, *op.def->findAttribute("layout")).sourceAxes();
  const Window window = transposedWindowAxes(asChannelsFirst(op));
  Dims beyond;
  for (const WindowAxis& axis : window) {
    const Dim natural = (axis.output - 1) * axis.stride + axis.span();
    beyond.push_back(max(axis.padLow + axis.input - natural, 0));
    if (!beyond.back().isStatic() || beyond.back().value() >= axis.stride) return std::nullopt;
  }
  Attributes attributes = op.attributes;
  for (const char* name : {"padding", "pads"}) attributes.erase(name);
  if (attributes == op.attributes) return std::nullopt;
  attributes.set("output_padding", beyond);
  const Expression whole = op.again(op.x(), attributes);
  Dims start(op.rank(0));
  Dims stop(op.rank(0), kSliceToEnd);
  for (int axis = 0; axis < op.rank(0); ++axis) {
    if (places[axis] < 2) continue;
    start[axis] = window[places[axis] - 2].padLow;
    stop[axis] = start[axis] + op.result().shape[axis];
  }
  return whole.apply("slice", {}, {{"start", start}, {"stop", stop}}).reshaped(op.result().shape);
}

Replacement moveBlocksByTranspose(const Original& op) {
  const bool toDepth = op.is("space_to_depth");
  const Dim block = op.integer("block");
  const Dims& wide = toDepth ? op.shape(0) : op.result().shape;
  const Dims& deep = toDepth ? op.result().shape : op.shape(0);
  const Dims cut = {wide[0], wide[1], deep[2], block, deep[3], block};
  const Ints deepen = op.text("mode") == "DCR" ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
  if (toDepth) return op.x().reshaped(cut).transposed(deepen).reshaped(deep);
  return op.x().reshaped(permuted(cut, deepen)).transposed(inverted(deepen)).reshaped(wide);
}

}  // namespace

Decompositions convolutionDecompositions() {
  return {
      {"conv-along-depth", {"conv"}, {"rank"}, convolveAlongDepthOnly},
      {"conv-of-each-frame", {"conv"}, {"rank"}, convolveEachFrame},
      {"conv-as-sum-over-frames", {"conv"}, {"groups", "op"}, convolveAndSumFrames},
      {"conv-transpose-as-conv",
       {"conv_transpose"},
       {"rank", "groups", "dilations", "strides"},
       lowerConvTranspose},
      {"conv-of-known-channels", {"conv", "conv_transpose"}, {"channels"}, stateChannels},
      {"conv-transpose-then-crop",
       {"conv_transpose"},
       {"padding"},
       cropTransposedResult,
       Stage::AfterLayout,
       true},
      {"blocks-by-transpose",
       {"depth_to_space", "space_to_depth"},
       {"op", "mode", "batch"},
       moveBlocksByTranspose},
  };
}

}  // namespace reaxis::legalization
