// Reading images at positions that are data.
#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ir/padding_rule.h"
#include "core/ops/conv.h"
#include "core/ops/interpolation.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

/// In one bin of roi_align.
constexpr double kMaxSamplesPerAxis = 1 << 11;

/// The taps of a plane, from those of its outer axes and those of the next axis.
std::vector<Tap> crossed(const std::vector<Tap>& outer, const std::vector<Tap>& inner,
                         int64_t innerExtent) {
  std::vector<Tap> taps;
  for (const Tap& a : outer) {
    for (const Tap& b : inner)
      taps.push_back({a.index * innerExtent + b.index, a.weight * b.weight});
  }
  return taps;
}

double sample(const double* plane, const std::vector<Tap>& taps) {
  double sum = 0;
  for (const Tap& tap : taps) sum += tap.weight * plane[tap.index];
  return sum;
}

// The result has its own batch axis where it counts regions.
AxisRule ownBatchRule(const Op& op) {
  AxisRule rule = pinnedRule(op);
  rule.results[0].labels->front() = rule.addLabel({Role::Pinned});
  return rule;
}

Types inferGridSample(const Op& op) {
  checkRank(op, 1, op.rank(0));
  Dims shape = op.shape(1);
  sameExtent(op.rank(0) - 2, shape.back(), "the number of coordinates");
  shape.pop_back();
  shape[0] = sameExtent(op.shape(0)[0], shape[0], "the grid's batch extent");
  shape.insert(shape.begin() + 1, op.shape(0)[1]);
  return {{op.type(0).dtype, shape}};
}

int64_t reflected(int64_t index, int64_t extent, bool aboutCentres) {
  const int64_t period = aboutCentres ? std::max<int64_t>(2 * extent - 2, 1) : 2 * extent;
  const int64_t phase = (index % period + period) % period;
  return phase < extent ? phase : period - phase - (aboutCentres ? 0 : 1);
}

std::vector<Tap> gridTaps(const Op& op, float coordinate, int64_t extent) {
  const bool aligned = op.flag("align_corners");
  const auto length = static_cast<float>(extent);
  const float position =
      aligned ? (coordinate + 1) / 2 * (length - 1) : ((coordinate + 1) * length - 1) / 2;
  const std::string& mode = op.text("mode");
  std::vector<Tap> taps = mode == "cubic"
                              ? cubicTaps(position, -0.75)
                              : linearTaps(mode == "nearest" ? std::nearbyint(position) : position);
  const std::string& padding = op.text("padding");
  if (padding == "zeros" || extent == 0) return within(extent, taps);
  for (Tap& tap : taps) {
    tap.index = padding == "reflection" ? reflected(tap.index, extent, aligned)
                                        : std::clamp<int64_t>(tap.index, 0, extent - 1);
  }
  return taps;
}

Tensors evaluateGridSample(const Op& op) {
  const Ints& shape = op.data(0).shape();
  const AxisSplit in = splitAt(shape, 1);
  const int64_t points = splitAt(resultShape(op), 1).inner;
  const int coordinates = op.rank(0) - 2;
  const Floats x = op.data(0).values<double>();
  const std::vector<float> grid = op.data(1).values<float>();
  Floats result(in.outer * in.extent * points);
  for (int64_t point = 0; point < in.outer * points; ++point) {
    std::vector<Tap> taps = {{0, 1}};
    for (int axis = 0; axis < coordinates; ++axis) {
      const float coordinate = grid[(point + 1) * coordinates - 1 - axis];
      taps = crossed(taps, gridTaps(op, coordinate, shape[axis + 2]), shape[axis + 2]);
    }
    for (int64_t channel = 0; channel < in.extent; ++channel) {
      const int64_t plane = point / points * in.extent + channel;
      result[plane * points + point % points] = sample(x.data() + plane * in.inner, taps);
    }
  }
  return {Tensor::of(op.type(0).dtype, resultShape(op), result)};
}

