// Pools with one to three spatial axes, and local response normalisation.
#include "core/ops/pool.h"

#include <cmath>

#include "core/ir/padding_rule.h"
#include "core/ops/lanes.h"

namespace reaxis {
namespace {

Dims withSpatialExtents(const Op& op, const Dims& extents) {
  check(std::ssize(extents) == op.rank(0) - 2, "expected {} spatial extents, found {}",
        op.rank(0) - 2, extents);
  Dims shape = op.shape(0);
  std::ranges::copy(extents, shape.begin() + 2);
  return shape;
}

Types inferPool(const Op& op) {
  Dims extents;
  for (const WindowAxis& axis : poolWindowAxes(op)) extents.push_back(axis.output);
  return {{op.type(0).dtype, withSpatialExtents(op, extents)}};
}

/// For each output position of one plane, the input positions in its window, without the padding.
std::vector<Ints> windowsOf(const Op& op, const std::vector<WindowAxis>& axes) {
  std::vector<Ints> windows(splitAt(resultShape(op), 1).inner);
  const Ints positions = windowPositions(axes);
  for (size_t i = 0; i < positions.size(); ++i) {
    if (positions[i] >= 0) windows[i % windows.size()].push_back(positions[i]);
  }
  return windows;
}

/// Calls `visit` with the start of a plane in x and the number of a window, in the result's order.
template <class Visit>
void forEachWindow(const Op& op, Visit&& visit) {
  const AxisSplit in = splitAt(op.data(0).shape(), 1);
  const int64_t windows = splitAt(resultShape(op), 1).inner;
  for (int64_t plane = 0; plane < in.outer * in.extent; ++plane) {
    for (int64_t window = 0; window < windows; ++window) visit(plane * in.inner, window);
  }
}

/// Each result is `finish` of the sum of `term` over its window, and of the window's number.
template <class Term, class Finish>
Tensors sumWindows(const Op& op, const std::vector<Ints>& windows, Term term, Finish finish) {
  const Floats x = op.data(0).values<double>();
  Floats results;
  forEachWindow(op, [&](int64_t plane, int64_t window) {
    double sum = 0;
    for (int64_t position : windows[window]) sum += term(x[plane + position]);
    results.push_back(finish(sum, window));
  });
  return {Tensor::of(op.results[0].dtype, resultShape(op), results)};
}

Tensors averageWindows(const Op& op, const std::vector<Ints>& windows,
                       const std::vector<Ints>& counted) {
  return sumWindows(op, windows, std::identity(), [&](double sum, int64_t window) {
    return sum / static_cast<double>(counted[window].size());
  });
}

// What a rounded-up window holds beyond the padding never counts.
Tensors evaluateAveragePool(const Op& op) {
  std::vector<WindowAxis> axes = poolWindowAxes(op);
  const std::vector<Ints> windows = windowsOf(op, axes);
  if (!op.flag("count_pads")) return averageWindows(op, windows, windows);
  for (WindowAxis& axis : axes) {
    axis.input = axis.input + axis.padLow + axis.padHigh;
    axis.padLow = 0;
  }
  return averageWindows(op, windows, windowsOf(op, axes));
}

Tensors evaluateLpPool(const Op& op) {
  const auto p = static_cast<double>(op.integer("p"));
  return sumWindows(
      op, windowsOf(op, poolWindowAxes(op)), [&](double x) { return std::pow(std::abs(x), p); },
      [&](double sum, int64_t) { return std::pow(sum, 1 / p); });
}

Tensors evaluateAdaptivePool(const Op& op) {
  std::vector<Ints> windows = {{0}};
  for (int axis = 2; axis < op.rank(0); ++axis) {
    const int64_t in = op.data(0).shape()[axis];
    const int64_t out = resultShape(op)[axis];
    std::vector<Ints> longer;
    for (const Ints& outer : windows) {
      for (int64_t step = 0; step < out; ++step) {
        Ints& window = longer.emplace_back();
        for (int64_t row : outer) {
          for (int64_t at = step * in / out; at * out < (step + 1) * in; ++at)
            window.push_back(row * in + at);
        }
      }
    }
    windows = std::move(longer);
  }
  return averageWindows(op, windows, windows);
}

Types inferMaxPool(const Op& op) {
  Types results = inferPool(op);
  if (op.text("indices") != "none") results.push_back({DType::I64, results[0].shape});
  return results;
}

int64_t columnMajor(int64_t position, const Ints& shape) {
  int64_t result = 0;
  for (size_t axis = shape.size(); axis-- > 2; position /= shape[axis])
    result = result * shape[axis] + position % shape[axis];
  return result;
}

Tensors evaluateMaxPool(const Op& op) {
  const std::vector<Ints> windows = windowsOf(op, poolWindowAxes(op));
  const bool byColumns = op.text("indices") == "column_major";
  return computeAs(op.type(0).dtype, [&]<class T>(T) {
    const std::vector<T> x = op.data(0).values<T>();
    std::vector<T> maxima;
    Ints indices;
    forEachWindow(op, [&](int64_t plane, int64_t window) {
      check(!windows[window].empty(), "expected an element in each window, found only padding");
      const int64_t best =
          std::ranges::max(windows[window], {}, [&](int64_t at) { return x[plane + at]; });
      maxima.push_back(x[plane + best]);
      indices.push_back(plane + (byColumns ? columnMajor(best, op.data(0).shape()) : best));
    });
    Tensors results = {Tensor::of(op.results[0].dtype, resultShape(op), maxima)};
    if (op.results.size() > 1) results.push_back(Tensor::of(DType::I64, resultShape(op), indices));
    return results;
  });
}

Types inferMaxUnpool(const Op& op) {
  checkDType(op, 1, DType::I64);
  for (int axis = 0; axis < op.rank(0); ++axis)
    sameExtent(op.shape(0)[axis], op.shape(1)[axis], "each extent of the indices");
  if (op.attributes.has("size"))
    return {{op.type(0).dtype, withSpatialExtents(op, op.dims("size"))}};
  Dims extents;
  for (const WindowAxis& axis : windowAxes(op, op.dims("window")))
    extents.push_back((axis.input - 1) * axis.stride + axis.span() - axis.padLow - axis.padHigh);
  return {{op.type(0).dtype, withSpatialExtents(op, extents)}};
}

AxisRule maxUnpoolRule(const Op& op) {
  AxisRule rule = pinnedRule(op);
  rule.operands.push_back(rule.operands[0]);
  return rule;
}

Tensors evaluateMaxUnpool(const Op& op) {
  const Floats x = op.data(0).values<double>();
  const Ints indices = op.data(1).values<int64_t>();
  Floats result(elementCount(resultShape(op)));
  for (size_t i = 0; i < x.size(); ++i) {
    check(indices[i] >= 0 && indices[i] < std::ssize(result),
          "expected an index below {}, found {}", result.size(), indices[i]);
    result[indices[i]] = x[i];
  }
  return {Tensor::of(op.results[0].dtype, resultShape(op), result)};
}

Types inferWithPositive(const Op& op, std::string_view name, Types results) {
  check(op.integer(name) >= 1, "expected a {} of 1 or more, found {}", name, op.integer(name));
  return results;
}

Tensors evaluateLrn(const Op& op) {
  const int64_t size = op.integer("size");
  const double weight = op.real("alpha") / static_cast<double>(size);
  const double bias = op.real("bias");
  const double beta = op.real("beta");
  const auto damp = [&](std::span<double> lane) {
    const Floats x(lane.begin(), lane.end());
    for (int64_t channel = 0; channel < std::ssize(x); ++channel) {
      const auto first = x.begin() + std::max<int64_t>(channel - (size - 1) / 2, 0);
      const auto end = x.begin() + std::min<int64_t>(channel + size / 2 + 1, std::ssize(x));
      lane[channel] /= std::pow(bias + weight * std::inner_product(first, end, first, 0.0), beta);
    }
  };
  return {changeLanes(op.data(0), {1}, damp).cast(op.type(0).dtype)};
}

AttributeDef dataLayout() { return AttributeDef::layout("layout", "NC", {0}, {0}); }

/// What all ops with a sliding window share; `own` are the attributes of this one.
OpDef windowed(OpDef def, const std::vector<AttributeDef>& own) {
  def.attributes = windowAttributes();
  def.attributes.insert(def.attributes.begin(), {dataLayout(), {"window", Kind::Ints}});
  def.attributes.insert(def.attributes.end(), own.begin(), own.end());
  def.canonicalize = dropDefaultWindowAttributes;
  return def;
}

AttributeDef roundUp() { return {"round_up", Kind::Bool, false}; }

OpDef maxPool() {
  OpDef def = windowed(
      {
          .name = "max_pool",
          .summary =
              "The largest element of each window. With `indices`, a second result says where "
              "it lies in x, counted channels first in any layout.",
          .operands = {{"x"}},
          .infer = inferMaxPool,
          .axes = pinnedRule,
          .evaluate = evaluateMaxPool,
          .traits =
              withTraits({.padding = carryChannels, .example = "(f32[1, 4, 8]) {window = [2]}"}),
      },
      {roundUp(), AttributeDef::choice("indices", {"none", "row_major", "column_major"})});
  def.attributes.front().results = {0, 1};
  return def;
}

OpDef maxUnpool() {
  OpDef def = windowed(
      {
          .name = "max_unpool",
          .summary =
              "Puts x at max_pool's indices among zeros; `size` overrides the spatial extents.",
          .operands = {{"x"}, {"indices"}},
          .infer = inferMaxUnpool,
          .axes = maxUnpoolRule,
          .evaluate = evaluateMaxUnpool,
          .traits = withTraits({.example = "(f32[1, 4, 8], i64[1, 4, 8]) {window = [2]}"}),
      },
      {{.name = "size", .kind = Kind::Dims, .optional = true}});
  def.attributes.front().operands = {0, 1};
  return def;
}

double lrnWork(const Op& op) { return static_cast<double>(op.integer("size")) * windowCount(op); }

}  // namespace

std::vector<WindowAxis> poolWindowAxes(const Op& op) {
  return windowAxes(op, op.dims("window"), op.flag("round_up"));
}

void addPoolOps(OpDefs& ops) {
  ops.insert(ops.end(), {maxPool(), maxUnpool()});
  ops.push_back(windowed(
      {
          .name = "average_pool",
          .summary = "The mean of each window; padding counts with `count_pads`.",
          .operands = {{"x"}},
          .infer = inferPool,
          .axes = pinnedRule,
          .evaluate = evaluateAveragePool,
          .traits =
              withTraits({.padding = carryChannels, .example = "(f32[1, 4, 8]) {window = [2]}"}),
      },
      {roundUp(), {"count_pads", Kind::Bool, false}}));
  ops.push_back(windowed(
      {
          .name = "lp_pool",
          .summary = "The p-norm of each window.",
          .operands = {{"x"}},
          .infer = [](const Op& op) { return inferWithPositive(op, "p", inferPool(op)); },
          .axes = pinnedRule,
          .evaluate = evaluateLpPool,
          .traits =
              withTraits({.padding = carryChannels, .example = "(f32[1, 4, 8]) {window = [2]}"}),
      },
      {roundUp(), {"p", Kind::Int, 2}}));
  ops.push_back({
      .name = "adaptive_average_pool",
      .summary = "The means of evenly spread windows that give the spatial extents `size`.",
      .operands = {{"x"}},
      .attributes = {dataLayout(), {"size", Kind::Ints}},
      .infer =
          [](const Op& op) {
            return Types{{op.type(0).dtype, withSpatialExtents(op, op.dims("size"))}};
          },
      .axes = pinnedRule,
      .evaluate = evaluateAdaptivePool,
      .traits = withTraits({.padding = carryChannels, .example = "(f32[1, 4, 8]) {size = [2]}"}),
  });
  ops.push_back({
      .name = "lrn",
      .summary = "x / (bias + alpha / size * the sum of squares over `size` channels) ^ beta.",
      .operands = {{"x"}},
      .attributes = {dataLayout(),
                     {"size", Kind::Int},
                     {"alpha", Kind::Float},
                     {"beta", Kind::Float},
                     {"bias", Kind::Float}},
      .infer = [](const Op& op) { return inferWithPositive(op, "size", {op.type(0)}); },
      .axes = pinnedRule,
      .evaluate = evaluateLrn,
      .traits =
          withTraits({.work = lrnWork,
                      .example = "(f32[1, 4, 8]) {size = 3, alpha = 0.1, beta = 0.75, bias = 1}"}),
  });
}

}  // namespace reaxis
