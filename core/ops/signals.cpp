// Fourier transforms, and the windows and filters around them. A last axis of extent 2 holds the
// real and the imaginary part of each sample, and one of extent 1 only the real part.
#include "core/ops/signals.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "core/ops/families.h"
#include "core/ops/lanes.h"
#include "core/ops/support.h"

namespace reaxis {
namespace signals {
namespace {

/// The one number in an integer operand.
Dim countIn(const Op& op, int operand, int64_t least = 1) {
  checkSingle(op, operand);
  const std::optional<Dims> known = op.known(operand);
  if (!known) return Dim::unknown();
  check(!known->front().isStatic() || known->front().value() >= least,
        "expected a `{}` of at least {}, found {}", op.def->operands[operand].name, least,
        known->front());
  return known->front();
}

void checkSignal(const Op& op) {
  check(isFloat(op.type(0).dtype), "expected floats, found {}", op.type(0).dtype);
  check(op.rank(0) >= 2 && (op.shape(0).back() == 1 || op.shape(0).back() == 2),
        "expected a signal whose last axis has the extent 1 or 2, found {}", op.type(0));
}

Dim binsOf(const Op& op, const Dim& length) {
  return op.flag("onesided") ? floorDiv(length, 2) + 1 : length;
}

/// Transforms lanes of interleaved parts by the definition.
class Transform {
 public:
  Transform(int64_t length, bool inverse) : inverse_(inverse) {
    for (int64_t i = 0; i < length; ++i) roots_.push_back(unitRoot(inverse ? i : -i, length));
  }

  std::complex<double> bin(std::span<const double> lane, int64_t parts, int64_t index) const {
    const int64_t length = std::ssize(roots_);
    const int64_t samples = std::min(length, std::ssize(lane) / parts);
    double real = 0;
    double imaginary = 0;
    for (int64_t i = 0; i < samples; ++i) {
      const std::complex<double>& root = roots_[i * index % length];
      const double a = lane[i * parts];
      const double b = parts == 2 ? lane[i * parts + 1] : 0;
      real += a * root.real() - b * root.imag();
      imaginary += a * root.imag() + b * root.real();
    }
    if (parts == 1 && !inverse_) imaginary += tiltOfBin(index, length) * real;
    const double divisor = inverse_ ? static_cast<double>(length) : 1;
    return {real / divisor, imaginary / divisor};
  }

  void appendBins(std::span<const double> lane, int64_t parts, int64_t count, Floats& out) const {
    for (int64_t index = 0; index < count; ++index) {
      const std::complex<double> value = bin(lane, parts, index);
      out.insert(out.end(), {value.real(), value.imag()});
    }
  }

