// An op as slices of its operand that are put together again, for a target that limits lengths,
// strides, dilations or gathers.
#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
#include "core/ops/slice.h"
#include "passes/legalize/windows.h"

namespace reaxis::legalization {
namespace {

/// Each piece is an operator of the result.
constexpr int64_t kMostPieces = 1024;

Expression joinedPieces(const Original& op, const ValueIds& pieces, int axis) {
  return op.x().with(pieces.size() == 1 ? pieces[0]
                                        : op.builder.add("concat", pieces, {{"axis", axis}}));
}

/// Halves the longest of the axes along which the op combines nothing.
Replacement runOnHalves(const Original& op) {
  if (!op.type(0).isStatic()) return std::nullopt;
  Ints free = toInts(op.shape(0));
  for (int64_t axis : op.is("softmax") ? op.ints("axes") : Ints{}) free[axis] = 0;
  const auto longest = std::ranges::max_element(free);
  if (longest == free.end() || *longest < 2) return std::nullopt;
  const auto axis = static_cast<int>(longest - free.begin());
  const int64_t half = *longest / 2;
  const Expression first = op.again(op.x().sliced(axis, 0, half), op.attributes);
  const Expression second = op.again(op.x().sliced(axis, half, *longest - half), op.attributes);
  return first.apply("concat", {second},
                     {{"axis", op.is("softmax") ? axis : inverted(op.ints("perm"))[axis]}});
}

/// One slice for each run of consecutive indices.
Replacement gatherBySlicing(const Original& op) {
  const Dim& extent = op.shape(0)[op.axis()];
  if (!op.operands[1].data || !extent.isStatic()) return std::nullopt;
  std::vector<std::pair<int64_t, int64_t>> runs;
  for (int64_t index : op.data(1).values<int64_t>()) {
    if (index < -extent.value() || index >= extent.value()) return std::nullopt;
    if (index < 0) index += extent.value();
    if (runs.empty() || runs.back().second != index) runs.emplace_back(index, index);
    ++runs.back().second;
    if (std::ssize(runs) > kMostPieces) return std::nullopt;
  }
  if (runs.empty()) return std::nullopt;
  ValueIds pieces;
  for (const auto& [first, end] : runs)
    pieces.push_back(op.x().sliced(op.axis(), first, end - first));
  return joinedPieces(op, pieces, op.axis()).reshaped(op.result().shape);
}

/// Each axis that has a step is sliced as the middle one of three.
Replacement stepAlongMiddleAxis(const Original& op) {
  if (op.has(1) || !op.type(0).isStatic() || !op.result().isStatic()) return std::nullopt;
  const std::vector<SliceRange> ranges = sliceRanges(op);
  const auto goesForwards = [](const SliceRange& range) { return range.step > 0; };
  const bool isSoAlready = op.rank(0) == 3 && ranges[0].step == 1 && ranges[2].step == 1;
  if (isSoAlready || contains(op.result().shape, 0) || !std::ranges::all_of(ranges, goesForwards))
    return std::nullopt;
  Expression x = op.x();
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const SliceRange& range = ranges[axis];
    Dims shape = x.shape();
    if (range.count == shape[axis]) continue;
    x = x.reshaped(around(shape, axis)).sliced(1, range.first, range.count, range.step);
    shape[axis] = range.count;
    x = x.reshaped(shape);
  }
  return x;
}

/// What each tap of the kernel reads becomes channels of its own, for a pointwise convolution.
Replacement convolveStackedTaps(const Original& op) {
  if (op.rank(0) != 4 || op.integer("groups") != 1 || !op.type(kKernel).isStatic() ||
      !op.type(0).isStatic())
    return std::nullopt;
  // Quantized weights would have to be rearranged as codes.
  if (op.builder.graph().producer(op.operand(kKernel), "dequantize") != nullptr)
    return std::nullopt;
  const Window window = windowOf(op);
  const int64_t taps = (window[0].kernel * window[1].kernel).value();
  if (taps > kMostPieces || contains(op.result().shape, 0)) return std::nullopt;
  const Expression x = paddedFor(window, op.x(), 0);
  const auto readBy = [&](Expression from, int axis, int64_t tap) {
    const WindowAxis& along = window[axis];
    return from.sliced(axis + 2, tap * along.dilation, along.output, along.stride);
  };
  ValueIds pieces;
  for (int64_t row = 0; row < window[0].kernel.value(); ++row) {
    const Expression rows = readBy(x, 0, row);
    for (int64_t column = 0; column < window[1].kernel.value(); ++column)
      pieces.push_back(readBy(rows, 1, column));
  }
  const Dims& shape = op.shape(kKernel);
  ValueIds others(op.node.operands.begin() + 1, op.node.operands.end());
  others[0] =
      op.operand(kKernel).transposed({0, 2, 3, 1}).reshaped({shape[0], taps * shape[1], 1, 1});
  return joinedPieces(op, pieces, 1).apply("conv", others);
}

/// Takes half of an even stride, or else none, and keeps the positions that the whole would reach.
Replacement convolveThenSubsample(const Original& op) {
  const Attributes& given = op.attributes;
  if (!op.type(0).isStatic() || contains(op.result().shape, 0) || !given.has("strides") ||
      given.has("pads") || given.has("padding"))
    return std::nullopt;
  const Ints strides = op.ints("strides");
  Ints shorter = strides;
  for (int64_t& stride : shorter) stride = stride % 2 == 0 ? stride / 2 : 1;
  if (shorter == strides) return std::nullopt;
  Attributes denser = op.attributes;
  denser.set("strides", shorter);
  Expression y = op.again(op.x(), denser);
  const Ints places = layoutOf(op, *op.def->findAttribute("layout")).sourceAxes();
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const int64_t spatial = places[axis] - 2;
    if (spatial >= 0)
      y = y.sliced(axis, 0, op.result().shape[axis], strides[spatial] / shorter[spatial]);
  }
  return y;
}

}  // namespace

Decompositions pieceDecompositions() {
  using enum Stage;
  return {
      {"halves", {"softmax", "transpose"}, {"length"}, runOnHalves, AfterLayout},
      {"gather-by-slicing", {"gather"}, {"op", "axes"}, gatherBySlicing, AfterLayout},
      {"slice-along-middle-axis", {"slice"}, {"strides"}, stepAlongMiddleAxis, AfterLayout},
      {.name = "conv-of-stacked-taps",
       .ops = {"conv"},
       .lifts = {"dilations"},
       .apply = convolveStackedTaps,
       .lastStage = BeforeLayout},
      {"conv-then-subsample", {"conv"}, {"strides"}, convolveThenSubsample, AfterLayout, true},
  };
}

}  // namespace reaxis::legalization
