// TFLite's pools are 2-D, have no dilations, and never count their padding.
#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ops/pool.h"
#include "frontends/tflite/lower/lowering.h"
#include "frontends/tflite/padding.h"

namespace reaxis::tflite {
namespace {

using Window = std::vector<WindowAxis>;

/// XNNPACK refuses a window of one element.
bool suitsKernel(const Site& op) {
  return op.rank(0) == 4 && !op.attributes.has("dilations") && op.ints("window") != Ints{1, 1};
}

Replacement liftPoolToTwoAxes(const Site& op) {
  if (op.rank(0) != 3 || op.results.size() > 1) return std::nullopt;
  return op.again(op.x().unsqueezed(2), withUnitWindowAxis(op)).reshaped(op.result().shape);
}

/// An entry for each axis of the data, which is 0 for batch and channels.
template <class Function>
Dims perAxis(const Window& window, Function function) {
  Dims values = {0, 0};
  for (const WindowAxis& axis : window) values.push_back(std::invoke(function, axis));
  return values;
}

Expression paddedFor(const Window& window, Expression x, double value) {
  return x.padded(perAxis(window, &WindowAxis::padLow), perAxis(window, reachPastEnd), value);
}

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

/// The mean of each whole window of a padded value.
Expression meanOfWindows(const Site& op, const Window& window, Expression x) {
  if (!suitsKernel(op)) {
    return combineSlices(window, x, "add") *
           (1 / static_cast<double>(elementCount(op.ints("window"))));
  }
  Dims shape = op.result().shape;
  std::copy_n(x.shape().begin(), 2, shape.begin());
  return x
      .apply("average_pool", {},
             {{"window", op.ints("window")}, {"strides", spatialList(op, "strides", 2, 1)}})
      .reshaped(shape);
}

/// Whether zeros can stand for the lowest value, which XNNPACK cannot pad with.
bool isNeverNegative(const Graph& graph, ValueId value) {
  if (graph.producer(value, "relu") != nullptr) return true;
  const Node* clip = graph.producer(value, "clip");
  if (clip == nullptr || clip->operands.size() != 3) return false;
  return std::all_of(clip->operands.begin() + 1, clip->operands.end(), [&](ValueId limit) {
    const Tensor* data = graph.constant(limit);
    return data != nullptr && data->size() == 1 && data->values<double>()[0] >= 0;
  });
}

Replacement lowerMaxPool(const Site& op) {
  if (op.results.size() > 1) return std::nullopt;
  const Window window = poolWindowAxes(op);
  if (!suitsKernel(op)) {
    const Expression x = isFloat(op.type(0).dtype) ? op.x() : op.x().cast(DType::F32);
    return combineSlices(window, paddedFor(window, x, -HUGE_VAL), "max").cast(op.result().dtype);
  }
  if (paddingOf(window) || !isNeverNegative(op.builder.graph(), op.x())) return std::nullopt;
  return op
      .again(paddedFor(window, op.x(), 0),
             {{"window", op.ints("window")}, {"strides", spatialList(op, "strides", 2, 1)}})
      .reshaped(op.result().shape);
}

// The mean over whole windows, divided by the share of each window that counts.
Replacement lowerAveragePool(const Site& op) {
  if (suitsKernel(op) && averagePaddingOf(op)) return std::nullopt;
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

Replacement lowerLpPool(const Site& op) {
  const Window window = poolWindowAxes(op);
  const auto p = static_cast<double>(op.integer("p"));
  const Expression powers = op.x().apply("abs").apply("pow", {op.x().number(p)});
  const Expression sums = meanOfWindows(op, window, paddedFor(window, powers, 0)) *
                          static_cast<double>(elementCount(op.ints("window")));
  return sums.apply("pow", {sums.number(1 / p)});
}

std::vector<std::vector<Tap>> adaptiveTaps(int64_t from, int64_t to) {
  std::vector<std::vector<Tap>> taps(to);
  for (int64_t position = 0; position < to; ++position) {
    const Ints window = countUp(position * from / to, ceilDiv((position + 1) * from, to).value());
    for (int64_t index : window)
      taps[position].push_back({index, 1 / static_cast<double>(window.size())});
  }
  return taps;
}

Replacement lowerAdaptivePool(const Site& op) {
  const Dims extents(op.shape(0).begin() + 2, op.shape(0).end());
  if (!allStatic(extents)) return std::nullopt;
  const Ints sizes = op.ints("size");
  Ints window;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (extents[i].value() % sizes[i] == 0) window.push_back(extents[i].value() / sizes[i]);
  }
  if (window.size() == sizes.size())
    return op.x().apply("average_pool", {}, {{"window", window}, {"strides", window}});
  Expression x = op.x();
  for (int i = 0; i < std::ssize(sizes); ++i)
    x = x.mixed(i + 2, adaptiveTaps(extents[i].value(), sizes[i]));
  return x;
}

// With a `size`, ONNX and its runtime disagree on what the indices count.
Replacement lowerMaxUnpool(const Site& op) {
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

void addPoolLowerings(Lowerings& lowerings) {
  for (const char* pool : {"max_pool", "average_pool", "lp_pool"})
    lowerings.emplace(pool, liftPoolToTwoAxes);
  lowerings.insert({{"max_pool", lowerMaxPool},
                    {"average_pool", lowerAveragePool},
                    {"lp_pool", lowerLpPool},
                    {"adaptive_average_pool", lowerAdaptivePool},
                    {"max_unpool", lowerMaxUnpool}});
}

}  // namespace reaxis::tflite
