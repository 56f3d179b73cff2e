// Resampling on a regular grid, one axis after the other.
#include "core/ops/resize.h"

#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ops/forms.h"
#include "core/ops/indexing.h"
#include "core/ops/interpolation.h"
#include "core/ops/narrowing.h"
#include "core/ops/support.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

bool crops(const Op& op) { return op.text("coordinates") == "crop"; }
bool keepsAspect(const Op& op) { return op.text("aspect") != "stretch"; }
bool hasLists(const Op& op) {
  return op.has(kResizeScales) || op.has(kResizeSizes) || op.has(kResizeRoi);
}

template <class T>
std::vector<T> spread(std::vector<T> all, const Ints& axes, const std::vector<T>& listed,
                      size_t first = 0) {
  for (size_t i = 0; i < axes.size(); ++i) all[axes[i]] = listed[first + i];
  return all;
}

void moveListsIntoAttributes(Op& op) {
  if (!op.attributes.has("axes")) op.attributes.set("axes", countUp(0, op.rank(0)));
  const Ints axes = op.ints("axes");
  for (int operand : {kResizeScales, kResizeSizes, kResizeRoi}) {
    if (!op.has(operand)) continue;
    checkRank(op, operand, 1);
    sameExtent(std::ssize(axes) * (operand == kResizeRoi ? 2 : 1), op.shape(operand)[0],
               fmt::format("the length of '{}'", op.def->operands[operand].name));
  }
  const auto everyAxis = [&](double value) { return Floats(op.rank(0), value); };
  if (op.has(kResizeScales) && op.operands[kResizeScales].data) {
    op.attributes.set("scales",
                      spread(everyAxis(1), axes, op.data(kResizeScales).values<double>()));
    op.dropOperand(kResizeScales);
  }
  if (const std::optional<Dims> sizes = op.known(kResizeSizes)) {
    check(!contains(*sizes, kKeepExtent), "expected sizes of 0 or more, found {}", *sizes);
    op.attributes.set("sizes", spread(Dims(op.rank(0), kKeepExtent), axes, *sizes));
    op.dropOperand(kResizeSizes);
  }
  if (op.has(kResizeRoi) && op.operands[kResizeRoi].data) {
    const Floats roi = op.data(kResizeRoi).values<double>();
    op.attributes.set("roi_start", spread(everyAxis(0), axes, roi));
    op.attributes.set("roi_end", spread(everyAxis(1), axes, roi, axes.size()));
    op.dropOperand(kResizeRoi);
  }
}

void canonicalizeResize(Op& op) {
  if (!crops(op) && op.has(kResizeRoi)) op.dropOperand(kResizeRoi);
  if (hasLists(op)) moveListsIntoAttributes(op);
  if (!hasLists(op)) op.attributes.erase("axes");
  check(!hasSizes(op) || !(op.has(kResizeScales) || op.attributes.has("scales")),
        "expected either scales or sizes, found both");
  Dims sizes = op.dims("sizes");
  for (size_t count : {sizes.size(), op.floats("scales").size(), op.floats("roi_start").size(),
                       op.floats("roi_end").size()}) {
    check(count == op.shape(0).size(), "expected an entry for each of {} axes, found {}",
          op.rank(0), count);
  }
  if (!crops(op)) {
    for (const char* unused : {"roi_start", "roi_end", "outside_value"})
      op.attributes.erase(unused);
  }
  if (!hasSizes(op)) op.attributes.erase("aspect");
  if (op.text("mode") != "nearest") op.attributes.erase("rounding");
  if (op.text("mode") != "cubic") op.attributes.erase("cubic_a");
  if (keepsAspect(op)) return;
  for (int axis = 0; axis < op.rank(0); ++axis) {
    if (sizes[axis] == op.shape(0)[axis]) sizes[axis] = kKeepExtent;
  }
  op.attributes.set("sizes", sizes);
}

// Runtimes multiply in single precision, so 10 * 0.7f is 7.
Dim scaledExtent(const Dim& extent, double givenScale, float rounding = 0) {
  const auto scale = static_cast<float>(givenScale);
  check(scale > 0 && scale < 0x1p31F,
        "expected scales above 0 and below 2^31 as 32-bit floats, found {}", givenScale);
  if (scale == std::floor(scale)) return extent * static_cast<int64_t>(scale);
  if (extent.isStatic()) {
    const float scaled = static_cast<float>(extent.value()) * scale + rounding;
    check(scaled < 0x1p62F, "an extent of {} times {} overflows 64 bits", extent, givenScale);
    return static_cast<int64_t>(scaled);
  }
  constexpr int64_t kExactFractions = 64;
  const float numerator = scale * kExactFractions;
  if (numerator != std::floor(numerator) || rounding != 0) return Dim::unknown();
  return floorDiv(extent * static_cast<int64_t>(numerator), kExactFractions);
}

