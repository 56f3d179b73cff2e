#include "passes/legalize/resized_axes.h"

#include <algorithm>

#include "core/ops/resize.h"
#include "core/support/permutation.h"

namespace reaxis {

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

}  // namespace reaxis
