#include "frontends/onnx/ops/resize_axes.h"

#include <algorithm>

#include "core/ops/resize.h"
#include "core/support/permutation.h"

namespace reaxis::onnx {
namespace {

bool interpolatesWithin(const Op& resize, int first, int last) {
  const Ints axes = interpolatedAxes(resize);
  return axes.empty() || (axes.front() >= first && axes.back() <= last);
}

}  // namespace

Ints interpolatedAxes(const Op& resize) {
  Ints axes = resizedAxes(resize);
  const int rank = resize.rank(0);
  if (rank < 4 || !hasSizes(resize) || resize.text("coordinates") == "crop") return axes;
  const Dims& sizes = resize.results[0].shape;
  const auto dropIfUnproved = [&](int64_t axis) {
    if (!provedDifferent(resize.shape(0)[axis], sizes[axis])) std::erase(axes, axis);
  };
  const bool resizesInnermost = contains(axes, rank - 1) && contains(axes, rank - 2);
  if (resizesInnermost) dropIfUnproved(1);
  const bool resizesMiddle = rank == 4 && contains(axes, 1) && contains(axes, 2);
  if (resizesInnermost || resizesMiddle || sizes[0] == 1) dropIfUnproved(0);
  return axes;
}

bool hidesItsAxes(const Op& resize) {
  return resize.attributes.has("axes") && resize.rank(0) >= 4 &&
         std::ssize(resize.ints("axes")) == resize.rank(0) && interpolatedAxes(resize).size() > 2;
}

bool isPlainResize(const Op& resize) {
  const int rank = resize.rank(0);
  const bool linear = resize.text("mode") == "linear";
  if (resize.text("mode") == "nearest" || rank == 2 || (linear && rank == 3)) return true;
  if (hidesItsAxes(resize)) return std::ranges::is_sorted(resize.ints("axes"));
  if ((rank == 4 || (linear && rank == 5)) && interpolatesWithin(resize, 2, rank - 1)) return true;
  // These run only on the CPU provider.
  const bool notForWebGpu = isInteger(resize.type(0).dtype) || resize.flag("antialias");
  return notForWebGpu && linear && rank == 4 && interpolatesWithin(resize, 1, 2);
}

bool isChannelsLastInterpolation(const Op& resize) {
  return resize.rank(0) == 4 && !isPlainResize(resize) && interpolatesWithin(resize, 1, 2);
}

Attributes resizeAttributesFor(const Op& resize, const Ints& sources) {
  Attributes attributes = resize.attributes;
  const auto move = [&](const char* name, const auto& entries, auto neutral) {
    if (!attributes.has(name)) return;
    std::decay_t<decltype(entries)> moved;
    for (int64_t source : sources) moved.push_back(source < 0 ? neutral : entries[source]);
    attributes.set(name, moved);
  };
  move("sizes", resize.dims("sizes"), Dim(kKeepExtent));
  move("scales", resize.floats("scales"), 1.0);
  move("roi_start", resize.floats("roi_start"), 0.0);
  move("roi_end", resize.floats("roi_end"), 1.0);
  if (attributes.has("axes")) {
    Ints axes = resize.ints("axes");
    for (int64_t& axis : axes) axis = std::ranges::find(sources, axis) - sources.begin();
    attributes.set("axes", axes);
  }
  return attributes;
}

}  // namespace reaxis::onnx