/// The one scale that fits all given sizes, if the extents are static.
std::optional<float> aspectScale(const Op& op) {
  const Dims sizes = op.dims("sizes");
  std::vector<float> scales;
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const Dim& extent = op.shape(0)[axis];
    if (sizes[axis] == kKeepExtent) continue;
    if (!allStatic({sizes[axis], extent})) return std::nullopt;
    scales.push_back(static_cast<float>(sizes[axis].value()) / static_cast<float>(extent.value()));
  }
  return op.text("aspect") == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales);
}

Types inferResize(const Op& op) {
  Type result = op.type(0);
  const Dims sizes = op.dims("sizes");
  const Floats scales = op.floats("scales");
  for (int axis = 0; axis < op.rank(0); ++axis) {
    Dim& extent = result.shape[axis];
    if (sizes[axis] == kKeepExtent) {
      extent = scaledExtent(extent, scales[axis]);
    } else if (keepsAspect(op)) {
      const std::optional<float> scale = aspectScale(op);
      extent = scale ? scaledExtent(extent, *scale, 0.5F) : Dim::unknown();
    } else {
      extent = sizes[axis];
    }
  }
  if (op.has(kResizeScales) || op.has(kResizeSizes)) {
    const Ints axes = op.ints("axes");
    Dims listed(axes.size(), Dim::unknown());
    if (op.has(kResizeSizes) && !keepsAspect(op))
      listed = op.operands[kResizeSizes].contents.value_or(listed);
    result.shape = spread(result.shape, axes, listed);
  }
  for (int axis = 0; axis < op.rank(0); ++axis) {
    check(op.shape(0)[axis] != 0 || !provedAtMost(1, result.shape[axis]),
          "expected elements to sample, found {}", op.type(0));
  }
  return {result};
}

AxisRule resizeRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0));
  for (int64_t axis : resizedAxes(op)) rule.labels[axis].role = Role::Touched;
  if (hasLists(op)) {
    for (int64_t axis : op.ints("axes")) rule.labels[axis].role = Role::Touched;
  }
  return rule;
}

/// Maps result positions along one axis to positions in the operand. It uses single precision, as
/// runtimes do, so that the nearest neighbour is the same one at a tie.
class Coordinates {
 public:
  Coordinates(const Op& op, int axis)
      : mode_(op.text("coordinates")),
        from_(static_cast<float>(op.shape(0)[axis].value())),
        to_(static_cast<float>(op.results[0].shape[axis].value())),
        start_(static_cast<float>(op.floats("roi_start")[axis])),
        end_(static_cast<float>(op.floats("roi_end")[axis])),
        scale_(static_cast<float>(op.floats("scales")[axis])) {
    if (op.dims("sizes")[axis] != kKeepExtent)
      scale_ = keepsAspect(op) ? aspectScale(op).value() : to_ / from_;
    check(from_ > 0, "expected an element along axis {}, found none", axis);
  }

  float scale() const { return scale_; }
  bool isOutside(float source) const {
    return mode_ == "crop" && (source < 0 || source > from_ - 1);
  }

  float operator()(int64_t position) const {
    const float source = sourceOf(static_cast<float>(position));
    check(std::isfinite(source), "cannot sample at position {}", source);
    return source;
  }

 private:
  float sourceOf(float x) const {
    if (mode_ == "asymmetric") return x / scale_;
    if (mode_ == "tf_half_pixel") return (x + 0.5F) / scale_;
    if (mode_ == "align_corners") return to_ == 1 ? 0 : x * (from_ - 1) / (to_ - 1);
    if (mode_ == "crop") {
      if (to_ == 1) return 0.5F * (start_ + end_) * (from_ - 1);
      return start_ * (from_ - 1) + x * (end_ - start_) * (from_ - 1) / (to_ - 1);
    }
    if (mode_ == "pytorch_half_pixel" && to_ == 1) return 0;
    const bool centred = mode_ == "half_pixel_symmetric";
    return (centred ? from_ / 2 * (1 - to_ / (scale_ * from_)) : 0) + (x + 0.5F) / scale_ - 0.5F;
  }