Types inferAffineGrid(const Op& op) {
  checkRank(op, 0, 3);
  checkRank(op, 1, 1);
  const int64_t spatial = op.shape(1)[0].value() - 2;
  check(spatial == 2 || spatial == 3, "expected a size with 4 or 5 entries, found {}", spatial + 2);
  sameExtent(spatial, op.shape(0)[1], "the number of rows");
  sameExtent(spatial + 1, op.shape(0)[2], "the number of columns");
  Dims shape = op.operands[1].contents.value_or(Dims(spatial + 2, Dim::unknown()));
  shape.erase(shape.begin() + 1);
  shape[0] = sameExtent(op.shape(0)[0], shape[0], "the batch extent");
  shape.emplace_back(spatial);
  return {{op.type(0).dtype, shape}};
}

Tensors evaluateAffineGrid(const Op& op) {
  const Ints shape = resultShape(op);
  const int64_t spatial = shape.back();
  const bool aligned = op.flag("align_corners");
  const Floats theta = op.data(0).values<double>();
  Floats result(elementCount(shape));
  Ints at(shape.size());
  for (double& value : result) {
    const double* row = &theta[(at[0] * spatial + at.back()) * (spatial + 1)];
    value = row[spatial];
    for (int64_t axis = 1; axis <= spatial; ++axis) {
      const auto steps = static_cast<double>(2 * at[axis] + (aligned ? 0 : 1));
      const auto span = static_cast<double>(aligned ? shape[axis] - 1 : shape[axis]);
      value += row[spatial - axis] * (steps / std::max(span, 1.0) - 1);
    }
    nextIndex(at, shape);
  }
  return {Tensor::of(op.type(0).dtype, shape, result)};
}

Types inferRoiAlign(const Op& op) {
  checkRank(op, 0, 4);
  checkRank(op, 1, 2);
  checkRank(op, 2, 1);
  sameExtent(4, op.shape(1)[1], "the number of coordinates");
  const Ints size = spatialList(op, "size", 2, 1);
  const Dim regions = sameExtent(op.shape(1)[0], op.shape(2)[0], "the number of batch indices");
  return {{op.type(0).dtype, {regions, op.shape(0)[1], size[0], size[1]}}};
}

/// The taps of each sample in one bin along a spatial axis; both weigh 0 outside the image.
std::vector<std::vector<Tap>> binSamples(const Op& op, const double* box, int axis, int64_t bin) {
  const bool centred = op.flag("half_pixel");
  const double length = (box[3 - axis] - box[1 - axis]) * op.real("scale");
  const double width =
      (centred ? length : std::max(length, 1.0)) / static_cast<double>(op.ints("size")[axis]);
  const double start =
      box[1 - axis] * op.real("scale") - (centred ? 0.5 : 0) + static_cast<double>(bin) * width;
  const int64_t given = op.integer("samples");
  const double count = given > 0 ? static_cast<double>(given) : std::ceil(width);
  check(count <= kMaxSamplesPerAxis && std::isfinite(start), "expected a region of finite size");
  const int64_t last = op.data(0).shape()[axis + 2] - 1;
  std::vector<std::vector<Tap>> samples;
  for (int i = 0; i < count; ++i) {
    const double position = start + (i + 0.5) * width / count;
    const double inside = position < -1 || position > static_cast<double>(last + 1) ? 0 : 1;
    const double clamped = std::clamp(position, 0.0, static_cast<double>(last));
    const auto low = static_cast<int64_t>(clamped);
    const double part = clamped - std::floor(clamped);
    samples.push_back({{low, inside * (1 - part)}, {std::min(low + 1, last), inside * part}});
  }
  return samples;
}

// The maximum is that of the weighted corners, not of the samples: ONNX has it so.
double pooled(const double* plane, const std::vector<Tap>& taps, bool averages) {
  if (taps.empty()) return 0;
  if (averages) return sample(plane, taps) * 4 / static_cast<double>(taps.size());
  double largest = -HUGE_VAL;
  for (const Tap& tap : taps) largest = std::max(largest, tap.weight * plane[tap.index]);
  return largest;
}

