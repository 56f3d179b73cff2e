// Convolutions as the 2-D ones that XNNPACK runs, wherever that is possible.
#include "core/ops/conv.h"
#include "core/ops/operands.h"
#include "frontends/tflite/lower/lowering.h"

namespace reaxis::tflite {
namespace {

using Window = std::vector<WindowAxis>;

ValueId biasOf(const Site& op) { return op.has(kBias) ? op.node.operands[kBias] : ValueId::None; }

/// A convolution of `x` over `window`. Symbolic or negative widths become an op of their own.
Expression convolved(const Site& op, Expression x, Expression kernel, ValueId bias,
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

Replacement liftToTwoAxes(const Site& op) {
  if (op.rank(0) != 3) return std::nullopt;
  return op.x()
      .unsqueezed(2)
      .apply(op.def->name, {op.operand(kKernel).unsqueezed(2), biasOf(op)}, withUnitWindowAxis(op))
      .reshaped(op.result().shape);
}

/// For a kernel that is 1 x 1 across each frame: the pixels of a frame are one axis.
Expression convolveAlongDepth(const Site& op, const Window& window) {
  const auto flat = [](Expression x) {
    const Dims& shape = x.shape();
    return x.reshaped({shape[0], shape[1], shape[2], shape[3] * shape[4]});
  };
  const WindowAxis pixels = {.stride = 1, .dilation = 1};
  return convolved(op, flat(op.x()), flat(op.operand(kKernel)), biasOf(op), {window[0], pixels})
      .reshaped(op.result().shape);
}

/// The sum of a 2-D convolution for each step of the kernel's depth, with frames as the batch.
Expression convolveFrames(const Site& op, const Window& window) {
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

// CONV_3D is slow, float only and without groups, so it is left only what nothing else suits.
Replacement lowerConv3d(const Site& op) {
  if (op.rank(0) != 5 || !op.type(kKernel).isStatic()) return std::nullopt;
  const Window window = windowAxes(op, {op.shape(kKernel).begin() + 2, op.shape(kKernel).end()});
  const auto isPointwise = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.padLow == 0 && axis.padHigh == 0;
  };
  if (isPointwise(window[1]) && isPointwise(window[2])) return convolveAlongDepth(op, window);
  if (window[0].kernel == 1 || op.integer("groups") > 1) return convolveFrames(op, window);
  return std::nullopt;
}

// Without groups and dilations, TRANSPOSE_CONV does it. Otherwise it is a convolution of the input,
// spread out with zeros, with the kernel turned round.
Replacement lowerConvTranspose(const Site& op) {
  const int64_t groups = op.integer("groups");
  if (op.rank(0) <= 4 && groups == 1 && !op.attributes.has("dilations")) return std::nullopt;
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

/// CRD is DCR with the deep side's channels in another order.
Replacement lowerBlocks(const Site& op) {
  if (op.text("mode") == "DCR") return std::nullopt;
  const bool toDepth = op.is("space_to_depth");
  const Dim block = op.integer("block");
  const Dims& wide = toDepth ? op.shape(0) : op.result().shape;
  const Dims& deep = toDepth ? op.result().shape : op.shape(0);
  const Dims cut = {wide[0], wide[1], deep[2], block, deep[3], block};
  const Ints deepen = {0, 1, 3, 5, 2, 4};
  if (toDepth) return op.x().reshaped(cut).transposed(deepen).reshaped(deep);
  return op.x().reshaped(permuted(cut, deepen)).transposed(inverted(deepen)).reshaped(wide);
}

}  // namespace

Attributes withUnitWindowAxis(const Op& op) {
  Attributes attributes = op.attributes;
  attributes.erase("layout");
  attributes.erase("kernel_layout");
  for (const auto& [name, neutral] :
       {std::pair{"window", 1}, {"strides", 1}, {"dilations", 1}, {"output_padding", 0}}) {
    if (attributes.has(name)) attributes.set(name, Ints{neutral, op.ints(name)[0]});
  }
  if (attributes.has("pads"))
    attributes.set("pads", Ints{0, op.ints("pads")[0], 0, op.ints("pads")[1]});
  return attributes;
}

void addConvolutionLowerings(Lowerings& lowerings) {
  lowerings.insert({{"conv", liftToTwoAxes},
                    {"conv", lowerConv3d},
                    {"conv_transpose", liftToTwoAxes},
                    {"conv_transpose", lowerConvTranspose},
                    {"depth_to_space", lowerBlocks},
                    {"space_to_depth", lowerBlocks}});
}

}  // namespace reaxis::tflite
