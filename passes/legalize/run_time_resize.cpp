// The arithmetic here is that of core/ops/resize.cpp step by step, in single precision, so that the
// nearest neighbour is the same one at a tie.
#include "passes/legalize/run_time_resize.h"

#include "core/ops/resize.h"
#include "passes/legalize/index_math.h"
#include "passes/legalize/sample_taps.h"

namespace reaxis::legalization {
namespace {

/// One axis of a resize. The expressions are f32 scalars.
struct ResizedAxis {
  int axis;
  Dim from, to;
  Expression scale, start, end;
};

Expression realExtent(const Original& op, const Dim& extent) {
  return op.x().constant(Tensor::scalar(DType::F32, 0)).extent(extent);
}

/// The entry for `axis` in part `part` of a run-time list, or else in the attribute.
Expression resizeParameter(const Original& op, int64_t axis, const char* name, int operand,
                           int part = 0) {
  const Ints axes = op.has(operand) ? op.ints("axes") : Ints{};
  const int64_t place = std::ranges::find(axes, axis) - axes.begin();
  if (place == std::ssize(axes))
    return op.x().constant(Tensor::scalar(DType::F32, op.floats(name)[axis]));
  return op.operand(operand)
      .sliced(0, part * std::ssize(axes) + place, 1)
      .reshaped({})
      .cast(DType::F32);
}

Expression scaleAlong(const Original& op, int64_t axis) {
  const Dims sizes = op.dims("sizes");
  if (sizes[axis] == kKeepExtent) return resizeParameter(op, axis, "scales", kResizeScales);
  const auto ratio = [&](int64_t each) {
    return realExtent(op, sizes[each]) / realExtent(op, op.shape(0)[each]);
  };
  Expression scale = ratio(axis);
  for (int other = 0; other < op.rank(0) && op.text("aspect") != "stretch"; ++other) {
    if (other != axis && sizes[other] != kKeepExtent)
      scale = scale.apply(op.text("aspect") == "not_larger" ? "min" : "max", {ratio(other)});
  }
  return scale;
}

ResizedAxis resizedAxisOf(const Original& op, int64_t axis) {
  const Dim& from = op.shape(0)[axis];
  const Expression scale = scaleAlong(op, axis);
  // The result's type has a symbol for what inference cannot tell, and that goes with the op.
  Dim to = op.def->infer(op)[0].shape[axis];
  if (to.isUnknown()) to = namedExtent(scale * scale.extent(from) + (hasSizes(op) ? 0.5 : 0));
  return {static_cast<int>(axis),
          from,
          to,
          scale,
          resizeParameter(op, axis, "roi_start", kResizeRoi),
          resizeParameter(op, axis, "roi_end", kResizeRoi, 1)};
}

/// Whether the op turns out to leave the axis alone.
Expression isLeftAlone(const ResizedAxis& along) {
  const auto is = [](Expression x, double value) { return x.apply("equal", {x.number(value)}); };
  return both(is(along.scale, 1), both(is(along.start, 0), is(along.end, 1)));
}

Expression sourcePositions(const Original& op, const ResizedAxis& along) {
  const std::string& mode = op.text("coordinates");
  const Expression x = countingTo(along.scale, along.to);
  const Expression last = x.extent(along.from - 1);
  const Expression steps = x.extent(max(along.to - 1, 1));
  const Expression isSingle = x.extent(along.to) < 2;
  if (mode == "asymmetric") return x / along.scale;
  if (mode == "tf_half_pixel") return where(isLeftAlone(along), x, (x + 0.5) / along.scale);
  if (mode == "align_corners") return x * last / steps;
  if (mode == "crop") {
    return where(isSingle, (along.start + along.end) * 0.5 * last,
                 along.start * last + x * (along.end - along.start) * last / steps);
  }
  const Expression centres = (x + 0.5) / along.scale;
  if (mode == "pytorch_half_pixel") return where(isSingle, x, centres + -0.5);
  if (mode == "half_pixel") return centres + -0.5;
  const Expression from = x.extent(along.from);
  return from * 0.5 * (1 - x.extent(along.to) / (along.scale * from)) + centres + -0.5;
}

Expression roundedPositions(const Original& op, Expression at) {
  const std::string& rounding = op.text("rounding");
  if (rounding == "floor" || rounding == "ceil") return at.apply(rounding);
  const Expression low = at.apply("floor");
  return low + (at - low > 0.5 + (rounding == "half_up" ? -1e-6 : 1e-6)).cast(DType::F32);
}

/// Both are [position, tap].
SampleTaps interpolatingTaps(const Original& op, const ResizedAxis& along, Expression positions) {
  const bool isCubic = op.text("mode") == "cubic";
  const bool smooths = op.flag("antialias");
  const Expression at = positions.unsqueezed(1);
  const Expression stretch = smooths ? greaterOf(1 / along.scale, 1) : at.number(1);
  const Expression reach = stretch * (isCubic ? 2 : 1);
  const Dim count = 2 * (smooths ? namedExtent(reach.apply("ceil")) : Dim(isCubic ? 2 : 1));
  const Expression indices = (at - reach).apply("floor") + (countingTo(at, count) + 1);
  const Expression distances = (indices - at).apply("abs");
  Expression isRead =
      distances < (isCubic ? where(isLeftAlone(along), at.number(0.5), reach) : reach);
  if (op.flag("exclude_outside"))
    isRead = both(isRead, both(indices > -1, indices < at.extent(along.from)));
  const Expression filtered =
      isCubic ? cubicWeights(distances / stretch, op.real("cubic_a")) : 1 - distances / stretch;
  const Expression weights = where(isRead, filtered, at.number(0));
  // A spare tap reads what another does, since an infinity elsewhere would meet its weight of 0.
  return {where(isRead, indices, at.apply("floor")),
          weights / reducedAlong(weights, "sum", 1).unsqueezed(1)};
}

/// `values` with axes of extent 1 behind it, so that it starts at `axis` of `x`.
Expression fromAxis(Expression values, Expression x, int axis) {
  Dims shape = values.shape();
  shape.resize(x.rank() - axis, 1);
  return values.reshaped(shape);
}

Expression resampled(const Original& op, Expression x, const ResizedAxis& along,
                     Expression positions) {
  const SampleTaps taps = op.text("mode") == "nearest" ? SampleTaps{roundedPositions(op, positions)}
                                                       : interpolatingTaps(op, along, positions);
  const Expression indices = lesserOf(greaterOf(taps.indices, 0), positions.extent(along.from - 1));
  const Expression read = entriesAt(x, indices.cast(DType::I32), along.axis);
  if (!taps.weights) return read;
  return reducedAlong(read * fromAxis(taps.weights->cast(x.type().dtype), read, along.axis), "sum",
                      along.axis + 1);
}

}  // namespace

Replacement resizeToNamedSizes(const Original& op) {
  if (!op.has(kResizeSizes)) return std::nullopt;
  const Ints axes = op.ints("axes");
  const Dims known = op.operands[kResizeSizes].contents.value_or(Dims(axes.size(), Dim::unknown()));
  Dims sizes(op.rank(0), kKeepExtent);
  for (int i = 0; i < std::ssize(axes); ++i)
    sizes[axes[i]] =
        known[i].isUnknown() ? namedExtent(op.operand(kResizeSizes).sliced(0, i, 1)) : known[i];
  Node named = op.node;
  named.operands[kResizeSizes] = ValueId::None;
  named.attributes.set("sizes", sizes);
  return op.builder.insert(named);
}

Replacement resizeHalfPixelsAfterSlice(const Original& op) {
  if (op.operandCount() > 1 || op.text("coordinates") != "pytorch_half_pixel" ||
      op.text("mode") != "linear" || op.flag("antialias") || !hasSizes(op) ||
      op.text("aspect") != "stretch" || op.result().isStatic()) {
    return std::nullopt;
  }
  Expression x = op.x();
  for (int64_t axis : resizedAxes(op)) {
    const Dim& from = op.shape(0)[axis];
    const Dim to = op.dims("sizes")[axis];
    if (!provedAtMost(2, to))
      x = x.sliced(static_cast<int>(axis), 0, min(from, 1 + max(to - 1, 0) * from));
  }
  Attributes attributes = op.attributes;
  attributes.set("coordinates", "half_pixel");
  return op.again(x, attributes);
}

Replacement resizeByComputedTaps(const Original& op) {
  if (op.has(kResizeSizes) || (!isFloat(op.type(0).dtype) && op.text("mode") != "nearest"))
    return std::nullopt;
  Expression x = op.x();
  std::optional<Expression> isOutside;
  for (int64_t axis : resizedAxes(op)) {
    const ResizedAxis along = resizedAxisOf(op, axis);
    const Expression positions = sourcePositions(op, along);
    x = resampled(op, x, along, positions);
    if (op.text("coordinates") != "crop") continue;
    const Expression misses =
        (positions < 0).apply("or", {positions.extent(along.from - 1) < positions});
    const Expression aligned = fromAxis(misses, x, along.axis);
    isOutside = isOutside ? isOutside->apply("or", {aligned}) : aligned;
  }
  return isOutside ? where(*isOutside, x.number(op.real("outside_value")), x) : x;
}

}  // namespace reaxis::legalization