Tensors evaluateRoiAlign(const Op& op) {
  const Ints shape = resultShape(op);
  const AxisSplit in = splitAt(op.data(0).shape(), 1);
  const int64_t bins = shape[2] * shape[3];
  const Floats x = op.data(0).values<double>();
  const Floats boxes = op.data(1).values<double>();
  const Ints images = op.data(2).values<int64_t>();
  Floats result(elementCount(shape));
  for (int64_t region = 0; region < shape[0] && in.inner > 0; ++region) {
    check(images[region] >= 0 && images[region] < in.outer,
          "expected batch indices below {}, found {}", in.outer, images[region]);
    for (int64_t bin = 0; bin < bins; ++bin) {
      std::vector<Tap> taps;
      for (const auto& row : binSamples(op, &boxes[4 * region], 0, bin / shape[3])) {
        for (const auto& column : binSamples(op, &boxes[4 * region], 1, bin % shape[3]))
          std::ranges::copy(crossed(row, column, op.data(0).shape()[3]), std::back_inserter(taps));
      }
      for (int64_t channel = 0; channel < in.extent; ++channel) {
        result[(region * in.extent + channel) * bins + bin] = pooled(
            &x[(images[region] * in.extent + channel) * in.inner], taps, op.text("mode") == "avg");
      }
    }
  }
  return {Tensor::of(op.type(0).dtype, shape, result)};
}

enum DeformOperands : uint8_t { kOffsets = 2, kDeformBias, kMask };

Types inferDeformConv(const Op& op) {
  const Dims shape = convShape(op, kKernel);
  const int64_t groups = op.integer("offset_groups");
  check(groups >= 1 && !provedDifferent(floorMod(op.shape(0)[1], groups), 0),
        "expected a number of offset groups that divides {}, found {}", op.shape(0)[1], groups);
  const Dim taps = product({op.shape(kKernel).begin() + 2, op.shape(kKernel).end()}) * groups;
  for (int operand : {kOffsets, kMask}) {
    if (!op.has(operand)) continue;
    Dims wanted = shape;
    wanted[1] = operand == kMask ? taps : taps * (op.rank(0) - 2);
    for (int axis = 0; axis < op.rank(0); ++axis)
      sameExtent(wanted[axis], op.shape(operand)[axis], "each extent of the offsets and the mask");
  }
  checkRank(op, kDeformBias, 1);
  if (op.has(kDeformBias)) sameExtent(shape[1], op.shape(kDeformBias)[0], "the length of the bias");
  return {{commonDType(op, 0, op.operandCount()), shape}};
}

/// What each window reads, as [batch, channel, kernel position, output position].
Floats deformedWindows(const Op& op, const Ints& kernel, const Ints& output) {
  const std::vector<WindowAxis> axes = windowAxes(op, toDims(kernel));
  const AxisSplit in = splitAt(op.data(0).shape(), 1);
  const int64_t perGroup = in.extent / op.integer("offset_groups");
  const int64_t size = elementCount(kernel);
  const int64_t points = elementCount(output);
  const Floats x = op.data(0).values<double>();
  const Floats offsets = op.data(kOffsets).values<double>();
  const Floats mask = op.has(kMask) ? op.data(kMask).values<double>() : Floats(offsets.size(), 1);
  Floats windows(in.outer * in.extent * size * points);
  Ints inKernel(axes.size());
  Ints inOutput(axes.size());
  for (int64_t i = 0; i < std::ssize(windows); ++i) {
    const int64_t plane = i / points / size;
    const int64_t row = plane / perGroup * size + i / points % size;
    std::vector<Tap> taps = {{0, mask[row * points + i % points]}};
    for (int64_t a = 0; a < std::ssize(axes); ++a) {
      const int64_t extent = axes[a].input.value();
      const int64_t regular =
          inOutput[a] * axes[a].stride + inKernel[a] * axes[a].dilation - axes[a].padLow.value();
      const double offset = offsets[(row * std::ssize(axes) + a) * points + i % points];
      taps =
          crossed(taps, within(extent, linearTaps(static_cast<double>(regular) + offset)), extent);
    }
    windows[i] = sample(x.data() + plane * in.inner, taps);
    if (!nextIndex(inOutput, output)) nextIndex(inKernel, kernel);
  }
  return windows;
}

