// Convolutions, pools and resizes. They keep TFLite's layouts, for ConvertLayout to change.
#include <cstring>

#include "core/ops/resize.h"
#include "core/ops/slice.h"
#include "frontends/tflite/export/resize.h"
#include "frontends/tflite/import/operator_import.h"
#include "passes/legalize/index_math.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

ValueId ofRank(In& in, int input, int rank) {
  const ValueId value = in.input(input);
  check(in.rank(value) == rank, "expected input {} to have rank {}, found {}", input, rank,
        in.shape(value));
  return value;
}

/// The options `prefix` + "h" + `suffix` and so on, for `count` spatial axes.
Ints perAxis(const In& in, size_t count, std::string_view prefix, std::string_view suffix = "") {
  Ints values;
  for (char letter : std::string_view("dhw").substr(3 - count)) {
    const std::string name = fmt::format("{}{}{}", prefix, letter, suffix);
    check(in.integer(name) >= 1, "expected a {} of 1 or more, found {}", name, in.integer(name));
    values.push_back(in.integer(name));
  }
  return values;
}

struct Window {
  Dims kernel;
  Ints strides, dilations;
  bool isSame;

  Dim span(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  /// The padding of both ends together, on an input of this extent.
  Dim padding(size_t axis, const Dim& extent) const {
    if (!isSame || span(axis) == 1) return 0;
    return max((ceilDiv(extent, strides[axis]) - 1) * strides[axis] + span(axis) - extent, 0);
  }
  Attributes attributes() const {
    return {{"layout", kernel.size() == 2 ? "NHWC" : "NDHWC"},
            {"strides", strides},
            {"dilations", dilations}};
  }
};

Window windowOf(const In& in, Dims kernel, bool hasDilations) {
  const size_t count = kernel.size();
  return {std::move(kernel), perAxis(in, count, "stride_"),
          hasDilations ? perAxis(in, count, "dilation_", "_factor") : Ints(count, 1),
          in.text("padding", "SAME") == "SAME"};
}

/// The widths before each spatial axis, and then those after it.
Dims padsOf(In& in, ValueId x, const Window& window) {
  const size_t count = window.kernel.size();
  Dims pads(2 * count);
  for (size_t axis = 0; axis < count; ++axis) {
    const Dim total = window.padding(axis, in.shape(x)[axis + 1]);
    pads[axis] = floorDiv(total, 2);
    pads[count + axis] = total - pads[axis];
  }
  return pads;
}

/// Drops the end of each axis that no window reaches.
ValueId reachedPart(In& in, ValueId x, const Window& window) {
  Dims stop(in.rank(x), kSliceToEnd);
  for (size_t axis = 0; axis < window.kernel.size(); ++axis) {
    const int64_t stride = window.strides[axis];
    if (provedAtMost(stride, window.span(axis))) continue;
    stop[axis + 1] =
        max((ceilDiv(in.shape(x)[axis + 1], stride) - 1) * stride + window.span(axis), 0);
  }
  return in.add("slice", {x}, {{"stop", stop}});
}

// Widths are numbers wherever they can be. ONNX Runtime takes the rule instead neither with
// dilations nor where a pool's widths would come out negative.
ValueId slide(In& in, std::string_view op, ValueIds operands, const Window& window,
              const Attributes& others) {
  Attributes attributes = window.attributes();
  for (const auto& [name, value] : others) attributes.set(name, value);
  ValueId& x = operands[0];
  const Dims pads = padsOf(in, x, window);
  const auto middle = pads.begin() + std::ssize(window.kernel);
  const bool mayChange =
      in.state().isResized && window.isSame && std::ranges::max(window.strides) > 1;
  if (allStatic(pads) && !mayChange) {
    attributes.set("pads", pads);
  } else if (std::ranges::max(window.dilations) > 1 && !in.state().forTflite) {
    x = in.padSpatially(x, {{pads.begin(), middle}, {middle, pads.end()}});
  } else {
    if (op != "conv" && !in.state().forTflite) x = reachedPart(in, x, window);
    attributes.set("padding", "same_upper");
  }
  return in.add(op, operands, attributes);
}

Dims kernelExtents(In& in, ValueId kernel, std::string_view layout) {
  Dims extents;
  for (size_t axis = 0; axis < layout.size(); ++axis) {
    if (layout[axis] != 'I' && layout[axis] != 'O') extents.push_back(in.shape(kernel)[axis]);
  }
  return extents;
}

/// Where shape inference cannot tell, the file may.
Dim channelsOf(In& in) {
  const Dim& inferred = in.shape(in.input(0)).back();
  const Ints& declared = in.info(0).shape;
  return inferred.isStatic() || declared.empty() || declared.back() == kDynamic ? inferred
                                                                                : declared.back();
}

// The groups follow from the shapes, so a depthwise convolution is nothing special.
Reader convolution(std::string layout) {
  return {[layout = std::move(layout)](In& in) {
    const int rank = static_cast<int>(layout.size());
    const ValueId bias = in.bias(2, 0, 1);
    const ValueId x = ofRank(in, 0, rank);
    const ValueId kernel = ofRank(in, 1, rank);
    declineUnless(in.dtype(x) == in.dtype(kernel));
    const Dim groups = floorDiv(channelsOf(in), in.shape(kernel)[layout.find('I')]);
    declineUnless(groups.isStatic());
    const Window window = windowOf(in, kernelExtents(in, kernel, layout), true);
    return in.withFusedActivation(slide(in, "conv", {x, kernel, bias}, window,
                                        {{"kernel_layout", layout}, {"groups", groups.value()}}));
  }};
}

struct Transposed {
  ValueId x, kernel, bias;
  std::string kernelLayout;
  Window window;
  /// The spatial extents of the result.
  Dims extents;
};

// The padding is that of the convolution from the result back to the input.
ValueId convolveTransposed(In& in, const Transposed& given) {
  declineUnless(in.dtype(given.x) == in.dtype(given.kernel));
  const Window& window = given.window;
  const size_t count = window.kernel.size();
  Dims pads(2 * count);
  Dims extra(count);
  for (size_t axis = 0; axis < count; ++axis) {
    const Dim natural =
        (in.shape(given.x)[axis + 1] - 1) * window.strides[axis] + window.span(axis);
    pads[axis] = floorDiv(window.padding(axis, given.extents[axis]), 2);
    const Dim surplus = natural - pads[axis] - given.extents[axis];
    pads[count + axis] = max(surplus, 0);
    extra[axis] = max(-surplus, 0);
    declineUnless(!provedAtMost(window.strides[axis], extra[axis]));
  }
  Attributes attributes = window.attributes();
  attributes.set("kernel_layout", given.kernelLayout);
  const ValueIds operands = {given.x, given.kernel, given.bias};
  if (allStatic(pads) && allStatic(extra)) {
    attributes.set("pads", pads);
    attributes.set("output_padding", extra);
    return in.add("conv_transpose", operands, attributes);
  }
  Dims start(count + 2);
  Dims stop(count + 2, kSliceToEnd);
  for (size_t axis = 0; axis < count; ++axis) {
    extra[axis] = window.strides[axis] - 1;
    start[axis + 1] = pads[axis];
    stop[axis + 1] = pads[axis] + given.extents[axis];
  }
  attributes.set("output_padding", extra);
  return in.add("slice", {in.add("conv_transpose", operands, attributes)},
                {{"start", start}, {"stop", stop}});
}

Reader transposedConvolution(std::string layout) {
  const int rank = static_cast<int>(layout.size());
  return {[=](In& in) {
            const ValueId bias = in.bias(3, 2, 1);
            const ValueId kernel = ofRank(in, 1, rank);
            const Dims shape = in.elements(0);
            check(std::ssize(shape) == rank, "expected {} extents of the output, found {}", rank,
                  shape);
            Dims extents(shape.begin() + 1, shape.end() - 1);
            declineUnless(allKnown(extents) || !in.state().forTflite);
            for (int axis = 1; axis < rank - 1; ++axis) {
              if (shape[axis].isUnknown())
                extents[axis - 1] = namedExtent({in.builder(), in.entry(in.input(0), axis)});
            }
            const Window window = windowOf(in, kernelExtents(in, kernel, layout), rank == 5);
            return in.withFusedActivation(convolveTransposed(
                in, {ofRank(in, 2, rank), kernel, bias, layout, window, extents}));
          },
          Codes::Rescaled, rank == 5};
}

// MediaPipe's custom operator. Its options are three integers, and it has no output shape.
ValueIds readTransposeConvWithBias(In& in) {
  constexpr int32_t kSame = 1;
  struct {
    int32_t padding, strideWidth, strideHeight;
  } options{};
  declineUnless(in.op().customOptions.size() >= sizeof(options) && in.inputCount() == 3);
  std::memcpy(&options, in.op().customOptions.data(), sizeof(options));
  declineUnless(options.strideWidth >= 1 && options.strideHeight >= 1);
  const ValueId kernel = ofRank(in, 1, 4);
  Transposed given = {ofRank(in, 0, 4),
                      kernel,
                      in.input(2),
                      "OHWI",
                      {kernelExtents(in, kernel, "OHWI"),
                       {options.strideHeight, options.strideWidth},
                       {1, 1},
                       options.padding == kSame}};
  for (size_t axis = 0; axis < 2; ++axis) {
    const Dim& extent = in.shape(given.x)[axis + 1];
    const int64_t stride = given.window.strides[axis];
    // Runtimes differ on what SAME means here, except where it adds nothing.
    declineUnless(!given.window.isSame ||
                  (given.window.kernel[axis] == stride && floorMod(extent, stride) == 0));
    given.extents.push_back((extent - 1) * stride + given.window.kernel[axis]);
  }
  return {convolveTransposed(in, given)};
}

ValueId pooled(In& in, std::string_view op, ValueId x) {
  const Window window =
      windowOf(in, {in.integer("filter_height"), in.integer("filter_width")}, false);
  return slide(in, op, {x}, window, {{"window", window.kernel}});
}

ValueIds readMaxPool(In& in) {
  return in.withFusedActivation(pooled(in, "max_pool", ofRank(in, 0, 4)));
}

ValueIds readAveragePool(In& in) {
  declineUnless(isFloat(in.dtype(in.input(0))));
  return in.withFusedActivation(pooled(in, "average_pool", ofRank(in, 0, 4)));
}

// The root of the mean square, where lp_pool has that of the sum.
ValueIds readL2Pool(In& in) {
  const ValueId x = ofRank(in, 0, 4);
  return in.withFusedActivation(
      in.add("sqrt", {pooled(in, "average_pool", in.add("mul", {x, x}))}));
}

ValueIds readLrn(In& in) {
  const int64_t size = 2 * in.integer("radius") + 1;
  return in.addAll("lrn", {ofRank(in, 0, 4)},
                   {{"layout", "NHWC"},
                    {"size", size},
                    {"alpha", in.real("alpha") * static_cast<double>(size)},
                    {"beta", in.real("beta")},
                    {"bias", in.real("bias")}});
}

Grid gridOf(const In& in) {
  declineUnless(!in.flag("align_corners") || !in.flag("half_pixel_centers"));
  if (in.flag("align_corners")) return Grid::AlignedCorners;
  return in.flag("half_pixel_centers") ? Grid::Centres : Grid::Corner;
}

ValueId resized(In& in, Grid grid, const char* mode) {
  static const std::map<Grid, std::string> kCoordinates = {{Grid::Corner, "asymmetric"},
                                                           {Grid::Centres, "half_pixel"},
                                                           {Grid::AlignedCorners, "align_corners"}};
  // The exporter needs to know the sizes.
  declineUnless(!in.state().forTflite || allKnown(in.elements(1)));
  return in.add("resize", {ofRank(in, 0, 4), ValueId::None, in.indices(1)},
                {{"mode", mode},
                 {"axes", Ints{1, 2}},
                 {"coordinates", kCoordinates.at(grid)},
                 {"rounding", grid == Grid::Corner ? "floor" : "half_up"}});
}

ValueIds readResizeBilinear(In& in) {
  declineUnless(isFloat(in.dtype(in.input(0))));
  return {resized(in, gridOf(in), "linear")};
}

// Where a position falls on the border of two pixels, rounding errors pick one. If a resize would
// pick the other, the pixels are gathered.
ValueIds readResizeNearest(In& in) {
  constexpr int64_t kLongestAxis = 1 << 16;
  // The exporter resizes integers as float32.
  const DType dtype = in.dtype(in.input(0));
  declineUnless(!in.state().forTflite || isFloat(dtype) || bitWidth(dtype) <= 16);
  const Grid grid = gridOf(in);
  const ValueId y = resized(in, grid, "nearest");
  // This is the node that was just added for the operator, unless it was folded.
  const Node* resize = in.graph().producer(y, "resize");
  ValueId x = in.input(0);
  const Dims extents = {in.shape(x)[1], in.shape(x)[2], in.shape(y)[1], in.shape(y)[2]};
  const auto isShort = [](const Dim& n) {
    return n.isStatic() && n.value() > 0 && n.value() <= kLongestAxis;
  };
  if (resize == nullptr || resize->operands.size() > 1 || !std::ranges::all_of(extents, isShort))
    return {y};
  bool agrees = true;
  for (int axis : {1, 2}) {
    const Ints sources = kernelSources(grid, extents[axis - 1].value(), extents[axis + 1].value());
    agrees = agrees && sources == nearestSources(in.graph().op(*resize), axis);
    x = in.add("gather", {x, in.builder().list(toDims(sources))}, {{"axis", axis}});
  }
  return {agrees ? y : x};
}

}  // namespace

void addSpatialReaders(Readers& readers) {
  readers.insert({
      {"CONV_2D", convolution("OHWI")},
      {"DEPTHWISE_CONV_2D", convolution("IHWO")},
      {"CONV_3D", convolution("DHWIO")},
      {"TRANSPOSE_CONV", transposedConvolution("OHWI")},
      {"CONV_3D_TRANSPOSE", transposedConvolution("DHWOI")},
      {"CUSTOM Convolution2DTransposeBias", oneWay(readTransposeConvWithBias)},
      {"MAX_POOL_2D", {readMaxPool, Codes::Blended}},
      {"AVERAGE_POOL_2D", {readAveragePool, Codes::Blended}},
      {"L2_POOL_2D", oneWay(readL2Pool)},
      {"LOCAL_RESPONSE_NORMALIZATION", {readLrn}},
      {"RESIZE_BILINEAR", {readResizeBilinear, Codes::Blended}},
      {"RESIZE_NEAREST_NEIGHBOR", {readResizeNearest, Codes::Copied}},
  });
}

}  // namespace reaxis::tflite
