// Fourier transforms as products with their bases, and windows by their formula.
#include "core/ops/signals.h"

#include <numbers>

#include "core/ops/lanes.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

/// The basis of a longer transform would take more than 8 MB.
constexpr int64_t kLongestStoredBasis = 1024;

/// The matrix from `samples` of `parts` numbers each to `bins` of `resultParts` numbers each.
struct FourierBasis {
  Dim length, samples, bins;
  int64_t parts, resultParts = 2;
  bool inverse = false;

  bool isStored() const {
    return allStatic({length, samples, bins}) && length.value() <= kLongestStoredBasis;
  }

  /// With each sample's rows times its entry of `window`, unless that is empty.
  Tensor stored(DType dtype, const Floats& window = {}) const {
    const int64_t n = length.value();
    std::vector<std::complex<double>> roots;
    for (int64_t i = 0; i < n; ++i) roots.push_back(signals::unitRoot(inverse ? i : -i, n));
    const int64_t rows = samples.value() * parts;
    const int64_t count = bins.value();
    Floats values;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t sample = row / parts;
      double weight = window.empty() ? 1 : window[sample];
      if (inverse) weight /= static_cast<double>(n);
      if (resultParts == 1 && 2 * sample % n != 0) weight *= 2;
      for (int64_t bin = 0; bin < count; ++bin) {
        std::complex<double> root = roots[sample * bin % n];
        if (parts == 1 && !inverse) root *= std::complex<double>(1, signals::tiltOfBin(bin, n));
        values.push_back(weight * (row % parts == 0 ? root.real() : -root.imag()));
        if (resultParts == 2)
          values.push_back(weight * (row % parts == 0 ? root.imag() : root.real()));
      }
    }
    return Tensor::of(dtype, {rows, count * resultParts}, values);
  }

  /// In the type of `like`, for lengths that are dynamic or vast.
  Expression computed(Expression like) const {
    const DType dtype = like.type().dtype;
    const Expression integer = like.constant(Tensor::scalar(DType::I64, 0));
    const auto countUpTo = [&](const Dim& end) {
      return integer.apply("range", {integer.extent(end), integer.number(1)});
    };
    const Expression rows = countUpTo(samples).reshaped({samples, 1, 1, 1});
    const Expression period = integer.extent(length);
    // Whole turns go first, while the numbers are exact.
    const Expression turns = (rows * countUpTo(bins).reshaped({bins, 1})).apply("mod", {period});
    const double sign = inverse ? 1 : -1;
    const Expression angle =
        turns.cast(dtype) * (sign * 2 * std::numbers::pi / like.extent(length));
    Floats phases;
    for (int64_t from = 0; from < parts; ++from) {
      for (int64_t to = 0; to < resultParts; ++to)
        phases.push_back(static_cast<double>(from - to) * std::numbers::pi / 2);
    }
    Expression basis =
        (angle + like.constant(Tensor::of(dtype, {parts, 1, resultParts}, phases))).apply("cos");
    if (resultParts == 1) basis = where((rows * 2).apply("mod", {period}) > 0, basis * 2, basis);
    if (inverse) basis = basis / like.extent(length);
    return basis.reshaped({samples * parts, bins * resultParts});
  }
};

/// Calls `transform` with x as [lanes, samples, parts], and gives its result the op's shape.
Replacement alongLanes(const Original& op, const Dim& samples,
                       const std::function<Expression(Expression)>& transform) {
  const int rank = op.rank(0);
  const Ints perm = axesLast(rank, {op.axis(), rank - 1});
  const Expression x = op.x().sliced(op.axis(), 0, samples).transposed(perm);
  const Expression lanes =
      x.reshaped({extentOf(x.shape(), 0, rank - 2), samples, x.shape().back()});
  return transform(lanes).reshaped(permuted(op.result().shape, perm)).transposed(inverted(perm));
}

Replacement dftAsMatmul(const Original& op) {
  const Dim length = signals::transformLength(op);
  if (length.isUnknown()) return std::nullopt;
  const Dim read = signals::givesRealSignal(op) ? floorDiv(length, 2) + 1 : length;
  const Dims& shape = op.result().shape;
  const FourierBasis basis = {length,
                              min(op.shape(0)[op.axis()], read),
                              shape[op.axis()],
                              op.shape(0).back().value(),
                              shape.back().value(),
                              op.flag("inverse")};
  return alongLanes(op, basis.samples, [&](Expression x) {
    const Expression matrix =
        basis.isStored() ? x.constant(basis.stored(x.type().dtype)) : basis.computed(x);
    return x.reshaped({x.shape()[0], basis.samples * basis.parts}).apply("matmul", {matrix});
  });
}

/// For complex numbers [lanes, rows, columns, 2]: each times its root of unity.
Expression twiddled(Expression x, bool inverse) {
  const int64_t rows = x.shape()[1].value();
  const int64_t columns = x.shape()[2].value();
  Floats straight, crossed;
  for (int64_t i = 0; i < rows * columns; ++i) {
    const int64_t turns = i / columns * (i % columns);
    const std::complex<double> root = signals::unitRoot(inverse ? turns : -turns, rows * columns);
    straight.insert(straight.end(), {root.real(), root.real()});
    crossed.insert(crossed.end(), {-root.imag(), root.imag()});
  }
  const auto table = [&](const Floats& values) {
    return x.constant(Tensor::of(x.type().dtype, {rows, columns, 2}, values));
  };
  const Expression swapped = x.sliced(3, 1, 1).apply("concat", {x.sliced(3, 0, 1)}, {{"axis", 3}});
  return x * table(straight) + swapped * table(crossed);
}