 private:
  bool inverse_;
  std::vector<std::complex<double>> roots_;
};

Types inferDft(const Op& op) {
  checkSignal(op);
  check(op.axis() < op.rank(0) - 1, "expected an axis before the last, found {}", op.axis());
  const Dim length = transformLength(op);
  check(!provedAtMost(length, 0), "expected at least one sample, found {}", length);
  Dims shape = op.shape(0);
  shape[op.axis()] = givesRealSignal(op) ? length : binsOf(op, length);
  shape.back() = givesRealSignal(op) ? 1 : 2;
  return {{op.type(0).dtype, shape}};
}

AxisRule dftRule(const Op& op) {
  AxisRule rule = withRole(AxisRule::carried(op.rank(0)), {op.axis()}, Role::Touched);
  rule.labels.back() = {.role = Role::Touched, .place = Place::Last};
  return rule;
}

Tensors evaluateDft(const Op& op) {
  const int64_t length = transformLength(op).value();
  const int64_t parts = op.data(0).shape().back();
  const Ints axes = {op.axis(), op.rank(0) - 1};
  const Ints shape = resultShape(op);
  const Transform transform(length, op.flag("inverse"));
  Floats values;
  visitLanes<double>(op.data(0), axes, [&](std::span<double> lane) {
    if (!givesRealSignal(op)) return transform.appendBins(lane, parts, shape[op.axis()], values);
    // Each bin between the ends stands for its mirror image too.
    lane = lane.first(std::min(std::ssize(lane), (length / 2 + 1) * parts));
    for (int64_t i = parts; i < std::ssize(lane); ++i) lane[i] *= i / parts * 2 == length ? 1 : 2;
    for (int64_t i = 0; i < length; ++i) values.push_back(transform.bin(lane, parts, i).real());
  });
  const Ints perm = axesLast(op.rank(0), axes);
  return {Tensor::of(op.type(0).dtype, permuted(shape, perm), values).transposed(inverted(perm))};
}

Types inferStft(const Op& op) {
  checkRank(op, 0, 3);
  checkSignal(op);
  checkRank(op, kWindow, 1);
  checkDType(op, kWindow, op.type(0).dtype);
  check(op.has(kWindow) || op.has(kFrameLength), "expected a window or a frame's length");
  const Dim length = transformLength(op);
  if (op.has(kWindow) && op.has(kFrameLength)) {
    const Dim stated = countIn(op, kFrameLength);
    if (!stated.isUnknown()) sameExtent(length, stated, "the length of a frame");
  }
  const Dim room = op.shape(0)[1] - length;
  check(!provedAtMost(length, 0) && !provedAtMost(room, -1),
        "expected frames of 1 to {} samples, found {}", op.shape(0)[1], length);
  return {{op.type(0).dtype,
           {op.shape(0)[0], floorDiv(room, countIn(op, kStep)) + 1, binsOf(op, length), 2}}};
}

Tensors evaluateStft(const Op& op) {
  const Ints shape = resultShape(op);
  const int64_t length = transformLength(op).value();
  const int64_t step = countIn(op, kStep).value();
  const int64_t samples = op.data(0).shape()[1];
  const int64_t parts = op.data(0).shape()[2];
  const Floats signal = op.data(0).values<double>();
  const Floats window = op.has(kWindow) ? op.data(kWindow).values<double>() : Floats(length, 1);
  const Transform transform(length, false);
  Floats frame(length * parts);
  Floats values;
  for (int64_t index = 0; index < shape[0] * shape[1]; ++index) {
    const int64_t first = (index / shape[1] * samples + index % shape[1] * step) * parts;
    for (int64_t i = 0; i < length * parts; ++i) frame[i] = signal[first + i] * window[i / parts];
    transform.appendBins(frame, parts, shape[2], values);
  }
  return {Tensor::of(op.type(0).dtype, shape, values)};
}

double workOfTransform(const Op& op) {
  return static_cast<double>(product(op.results[0].shape).value()) *
         static_cast<double>(transformLength(op).value());
}

Tensors evaluateWindow(const Op& op) {
  const int64_t size = resultShape(op)[0];
  const auto period = static_cast<double>(op.flag("periodic") ? size : size - 1);
  const std::array<double, 3> c = windowCoefficients(op);
  Floats values;
  for (int64_t i = 0; i < size; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    values.push_back(c[0] + c[1] * std::cos(angle) + c[2] * std::cos(2 * angle));
  }
  return {Tensor::of(op.results[0].dtype, {size}, values)};
}

enum MelOperand : int { kMelBins, kMelLength, kSampleRate, kLowestFrequency, kHighestFrequency };

Types inferMelWeights(const Op& op) {
  for (const int operand : {kLowestFrequency, kHighestFrequency}) checkSingle(op, operand);
  countIn(op, kSampleRate);
  return {{op.attribute("dtype").get<DType>(),
           {floorDiv(countIn(op, kMelLength), 2) + 1, countIn(op, kMelBins, 0)}}};
}

Tensors evaluateMelWeights(const Op& op) {
  const auto number = [&](int operand) { return op.data(operand).values<double>()[0]; };
  const auto mels = [&](int operand) { return 2595 * std::log10(1 + number(operand) / 700); };
  const Ints shape = resultShape(op);
  const double step = (mels(kHighestFrequency) - mels(kLowestFrequency)) / (number(kMelBins) + 2);
  Ints corners;
  for (int64_t i = 0; i < shape[1] + 2; ++i) {
    const double mel = mels(kLowestFrequency) + step * static_cast<double>(i);
    const double hertz = 700 * (std::pow(10, mel / 2595) - 1);
    const double row = std::floor((number(kMelLength) + 1) * hertz / number(kSampleRate));
    check(row >= 0 && row < static_cast<double>(shape[0]),
          "expected frequencies from 0 to half the sample rate, found {}", hertz);
    corners.push_back(static_cast<int64_t>(row));
  }
  Floats values(shape[0] * shape[1]);
  for (int64_t bin = 0; bin < shape[1]; ++bin) {
    const int64_t peak = corners[bin + 1];
    values[peak * shape[1] + bin] = 1;
    for (int64_t row = corners[bin]; row < corners[bin + 2]; ++row) {
      const int64_t foot = corners[row < peak ? bin : bin + 2];
      values[row * shape[1] + bin] =
          static_cast<double>(std::abs(row - foot)) / static_cast<double>(std::abs(peak - foot));
    }
  }
  return {Tensor::of(op.results[0].dtype, shape, values)};
}

}  // namespace

std::complex<double> unitRoot(int64_t turns, int64_t period) {
  turns = (turns % period + period) % period;
  if (4 * turns % period == 0) {
    constexpr std::array<std::complex<double>, 4> kOnAxes = {{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
    return kOnAxes[4 * turns / period];
  }
  return std::polar(
      1.0, 2 * std::numbers::pi * static_cast<double>(turns) / static_cast<double>(period));
}

double tiltOfBin(int64_t bin, int64_t length) {
  const bool isReal = 2 * bin % length == 0;
  return isReal && !std::has_single_bit(static_cast<uint64_t>(length)) ? -0x1p-60 : 0;
}

Dim transformLength(const Op& op) {
  if (op.is("stft")) return op.has(kWindow) ? op.shape(kWindow)[0] : countIn(op, kFrameLength);
  if (op.has(1)) return countIn(op, 1);
  const Dim& extent = op.shape(0)[op.axis()];
  return givesRealSignal(op) ? (extent - 1) * 2 : extent;
}

std::array<double, 3> windowCoefficients(const Op& op) {
  if (op.text("kind") == "hann") return {0.5, -0.5, 0};
  if (op.text("kind") == "hamming") return {25.0 / 46, -21.0 / 46, 0};
  return {0.42, -0.5, 0.08};
}

}  // namespace signals

void addSignalOps(OpDefs& ops) {
  ops.push_back({
      .name = "dft",
      .summary = "The Fourier transform along an axis, cut or padded to `length`. The last axis "
                 "holds real and imaginary parts. `onesided` keeps, or takes, half a spectrum.",
      .operands = {{"x"}, {"length", Arity::Optional}},
      .attributes = {{"axis", Kind::Axis},
                     {"inverse", Kind::Bool, false},
                     {"onesided", Kind::Bool, false}},
      .infer = signals::inferDft,
      .axes = signals::dftRule,
      .evaluate = signals::evaluateDft,
      .traits =
          withTraits({.work = signals::workOfTransform, .example = "(f32[3, 8, 2]) {axis = 1}"}),
  });
  ops.push_back({
      .name = "stft",
      .summary = "The `dft` of each frame of x, which is [batch, samples, parts], times a window.",
      .operands = {{"x"}, {"step"}, {"window", Arity::Optional}, {"length", Arity::Optional}},
      .attributes = {{"onesided", Kind::Bool, false}},
      .infer = signals::inferStft,
      .evaluate = signals::evaluateStft,
      .traits = withTraits({.work = signals::workOfTransform}),
  });
  ops.push_back({
      .name = "cosine_window",
      .summary = "A window of `size` samples. A periodic one lacks its last sample.",
      .operands = {{"size"}},
      .attributes = {AttributeDef::choice("kind", {"hann", "hamming", "blackman"}),
                     {"periodic", Kind::Bool, true},
                     {"dtype", Kind::DType, DType::F32}},
      .infer =
          [](const Op& op) {
            return Types{{op.attribute("dtype").get<DType>(), {signals::countIn(op, 0, 0)}}};
          },
      .evaluate = signals::evaluateWindow,
  });
  ops.push_back({
      .name = "mel_weights",
      .summary =
          "The matrix of triangular filters from half a spectrum to `bins` on the mel scale.",
      .operands = {{"bins"}, {"length"}, {"sample_rate"}, {"lowest"}, {"highest"}},
      .attributes = {{"dtype", Kind::DType, DType::F32}},
      .infer = signals::inferMelWeights,
      .evaluate = signals::evaluateMelWeights,
  });
}

}  // namespace reaxis
