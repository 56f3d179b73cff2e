// Ops that need to know where each element of a window lies, one tap of the window at a time.
#include <cmath>

#include "core/ops/col2im.h"
#include "core/ops/pool.h"
#include "passes/legalize/index_math.h"
#include "passes/legalize/windows.h"

namespace reaxis::legalization {
namespace {

/// Turns [outer, tap, middle, block, inner] into [outer * middle, pixel, inner].
Expression addTapsAlong(Expression x, const WindowAxis& axis) {
  const Dims& shape = x.shape();
  const Dim reached = (shape[3] - 1) * axis.stride + 1;
  std::optional<Expression> sum;
  for (int64_t tap = 0; tap < axis.kernel.value(); ++tap) {
    const Dim first = tap * axis.dilation - axis.padLow;
    const Dims pixels = {shape[0] * shape[2], axis.input, shape[4]};
    const Expression placed = x.sliced(1, tap, 1)
                                  .reshaped({pixels[0], shape[3], shape[4]})
                                  .apply("pad", {},
                                         {{"low", Dims{0, first, 0}},
                                          {"high", Dims{0, axis.input - first - reached, 0}},
                                          {"interior", Ints{0, axis.stride - 1, 0}}})
                                  .reshaped(pixels);
    sum = sum ? *sum + placed : placed;
  }
  return sum.value();
}

Replacement lowerCol2im(const Original& op) {
  const Dims& result = op.result().shape;
  const Window window = col2imWindowAxes(op);
  const Dims taps = op.dims("window");
  Dims extents;
  for (const WindowAxis& axis : window) extents.push_back(axis.output);
  Expression x = op.x();
  for (int64_t i = 0; i < std::ssize(window); ++i) {
    const Dims along = around(extents, i);
    const Dim middle = extentOf(taps, i + 1, std::ssize(taps)) * along[0];
    x = addTapsAlong(x.reshaped({result[0] * result[1], taps[i], middle, along[1], along[2]}),
                     window[i]);
    extents[i] = window[i].input;
  }
  return x.reshaped(result);
}

/// The number of each pixel within its plane, as [1, 1, spatial axes...].
Expression pixelNumbers(const Original& op) {
  Ints axes = countUp(2, op.rank(0));
  if (op.text("indices") == "column_major") std::ranges::reverse(axes);
  std::optional<Expression> numbers;
  for (int64_t axis : axes) {
    const Dim& extent = op.shape(0)[axis];
    const Expression along = op.x().positions(static_cast<int>(axis), extent);
    numbers = numbers ? *numbers * along.extent(extent) + along : along;
  }
  return numbers.value();
}

// The taps are compared from the last to the first, so that the first of equal elements wins.
Replacement findMaximaByComparing(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (op.results.size() == 1 || (!isFloat(dtype) && bitWidth(dtype) > 16)) return std::nullopt;
  Attributes plain = op.attributes;
  plain.erase("indices");
  const Expression x = isFloat(dtype) ? op.x() : op.x().cast(DType::F32);
  const Dims& shape = op.result().shape;
  const Expression maxima = op.again(x, plain).reshaped(shape);
  const Window window = poolWindowAxes(op);
  // A NaN equals no maximum.
  const Expression values = paddedFor(window, x, std::nan(""));
  const Expression numbers = paddedFor(window, pixelNumbers(op), 0);
  const Ints extents = op.ints("window");
  Expression found = numbers.number(0);
  for (int64_t tap = elementCount(extents); tap-- > 0;) {
    const auto partOf = [&](Expression whole) {
      int64_t rest = tap;
      for (int i = static_cast<int>(window.size()); i-- > 0; rest /= extents[i])
        whole = whole.sliced(i + 2, rest % extents[i] * window[i].dilation, shape[i + 2],
                             window[i].stride);
      return whole;
    };
    found = where(partOf(values).apply("equal", {maxima}), partOf(numbers), found);
  }
  const Expression planes =
      x.positions(0, shape[0]) * found.extent(shape[1]) + x.positions(1, shape[1]);
  const Expression indices = found + planes * found.extent(extentOf(op.shape(0), 2, op.rank(0)));
  return ValueIds{maxima.cast(dtype), indices.cast(DType::I64)};
}

}  // namespace

Decompositions windowPlaceDecompositions() {
  return {
      {"col2im", {"col2im"}, {"op"}, lowerCol2im},
      {"max-pool-indices-by-comparing", {"max_pool"}, {"indices"}, findMaximaByComparing},
  };
}

}  // namespace reaxis::legalization