// One step of Cooley and Tukey's method, which keeps the bases small.
Replacement dftInTwoSteps(const Original& op) {
  constexpr int64_t kLongest = 1 << 22;
  const Dim length = signals::transformLength(op);
  if (!length.isStatic() || length.value() <= kLongestStoredBasis || length.value() > kLongest)
    return std::nullopt;
  const int64_t n = length.value();
  auto rows = static_cast<int64_t>(std::sqrt(n));
  while (n % rows != 0) --rows;
  if (rows == 1) return std::nullopt;
  const bool givesReal = signals::givesRealSignal(op);
  const Dim samples = min(op.shape(0)[op.axis()], givesReal ? n / 2 + 1 : n);
  return alongLanes(op, samples, [&](Expression x) {
    const Dims shape = x.shape();
    x = x.padded({0, 0, 0}, {0, length - samples, 0});
    if (givesReal) {
      // Each bin between the ends stands for its mirror image too.
      Floats weights;
      for (int64_t i = 0; i < n; ++i) weights.push_back(2 * i % n == 0 ? 1 : 2);
      x = x * x.constant(Tensor::of(x.type().dtype, {n, 1}, weights));
    }
    const bool inverse = op.flag("inverse");
    const auto along = [&](Expression y, int axis) {
      return y.apply("dft", {}, {{"axis", axis}, {"inverse", inverse}});
    };
    const Expression first = along(x.reshaped({shape[0], rows, n / rows, shape[2]}), 1);
    return along(twiddled(first, inverse), 2)
        .transposed({0, 2, 1, 3})
        .reshaped({shape[0], n, 2})
        .sliced(1, 0, op.result().shape[op.axis()])
        .sliced(2, 0, op.result().shape.back());
  });
}

Replacement stftAsConv(const Original& op) {
  using namespace signals;
  const Dim length = transformLength(op);
  const Dims& shape = op.result().shape;
  const FourierBasis basis = {length, length, shape[2], op.shape(0)[2].value()};
  const std::optional<Dims> step = op.known(kStep);
  if (!basis.isStored() || !step || !allStatic(*step) ||
      (op.has(kWindow) && !op.operands[kWindow].data))
    return std::nullopt;
  const Floats window = op.has(kWindow) ? op.data(kWindow).values<double>() : Floats{};
  const Tensor kernel = basis.stored(op.type(0).dtype, window)
                            .reshaped({length.value(), basis.parts, 2 * shape[2].value()})
                            .transposed({2, 1, 0});
  return op.x()
      .transposed({0, 2, 1})
      .apply("conv", {op.x().constant(kernel)}, {{"strides", *step}})
      .transposed({0, 2, 1})
      .reshaped(shape);
}

Replacement stftByFrames(const Original& op) {
  using namespace signals;
  const Dim length = transformLength(op);
  if (length.isUnknown()) return std::nullopt;
  const Expression step = op.operand(kStep).reshaped({}).cast(DType::I32);
  const Expression zero = step.number(0);
  const Expression starts = zero.apply("range", {step.extent(op.shape(0)[1] - length + 1), step});
  const Expression within = zero.apply("range", {step.extent(length), step.number(1)});
  Expression frames = op.x().apply("gather", {starts.unsqueezed(1) + within}, {{"axis", 1}});
  if (op.has(kWindow)) frames = frames * op.operand(kWindow).unsqueezed(1);
  const Expression bins = frames.apply("dft", {}, {{"axis", 2}, {"onesided", op.flag("onesided")}});
  return op.known(kStep) ? bins.reshaped(op.result().shape) : bins;
}

Replacement windowByFormula(const Original& op) {
  const DType dtype = op.result().dtype;
  const DType real = dtype == DType::F64 ? dtype : DType::F32;
  const Expression size = op.x().reshaped({});
  Expression positions = size.number(0).apply("range", {size, size.number(1)}).cast(real);
  if (op.known(0)) positions = positions.reshaped(op.result().shape);
  const Expression period = size.cast(real) + (op.flag("periodic") ? 0 : -1);
  const Expression angle = positions * (2 * std::numbers::pi / period);
  const std::array<double, 3> c = signals::windowCoefficients(op);
  Expression window = angle.apply("cos") * c[1] + c[0];
  if (c[2] != 0) window = window + (angle * 2).apply("cos") * c[2];
  return window.cast(dtype);
}

}  // namespace

Decompositions signalDecompositions() {
  return {
      {"dft-in-two-steps", {"dft"}, {"op"}, dftInTwoSteps},
      {"dft-as-matmul", {"dft"}, {"op"}, dftAsMatmul},
      {"stft-as-conv", {"stft"}, {"op"}, stftAsConv},
      {"stft-by-frames", {"stft"}, {"op"}, stftByFrames},
      {"cosine_window", {"cosine_window"}, {"op"}, windowByFormula},
  };
}

}  // namespace reaxis::legalization
