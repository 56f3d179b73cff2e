// RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR, on any one axis or two neighbours.
#include "frontends/tflite/export/resize.h"

#include <cmath>

#include "core/ops/resize.h"
#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

/// TFLite derives its scale from the extents, so the op's own must agree with them.
bool scaleFollowsExtents(const Op& op, int64_t axis) {
  if (hasSizes(op)) return true;
  const double scale = op.floats("scales")[axis];
  const Dim& from = op.shape(0)[axis];
  if (!from.isStatic()) return scale == std::floor(scale);
  return static_cast<float>(scale) ==
         static_cast<float>(op.results[0].shape[axis].value()) / static_cast<float>(from.value());
}

bool interpolatesOn(Grid grid, const Op& op, int64_t axis) {
  const std::string& coordinates = op.text("coordinates");
  if (coordinates == "align_corners") return grid == Grid::AlignedCorners;
  if (!scaleFollowsExtents(op, axis)) return false;
  if (coordinates == "asymmetric") return grid == Grid::Corner;
  const Dim& to = op.results[0].shape[axis];
  const bool neverShrinksToOne = (!hasSizes(op) && !to.isStatic()) || provedAtMost(2, to) ||
                                 provedAtMost(op.shape(0)[axis], to);
  return grid == Grid::Centres && (coordinates.starts_with("half_pixel") ||
                                   (coordinates == "pytorch_half_pixel" && neverShrinksToOne));
}

bool picksOn(Grid grid, const Op& op, int64_t axis) {
  const Dim& from = op.shape(0)[axis];
  const Dim& to = op.results[0].shape[axis];
  if (allStatic({from, to}))
    return nearestSources(op, axis) == kernelSources(grid, from.value(), to.value());
  const std::string& rounding = op.text("rounding");
  const std::optional<Dim> factor = exactDiv(to, from);
  const bool repeats = factor && factor->isStatic();
  // Repeating has no ties on the grid of centres, whatever the precision.
  if (rounding == "floor")
    return interpolatesOn(Grid::Corner, op, axis) &&
           grid == (repeats ? Grid::Centres : Grid::Corner);
  const bool roundsUp = rounding == "half_up";
  if (grid == Grid::Corner || !interpolatesOn(grid, op, axis)) return false;
  return roundsUp || (rounding == "half_down" && repeats && grid == Grid::Centres);
}

/// [outer, height, width, inner], where the last resized axis is the width.
Dims asImages(const Dims& shape, const Ints& axes) {
  return {extentOf(shape, 0, axes.front()), axes.size() == 2 ? shape[axes.front()] : 1,
          shape[axes.back()], extentOf(shape, axes.back() + 1, std::ssize(shape))};
}

std::string resizeCode(const Op& op) {
  return op.text("mode") == "nearest" ? "RESIZE_NEAREST_NEIGHBOR" : "RESIZE_BILINEAR";
}

void limitResize(const Op& op, Limits& limits) {
  limits.prefer(!isInteger(op.type(0).dtype), "integers");
  limits.require(resizesImages(op) && resizeOptionsOf(op), "coordinates",
                 "TFLite has no {} resize with {} coordinates like this one", op.text("mode"),
                 op.text("coordinates"));
}

TensorIds writeResize(Emitter& out, const Op& op, const TensorIds& in) {
  const Ints axes = resizedAxes(op);
  const TensorId x = out.reshape(in[0], asImages(op.shape(0), axes));
  const Dims shape = asImages(op.results[0].shape, axes);
  const TensorId y = out.emit(resizeCode(op), {x, out.ints(Dims{shape[1], shape[2]})},
                              {DType::F32, shape}, resizeOptionsOf(op).value());
  return {out.reshape(y, op.results[0].shape)};
}

// The kernels work on one pixel's channels at a time, so they crawl where there are few.
std::optional<double> resizePenalty(const Op& op) {
  constexpr double kBytesPerPixel = 8;
  const Ints axes = resizedAxes(op);
  if (axes.empty() || !resizeOptionsOf(op)) return 0;
  if (!resizesImages(op)) return std::nullopt;
  const Dim channels = asImages(op.shape(0), axes).back();
  return channels == 1 ? kBytesPerPixel / sizeof(float) : 0;
}

}  // namespace

Ints kernelSources(Grid grid, int64_t from, int64_t to) {
  checkListable(from, to);
  const int64_t inset = grid == Grid::AlignedCorners && to > 1 ? 1 : 0;
  const float scale = static_cast<float>(from - inset) / static_cast<float>(to - inset);
  Ints sources = countUp(0, to);
  for (int64_t& source : sources) {
    const float at = (static_cast<float>(source) + (grid == Grid::Centres ? 0.5F : 0)) * scale;
    const float whole = grid == Grid::AlignedCorners ? std::round(at) : std::floor(at);
    source = std::min(static_cast<int64_t>(whole), from - 1);
  }
  return sources;
}

std::optional<Options> resizeOptionsOf(const Op& resize) {
  const std::string& mode = resize.text("mode");
  const bool linear = mode == "linear";
  if (resize.operandCount() > 1 || mode == "cubic" || resize.text("aspect") != "stretch" ||
      (linear && resize.flag("antialias"))) {
    return std::nullopt;
  }
  const auto fits = linear ? interpolatesOn : picksOn;
  for (Grid grid : {Grid::Corner, Grid::Centres, Grid::AlignedCorners}) {
    if (!std::ranges::all_of(resizedAxes(resize),
                             [&](int64_t axis) { return fits(grid, resize, axis); }))
      continue;
    return Options{linear ? "ResizeBilinearOptions" : "ResizeNearestNeighborOptions",
                   {{"align_corners", grid == Grid::AlignedCorners},
                    {"half_pixel_centers", grid == Grid::Centres}}};
  }
  return std::nullopt;
}

bool resizesImages(const Op& resize) {
  const Ints axes = resizedAxes(resize);
  return axes.size() == 1 || (axes.size() == 2 && axes[0] + 1 == axes[1]);
}

void addResizeMappings(Mappings& mappings) {
  mappings["resize"] = {resizeCode, writeResize, limitResize, resizePenalty};
}

}  // namespace reaxis::tflite
