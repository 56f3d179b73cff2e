// A resize one axis at a time, by gathering the elements that it reads, or on its innermost axes.
#include "core/ops/resize.h"

#include "core/ops/lanes.h"
#include "core/shape/bounds.h"
#include "passes/legalize/decomposition.h"
#include "passes/legalize/resized_axes.h"
#include "passes/legalize/run_time_resize.h"

namespace reaxis::legalization {
namespace {

Expression withOutsideFilled(const Original& op, int axis, Expression resized) {
  if (op.text("coordinates") != "crop") return resized;
  Ints inside;
  for (const std::vector<Tap>& taps : resizeTaps(op, axis)) inside.push_back(taps.empty() ? 0 : 1);
  if (!contains(inside, 0)) return resized;
  Ints shape(op.rank(0), 1);
  shape[axis] = std::ssize(inside);
  return where(resized.constant(Tensor::of(DType::Bool, shape, inside)), resized,
               resized.number(op.real("outside_value")));
}

Replacement spellOutAxis(const Original& op, int axis) {
  const Dims extents = {op.shape(0)[axis], op.result().shape[axis]};
  if (!allStatic(extents)) return std::nullopt;
  if (op.text("mode") == "nearest") {
    Ints sources = nearestSources(op, axis);
    std::ranges::replace(sources, -1, 0);
    return withOutsideFilled(op, axis, op.x().gathered(axis, sources));
  }
  if (extents[0] == 0 || std::ranges::max(toInts(extents)) > kMaxListedExtent) return std::nullopt;
  return withOutsideFilled(op, axis, op.x().mixed(axis, resizeTaps(op, axis)));
}

Replacement interpolateAsFloats(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (!isInteger(dtype) || op.text("mode") == "nearest" || bitWidth(dtype) > 32)
    return std::nullopt;
  return op.again(op.x().cast(DType::F32), op.attributes).apply("round").saturated(dtype);
}

Replacement resizeEachAxis(const Original& op) {
  if (op.operandCount() > 1 || op.text("aspect") != "stretch" ||
      (!isFloat(op.type(0).dtype) && op.text("mode") != "nearest")) {
    return std::nullopt;
  }
  const Ints axes = resizedAxes(op);
  if (axes.size() == 1) return spellOutAxis(op, static_cast<int>(axes[0]));
  Expression x = op.x();
  for (int64_t axis : axes)
    x = op.again(x, resizeAlong(op, axis, static_cast<int>(axis), op.rank(0)));
  return x;
}

/// Floats cannot stand in for such integers.
Replacement gatherWideIntegers(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (!isInteger(dtype) || bitWidth(dtype) <= 16 || op.text("mode") != "nearest")
    return std::nullopt;
  if (op.has(kResizeSizes)) return resizeToNamedSizes(op);
  const Replacement listed = resizeEachAxis(op);
  return listed ? listed : resizeByComputedTaps(op);
}

Replacement resizeTransposed(const Original& op, const Ints& perm) {
  if (std::ranges::is_sorted(perm)) return std::nullopt;
  return op.again(op.x().transposed(perm), resizeAttributesFor(op, perm))
      .transposed(inverted(perm));
}

/// The batch and the channels then count as channels together.
Replacement resizeOutermostAxes(const Original& op) {
  if (op.operandCount() > 1 || op.attributes.has("axes")) return std::nullopt;
  const Ints axes = resizedAxes(op);
  Ints perm = countUp(0, op.rank(0));
  const bool hasUnitBatch = !perm.empty() && op.shape(0)[0] == 1;
  std::stable_partition(perm.begin() + (hasUnitBatch ? 1 : 0), perm.end(),
                        [&](int64_t axis) { return contains(axes, axis); });
  return resizeTransposed(op, perm);
}

/// The part of the resize that concerns one or two `axes`, as one of a stack of images.
Expression resizeAsImages(const Original& op, Expression x, Ints axes) {
  const Ints perm = axesLast(op.rank(0), axes);
  Dims shape = x.shape();
  Dims images = permuted(shape, axes);
  images.insert(images.begin(), 4 - axes.size(), 1);
  images[1] = product(permuted(shape, {perm.begin(), perm.end() - std::ssize(axes)}));
  for (int64_t axis : axes) shape[axis] = op.result().shape[axis];
  axes.insert(axes.begin(), 4 - axes.size(), -1);
  return op.again(x.transposed(perm).reshaped(images), resizeAttributesFor(op, axes))
      .reshaped(permuted(shape, perm))
      .transposed(inverted(perm));
}

/// Leaves resizes of the last two axes of four, or linear ones of the last three of five.
Replacement resizeInnermostAxes(const Original& op) {
  if (hidesItsAxes(op)) return resizeTransposed(op, op.ints("axes"));
  const int rank = op.rank(0);
  Ints axes = interpolatedAxes(op);
  const bool isVolume = rank == 5 && op.text("mode") == "linear";
  if ((rank == 4 || isVolume) && std::ssize(axes) <= rank - 2)
    return resizeTransposed(op, axesLast(rank, axes));
  // Interpolation is separable, unless integers round in between or the axes share a scale.
  const bool separates = isFloat(op.type(0).dtype) && !op.attributes.has("aspect");
  if (op.attributes.has("axes") || (axes.size() > 2 && !separates)) return std::nullopt;
  Expression x = op.x();
  while (!axes.empty()) {
    const auto pair = axes.end() - std::min<int64_t>(2, std::ssize(axes));
    x = resizeAsImages(op, x, {pair, axes.end()});
    axes.erase(pair, axes.end());
  }
  return x;
}

}  // namespace

Decompositions resizeDecompositions() {
  return {
      {"resize-as-floats", {"resize"}, {"type"}, interpolateAsFloats},
      {"resize-integers-by-gathering", {"resize"}, {"integers"}, gatherWideIntegers},
      {"resize-to-named-sizes", {"resize"}, {"coordinates"}, resizeToNamedSizes},
      {"resize-after-slice", {"resize"}, {"coordinates"}, resizeHalfPixelsAfterSlice},
      {"resize-each-axis", {"resize"}, {"coordinates", "factor"}, resizeEachAxis},
      {"resize-by-computed-taps", {"resize"}, {"coordinates"}, resizeByComputedTaps},
      {"resize-innermost-axes", {"resize"}, {"axes"}, resizeInnermostAxes},
      {"resize-outermost-axes", {"resize"}, {"batch"}, resizeOutermostAxes},
  };
}

}  // namespace reaxis::legalization
