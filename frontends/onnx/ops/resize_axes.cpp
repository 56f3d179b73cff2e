#include "frontends/onnx/ops/resize_axes.h"

#include <algorithm>

namespace reaxis::onnx {
namespace {

bool interpolatesWithin(const Op& resize, int first, int last) {
  const Ints axes = interpolatedAxes(resize);
  return axes.empty() || (axes.front() >= first && axes.back() <= last);
}

}  // namespace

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

}  // namespace reaxis::onnx