  std::string mode_;
  float from_, to_, start_, end_, scale_;
};

int64_t nearestTo(const Op& op, double source, int64_t extent) {
  const std::string& rounding = op.text("rounding");
  double whole = rounding == "floor" ? std::floor(source) : std::ceil(source);
  // As in ONNX Runtime, a position that rounding has put beside a half counts as the half.
  constexpr double kHalf = 0.5 + 1e-6;
  if (rounding == "half_down") whole = std::ceil(source - kHalf);
  if (rounding == "half_up") whole = std::floor(source + kHalf);
  return static_cast<int64_t>(std::clamp(whole, 0.0, static_cast<double>(extent - 1)));
}

Tensor nearestAlong(const Op& op, const Tensor& x, int axis) {
  Ints indices;
  for (const std::vector<Tap>& taps : resizeTaps(op, axis))
    indices.push_back(taps.empty() ? 0 : taps[0].index);
  return takeAlong(x, axis, indices);
}

std::vector<Tap> tapsAt(const Op& op, double source, double scale, int64_t extent) {
  if (op.text("mode") == "nearest") return {{nearestTo(op, source, extent), 1}};
  const double stretch = op.flag("antialias") ? std::max(1 / scale, 1.0) : 1.0;
  std::vector<Tap> taps = op.text("mode") == "cubic"
                              ? cubicTaps(source, op.real("cubic_a"), stretch)
                              : linearTaps(source, stretch);
  if (op.flag("exclude_outside")) taps = within(extent, taps);
  double total = 0;
  for (const Tap& tap : taps) total += tap.weight;
  for (Tap& tap : taps) tap = {std::clamp<int64_t>(tap.index, 0, extent - 1), tap.weight / total};
  return taps;
}

Tensor interpolateAlong(const Op& op, const Tensor& x, int axis) {
  const std::vector<std::vector<Tap>> taps = resizeTaps(op, axis);
  const AxisSplit in = splitAt(x.shape(), axis);
  Ints shape = x.shape();
  shape[axis] = resultShape(op)[axis];
  const Floats values = x.values<double>();
  Floats result(elementCount(shape));
  for (int64_t position = 0; position < shape[axis]; ++position) {
    for (const Tap& tap : taps[position]) {
      for (int64_t row = 0; row < in.outer; ++row) {
        const double* from = &values[(row * in.extent + tap.index) * in.inner];
        double* to = &result[(row * shape[axis] + position) * in.inner];
        for (int64_t i = 0; i < in.inner; ++i) to[i] += tap.weight * from[i];
      }
    }
  }
  return Tensor::of(DType::F64, shape, result);
}

Tensor withOutsideFilled(const Op& op, const Tensor& resized) {
  Floats values = resized.values<double>();
  for (int64_t axis : resizedAxes(op)) {
    const Coordinates sourceOf(op, static_cast<int>(axis));
    const AxisSplit split = splitAt(resized.shape(), static_cast<int>(axis));
    for (int64_t run = 0; run < split.outer * split.extent; ++run) {
      if (sourceOf.isOutside(sourceOf(run % split.extent)))
        std::fill_n(&values[run * split.inner], split.inner, op.real("outside_value"));
    }
  }
  return Tensor::of(resized.dtype(), resized.shape(), values);
}

Tensors evaluateResize(const Op& op) {
  const DType dtype = op.type(0).dtype;
  const auto resample = op.text("mode") == "nearest" ? nearestAlong : interpolateAlong;
  Tensor x = op.data(0);
  for (int64_t axis : resizedAxes(op)) x = resample(op, x, static_cast<int>(axis));
  if (crops(op)) x = withOutsideFilled(op, x);
  return {x.dtype() == dtype ? x : saturated(dtype, x.shape(), x.values<double>())};
}

}  // namespace

bool hasSizes(const Op& resize) {
  return resize.has(kResizeSizes) || resize.attributes.has("sizes");
}

