// Pools as 2-D ones without dilations or padding, or as slices that are combined.
#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ops/pool.h"
#include "passes/legalize/windows.h"

namespace reaxis::legalization {
namespace {

/// Combines the elements of each window of a padded value, one axis after the other.
Expression combineSlices(const Window& window, Expression x, std::string_view combiner) {
  for (int i = 0; i < std::ssize(window); ++i) {
    const WindowAxis& axis = window[i];
    const Expression whole = x;
    for (int64_t step = 0; step < axis.kernel.value(); ++step) {
      const Expression part = whole.sliced(i + 2, step * axis.dilation, axis.output, axis.stride);
      x = step == 0 ? part : x.apply(combiner, {part});
    }
  }
  return x;
}

/// These two give the mean of each whole window of a padded value.
Expression meanByPooling(const Original& op, const Window& /*window*/, Expression x) {
  Attributes attributes;
  for (const char* name : {"window", "strides", "dilations"}) {
    if (op.attributes.has(name)) attributes.set(name, op.attribute(name));
  }
  Dims shape = op.result().shape;
  std::copy_n(x.shape().begin(), 2, shape.begin());
  return x.apply("average_pool", {}, attributes).reshaped(shape);
}

Expression meanBySlicing(const Original& op, const Window& window, Expression x) {
  return combineSlices(window, x, "add") *
         (1 / static_cast<double>(elementCount(op.ints("window"))));
}

Replacement maxPoolBySlicing(const Original& op) {
  if (op.results.size() > 1) return std::nullopt;
  const Window window = poolWindowAxes(op);
  const Expression x = isFloat(op.type(0).dtype) ? op.x() : op.x().cast(DType::F32);
  return combineSlices(window, paddedFor(window, x, -HUGE_VAL), "max").cast(op.result().dtype);
}

// The mean over whole windows, divided by the share of each window that counts.
template <auto meanOfWindows>
Replacement averageWholeWindows(const Original& op) {
  const Window window = poolWindowAxes(op);
  const Expression mean = meanOfWindows(op, window, paddedFor(window, op.x(), 0));
  Window counted = window;
  Dims shape = {1, 1};
  for (WindowAxis& axis : counted) {
    if (op.flag("count_pads")) {
      axis.input = axis.input + axis.padLow + axis.padHigh;
      axis.padLow = axis.padHigh = 0;
    }
    shape.push_back(axis.input);
  }
  const Expression ones = op.x().number(1).apply("expand", {}, {{"shape", shape}});
  const Expression marks = paddedFor(counted, ones, 0);
  if (ValueId{marks} == ValueId{ones}) return mean;
  return mean / meanOfWindows(op, window, marks);
}

Replacement lowerLpPool(const Original& op) {
  const Window window = poolWindowAxes(op);
  const auto p = static_cast<double>(op.integer("p"));
  const Expression powers = op.x().apply("abs").apply("pow", {op.x().number(p)});
  const Expression sums = meanByPooling(op, window, paddedFor(window, powers, 0)) *
                          static_cast<double>(elementCount(op.ints("window")));
  return sums.apply("pow", {sums.number(1 / p)});
}

/// The means of `count` uneven windows along one axis.
Expression averageSlices(Expression x, int axis, int64_t count) {
  const Dim extent = x.shape()[axis];
  ValueIds means;
  for (int64_t i = 0; i < count; ++i) {
    const Dim first = floorDiv(extent * i, count);
    means.push_back(
        x.sliced(axis, first, ceilDiv(extent * (i + 1), count) - first)
            .apply("reduce", {}, {{"kind", "mean"}, {"axes", Ints{axis}}, {"keep_dims", true}}));
  }
  const Expression first = x.with(means[0]);
  return count == 1 ? first
                    : first.apply("concat", {means.begin() + 1, means.end()}, {{"axis", axis}});
}

Replacement lowerAdaptivePool(const Original& op) {
  constexpr int64_t kMostSlices = 4096;
  const Ints sizes = op.ints("size");
  if (contains(sizes, 0)) return std::nullopt;
  const Ints places = layoutOf(op, *op.def->findAttribute("layout")).sourceAxes();
  std::vector<int> axes;
  Ints window;
  for (size_t i = 0; i < sizes.size(); ++i) {
    axes.push_back(static_cast<int>(std::ranges::find(places, i + 2) - places.begin()));
    const std::optional<Dim> length = exactDiv(op.shape(0)[axes[i]], sizes[i]);
    if (length && length->isStatic()) window.push_back(length->value());
  }
  if (window.size() == sizes.size()) {
    return op.x().apply("average_pool", {},
                        {{"layout", op.text("layout")}, {"window", window}, {"strides", window}});
  }
  if (std::ranges::max(sizes) > kMostSlices) return std::nullopt;
  Expression x = op.x();
  for (size_t i = 0; i < sizes.size(); ++i) x = averageSlices(x, axes[i], sizes[i]);
  return x;
}

// With a `size`, ONNX and its runtime disagree on what the indices count.
Replacement lowerMaxUnpool(const Original& op) {
  Op natural = op;
  natural.attributes.erase("size");
  if (inferResults(natural) != op.results) return std::nullopt;
  const Dim count = product(op.shape(0));
  const Expression zeros =
      op.x().number(0).apply("expand", {}, {{"shape", Dims{product(op.result().shape)}}});
  return zeros.apply("scatter_nd", {op.operand(1).reshaped({count, 1}), op.x().reshaped({count})})
      .reshaped(op.result().shape);
}

}  // namespace

Decompositions poolDecompositions() {
  const Strings ofWindows = {"rank", "dilations", "window"};
  return {
      {"max-pool-by-slicing", {"max_pool"}, ofWindows, maxPoolBySlicing},
      {"average-pool-by-slicing",
       {"average_pool"},
       ofWindows,
       onFloats(averageWholeWindows<meanBySlicing>)},
      {"average-pool-after-pad",
       {"average_pool"},
       {"padding"},
       onFloats(averageWholeWindows<meanByPooling>)},
      {"lp_pool", {"lp_pool"}, {"op"}, onFloats(lowerLpPool)},
      {"adaptive_average_pool",
       {"adaptive_average_pool"},
       {"op"},
       onFloats(lowerAdaptivePool),
       Stage::BeforeLayout,
       true},
      {"max_unpool", {"max_unpool"}, {"op"}, lowerMaxUnpool},
  };
}

}  // namespace reaxis::legalization
