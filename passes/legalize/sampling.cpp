// Ops that read images at positions that are data, as gathers and weighted sums.
#include "core/ops/operands.h"
#include "core/ops/window.h"
#include "passes/legalize/decomposition.h"
#include "passes/legalize/index_math.h"
#include "passes/legalize/sample_taps.h"

namespace reaxis::legalization {
namespace {

/// One list of the values, once they are broadcast to `shape`.
Expression listedOver(Expression values, const Dims& shape) {
  return spreadTo(values, shape).reshaped({product(shape)});
}

/// `samples` is [sample, channel], and `shape` is the channels-first shape that they fill.
Expression asImages(Expression samples, const Dims& shape) {
  Ints channelsLast = countUp(0, std::ssize(shape));
  std::rotate(channelsLast.begin() + 1, channelsLast.begin() + 2, channelsLast.end());
  return samples.reshaped(permuted(shape, channelsLast)).transposed(inverted(channelsLast));
}

Expression reflectedIndices(Expression indices, const Dim& extent, bool aboutCentres) {
  const Dim period = aboutCentres ? max(2 * extent - 2, 1) : 2 * extent;
  const Expression phase = indices.apply("mod", {indices.extent(period)});
  return lesserOf(phase, phase.extent(aboutCentres ? period : period - 1) - phase);
}

Replacement lowerGridSample(const Original& op) {
  const bool isNearest = op.text("mode") == "nearest";
  if (!isFloat(op.type(0).dtype) && !isNearest) return std::nullopt;
  const Dims& shape = op.result().shape;
  const int axes = op.rank(0) - 2;
  const Dims points = {shape[0], extentOf(shape, 2, op.rank(0))};
  const Expression grid = op.operand(1).cast(DType::F32).reshaped({product(points), axes});
  const Expression numbers = grid.constant(Tensor::zeros(DType::I32, {1, 1}));
  Samples samples = {listedOver(numbers.positions(0, shape[0]), points)};
  samples.readsZeros = op.text("padding") == "zeros";
  const bool aligned = op.flag("align_corners");
  for (int axis = 0; axis < axes; ++axis) {
    const Dim& extent = op.shape(0)[axis + 2];
    const Expression shifted = grid.sliced(1, axes - 1 - axis, 1).reshaped({product(points)}) + 1;
    const Expression positions = aligned ? shifted * 0.5 * grid.extent(extent - 1)
                                         : (shifted * grid.extent(extent) + -1) * 0.5;
    SampleTaps& taps = samples.taps.emplace_back(tapsAround(positions, op.text("mode")));
    if (op.text("padding") == "reflection")
      taps.indices = reflectedIndices(taps.indices, extent, aligned);
  }
  return asImages(readSamples(op.builder, op.x(), samples), shape);
}

Replacement lowerAffineGrid(const Original& op) {
  const int64_t axes = op.shape(1)[0].value() - 2;
  const Expression theta = op.x().reshaped({op.shape(0)[0], axes, axes + 1});
  const bool aligned = op.flag("align_corners");
  const auto column = [&](int64_t index) {
    Dims shape(axes + 2, 1);
    shape.front() = theta.shape()[0];
    shape.back() = axes;
    return theta.sliced(2, index, 1).reshaped(shape);
  };
  Expression grid = column(axes);
  for (int axis = 1; axis <= axes; ++axis) {
    const Dim extent = namedExtent(op.operand(1).sliced(0, axis + 1, 1));
    const Expression steps =
        grid.positions(axis, extent).cast(theta.type().dtype) * 2 + (aligned ? 0 : 1);
    grid = grid +
           column(axes - axis) * (steps / steps.extent(max(aligned ? extent - 1 : extent, 1)) + -1);
  }
  return grid;
}

/// The bins of each region along one spatial axis. All are [1, region, 1, 1].
struct Bins {
  Expression start, width, samples;
};

Bins binsOf(const Original& op, int axis) {
  const auto edge = [&](int column) {
    const Expression edges = op.operand(1).cast(DType::F32).sliced(1, column, 1);
    return edges.reshaped({1, op.result().shape[0], 1, 1}) * op.real("scale");
  };
  const bool centred = op.flag("half_pixel");
  const Expression first = edge(1 - axis);
  const Expression length = edge(3 - axis) - first;
  const Expression width =
      (centred ? length : greaterOf(length, 1)) / length.extent(op.ints("size")[axis]);
  const int64_t given = op.integer("samples");
  return {first + (centred ? -0.5 : 0), width,
          given > 0 ? width.extent(given).reshaped({1, 1, 1, 1}) : width.apply("ceil")};
}

// Every region gets as many samples as the one with the most. Spare ones repeat its last.
SampleTaps binTaps(const Original& op, const Bins& bins, int axis) {
  const Dims& shape = op.result().shape;
  const bool adapts = op.integer("samples") <= 0;
  const Expression count = greaterOf(bins.samples, 1);
  const Dim most =
      adapts ? namedExtent(reducedAlong(count.reshaped({shape[0]}).padded({0}, {1}, 1), "max", 0))
             : op.integer("samples");
  const Expression sample = count.positions(0, most).cast(DType::F32);
  const Expression bin = count.positions(axis + 2, shape[axis + 2]).cast(DType::F32);
  const Expression taken = adapts ? lesserOf(sample, count + -1) : sample;
  const Expression edge = bins.start + bin * bins.width;
  const Expression at = edge + (taken + 0.5) * bins.width / count;

  const Expression last = at.extent(op.shape(0)[axis + 2] - 1);
  const Expression isNotBefore = (at < -1).apply("not");
  Expression share = both(isNotBefore, (last + 1 < at).apply("not")).cast(DType::F32);
  if (op.text("mode") == "avg")
    share = (adapts ? share * (sample < count).cast(DType::F32) : share) / count;
  const Expression clipped = lesserOf(greaterOf(at, 0), last);
  const Expression low = clipped.apply("floor");
  const Expression part = clipped - low;
  const Expression lowShare = (1 - part) * share;
  const auto pairs = [&](Expression a, Expression b) {
    return spreadTo(concatenated({a, b}, 0), {2 * most, shape[0], shape[2], shape[3]})
        .reshaped({2 * most, shape[0] * shape[2] * shape[3]});
  };
  return {pairs(low, low + 1), pairs(lowShare, part * share)};
}

Replacement lowerRoiAlign(const Original& op) {
  const Dims& shape = op.result().shape;
  const Bins rows = binsOf(op, 0);
  const Bins columns = binsOf(op, 1);
  const Expression images = op.operand(2).cast(DType::I32).reshaped({shape[0], 1});
  Samples samples = {listedOver(images, {shape[0], shape[2] * shape[3]}),
                     {binTaps(op, rows, 0), binTaps(op, columns, 1)}};
  samples.takesLargest = op.text("mode") == "max";
  const Expression pooled = asImages(readSamples(op.builder, op.x(), samples), shape);
  if (op.integer("samples") > 0 || !op.flag("half_pixel")) return pooled;
  const Expression fewest = lesserOf(rows.samples, columns.samples).reshaped({shape[0], 1, 1, 1});
  return where(fewest > 0, pooled, pooled.number(0));
}

/// Where each tap of each window lies along one axis without its offset, as [1, window, tap, 1].
Expression regularPositions(Expression like, const std::vector<WindowAxis>& window, size_t axis) {
  const auto spread = [&](Dim WindowAxis::*extent, int64_t step) {
    Dims extents;
    for (const WindowAxis& each : window) extents.push_back(each.*extent);
    const Expression steps = countingTo(like, extents[axis]) * static_cast<double>(step);
    return listedOver(steps.unsqueezed(1), around(extents, static_cast<int64_t>(axis)));
  };
  const Expression starts =
      spread(&WindowAxis::output, window[axis].stride) - like.extent(window[axis].padLow);
  return (starts.unsqueezed(1) + spread(&WindowAxis::kernel, window[axis].dilation))
      .unsqueezed(0)
      .unsqueezed(3);
}

// The samples of one window form one row of an image, which a plain convolution then weighs.
Replacement lowerDeformConv(const Original& op) {
  constexpr int kOffsets = 2;
  constexpr int kBiases = 3;
  constexpr int kModulation = 4;
  const Dims& shape = op.result().shape;
  const Dims& kernel = op.shape(kKernel);
  const std::vector<WindowAxis> window = windowAxes(op, {kernel.begin() + 2, kernel.end()});
  const int64_t groups = op.integer("offset_groups");
  const Dim windows = extentOf(shape, 2, op.rank(0));
  const Dim taps = extentOf(kernel, 2, op.rank(0));
  const Dims points = {shape[0], windows, taps, groups};
  const auto perSample = [&](Expression values) {
    return values.cast(DType::F32)
        .reshaped({shape[0], groups, taps, windows})
        .transposed({0, 3, 2, 1});
  };
  const Expression offsets =
      op.operand(kOffsets).reshaped({shape[0], groups * taps, std::ssize(window), windows});
  const Expression images =
      offsets.positions(0, shape[0]) * static_cast<double>(groups) + offsets.positions(3, groups);
  Samples samples = {listedOver(images, points)};
  samples.readsZeros = true;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    const Expression moved = perSample(offsets.sliced(2, static_cast<int64_t>(axis), 1));
    samples.taps.push_back(
        tapsAround(listedOver(moved + regularPositions(moved, window, axis), points), "linear"));
  }
  if (op.has(kModulation)) {
    Expression& weights = *samples.taps[0].weights;
    weights = weights * listedOver(perSample(op.operand(kModulation)), points);
  }
  Dims grouped = op.shape(0);
  grouped[0] = shape[0] * groups;
  grouped[1] = floorDiv(grouped[1], groups);
  const Expression read = readSamples(op.builder, op.x().reshaped(grouped), samples);
  const ValueId biases = op.has(kBiases) ? op.node.operands[kBiases] : ValueId::None;
  return asImages(read, {shape[0], op.shape(0)[1], windows, taps})
      .apply("conv", {op.operand(kKernel).reshaped({kernel[0], kernel[1], 1, taps}), biases},
             {{"groups", op.integer("groups")}})
      .reshaped(shape);
}

}  // namespace

Decompositions samplingDecompositions() {
  return {
      {"grid_sample", {"grid_sample"}, {"op"}, lowerGridSample},
      {"affine_grid", {"affine_grid"}, {"op"}, onFloats(lowerAffineGrid)},
      {"roi_align", {"roi_align"}, {"op"}, onFloats(lowerRoiAlign)},
      {"deform_conv", {"deform_conv"}, {"op"}, onFloats(lowerDeformConv)},
  };
}

}  // namespace reaxis::legalization