Ints resizedAxes(const Op& resize) {
  const Dims sizes = resize.dims("sizes");
  const Floats scales = resize.floats("scales");
  const Floats starts = resize.floats("roi_start");
  const Floats ends = resize.floats("roi_end");
  const Ints listed = hasLists(resize) ? resize.ints("axes") : Ints{};
  // A scale a little above 1 keeps the extent too, but moves the samples.
  const bool extentsTell =
      resize.has(kResizeSizes) && !resize.has(kResizeRoi) && !keepsAspect(resize);
  Ints axes = countUp(0, resize.rank(0));
  std::erase_if(axes, [&](int64_t axis) {
    const bool listKeepsIt =
        !contains(listed, axis) ||
        (extentsTell && resize.results[0].shape[axis] == resize.shape(0)[axis]);
    return listKeepsIt && sizes[axis] == kKeepExtent && scales[axis] == 1 && starts[axis] == 0 &&
           ends[axis] == 1;
  });
  return axes;
}

std::vector<std::vector<Tap>> resizeTaps(const Op& resize, int axis) {
  const Coordinates sourceOf(resize, axis);
  const int64_t extent = resize.shape(0)[axis].value();
  std::vector<std::vector<Tap>> taps(resize.results[0].shape[axis].value());
  for (int64_t position = 0; position < std::ssize(taps); ++position) {
    const float source = sourceOf(position);
    if (!sourceOf.isOutside(source))
      taps[position] = tapsAt(resize, source, sourceOf.scale(), extent);
  }
  return taps;
}

void checkListable(int64_t from, int64_t to) {
  check(std::max(from, to) <= kMaxListedExtent,
        "expected a nearest resize between extents of at most {}, found {} and {}",
        kMaxListedExtent, from, to);
}

Attributes resizeAlong(const Op& resize, int64_t axis, int newAxis, int newRank) {
  Attributes attributes = resize.attributes;
  for (const AttributeDef& def : resize.def->attributes) {
    if (!isPerAxis(def.kind) || !attributes.has(def.name)) continue;
    if (def.kind == Kind::PerAxisFloat) {
      Floats values(newRank, def.fallback->get<double>());
      values[newAxis] = resize.floats(def.name)[axis];
      attributes.set(def.name, values);
    } else {
      Dims values(newRank, kKeepExtent);
      values[newAxis] = resize.dims(def.name)[axis];
      attributes.set(def.name, values);
    }
  }
  return attributes;
}

Ints nearestSources(const Op& resize, int64_t axis) {
  checkListable(resize.shape(0)[axis].value(), resize.results[0].shape[axis].value());
  Ints sources;
  for (const std::vector<Tap>& taps : resizeTaps(resize, static_cast<int>(axis)))
    sources.push_back(taps.empty() ? -1 : taps[0].index);
  return sources;
}

void addResizeOps(OpDefs& ops) {
  ops.push_back({
      .name = "resize",
      .summary = "Resamples x by `scales`, or to `sizes` (-1 keeps an extent). Run-time values are "
                 "operands that list `axes`.",
      .operands = {{"x"},
                   {"scales", Arity::Optional},
                   {"sizes", Arity::Optional},
                   {"roi", Arity::Optional}},
      .attributes = {AttributeDef::choice("mode", {"nearest", "linear", "cubic"}),
                     {"scales", Kind::PerAxisFloat, 1.0},
                     {"sizes", Kind::PerAxis, kKeepExtent},
                     {.name = "axes", .kind = Kind::AxisList, .optional = true},
                     AttributeDef::choice("aspect", {"stretch", "not_larger", "not_smaller"}),
                     AttributeDef::choice(
                         "coordinates", {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                         "tf_half_pixel", "align_corners", "asymmetric", "crop"}),
                     AttributeDef::choice("rounding", {"half_down", "half_up", "floor", "ceil"}),
                     {"cubic_a", Kind::Float, -0.75},
                     {"antialias", Kind::Bool, false},
                     {"exclude_outside", Kind::Bool, false},
                     {"roi_start", Kind::PerAxisFloat, 0.0},
                     {"roi_end", Kind::PerAxisFloat, 1.0},
                     {"outside_value", Kind::Float, 0.0}},
      .canonicalize = canonicalizeResize,
      .infer = inferResize,
      .axes = resizeRule,
      .evaluate = evaluateResize,
      .isIdentity = [](const Op& op) { return resizedAxes(op).empty(); },
      .traits = withTraits({.example = "(f32[2, 3, 4]) {scales = [1, 1, 2]}"}),
      .forms = resizeForms(),
  });
}

}  // namespace reaxis