// With its windows laid out as channels, it is a convolution with a kernel of one element.
Tensors evaluateDeformConv(const Op& op) {
  const Ints shape = resultShape(op);
  const Tensor& kernel = op.data(kKernel);
  const Ints window(kernel.shape().begin() + 2, kernel.shape().end());
  const Ints output(shape.begin() + 2, shape.end());
  const Tensor windows =
      Tensor::of(op.type(0).dtype,
                 {shape[0], op.data(0).shape()[1] * elementCount(window), elementCount(output)},
                 deformedWindows(op, window, output));
  Op conv{&opNamed("conv"),
          {{"groups", op.integer("groups")}},
          {operandOf(windows),
           operandOf(kernel.reshaped({shape[1], splitAt(kernel.shape(), 0).inner, 1}))}};
  if (op.has(kDeformBias)) conv.operands.push_back(op.operands[kDeformBias]);
  return {evaluateOp(conv)[0].reshaped(shape)};
}

OpDef deformConv() {
  std::vector<AttributeDef> attributes = convAttributes(kKernel);
  attributes.front().operands = {0, kOffsets, kMask};
  attributes.push_back({"offset_groups", Kind::Int, 1});
  return {
      .name = "deform_conv",
      .summary = "A convolution whose every tap is moved by `offsets` and weighted by `mask`.",
      .operands =
          {{"x"}, {"kernel"}, {"offsets"}, {"bias", Arity::Optional}, {"mask", Arity::Optional}},
      .attributes = attributes,
      .canonicalize = dropDefaultWindowAttributes,
      .infer = inferDeformConv,
      .axes = [](const Op& op) { return convRule(op, kKernel); },
      .evaluate = evaluateDeformConv,
      .traits = withTraits({.example = "(f32[1, 4, 6, 8], f32[5, 4, 1, 1], f32[1, 2, 6, 8])"}),
  };
}

double roiAlignWork(const Op& op) {
  const auto given = static_cast<double>(op.integer("samples"));
  const double samples = given > 0 ? given : kMaxSamplesPerAxis;
  return samples * samples * windowCount(op);
}

}  // namespace

void addSamplingOps(OpDefs& ops) {
  const auto layout = AttributeDef::layout("layout", "NC", {0}, {0});
  const AttributeDef alignCorners = {"align_corners", Kind::Bool, false};
  ops.push_back(deformConv());
  ops.push_back({
      .name = "grid_sample",
      .summary = "Reads x at each point of `grid`, whose last axis holds x, y and z from -1 to 1.",
      .operands = {{"x"}, {"grid"}},
      .attributes = {layout, AttributeDef::choice("mode", {"linear", "nearest", "cubic"}),
                     AttributeDef::choice("padding", {"zeros", "border", "reflection"}),
                     alignCorners},
      .infer = inferGridSample,
      .axes = pinnedRule,
      .evaluate = evaluateGridSample,
      .traits =
          withTraits({.padding = carryChannels, .example = "(f32[1, 4, 6, 8], f32[1, 3, 5, 2])"}),
  });
  ops.push_back({
      .name = "affine_grid",
      .summary =
          "The grid that applies the matrices `theta` to images of the channels-first `size`.",
      .operands = {{"theta"}, {"size"}},
      .attributes = {alignCorners},
      .infer = inferAffineGrid,
      .evaluate = evaluateAffineGrid,
  });
  ops.push_back({
      .name = "roi_align",
      .summary = "Pools each region (x1, y1, x2, y2) of an image in x to `size` bins.",
      .operands = {{"x"}, {"regions"}, {"batch_indices"}},
      .attributes = {layout,
                     {"size", Kind::Ints},
                     AttributeDef::choice("mode", {"avg", "max"}),
                     {"samples", Kind::Int, 0},
                     {"scale", Kind::Float, 1.0},
                     {"half_pixel", Kind::Bool, true}},
      .infer = inferRoiAlign,
      .axes = ownBatchRule,
      .evaluate = evaluateRoiAlign,
      .traits = withTraits({.padding = carryChannels,
                            .work = roiAlignWork,
                            .example = "(f32[1, 4, 6, 8], f32[3, 4], i64[3]) {size = [2, 2]}"}),
  });
}

}  // namespace reaxis
