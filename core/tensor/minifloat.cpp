#include "core/tensor/minifloat.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "core/support/check.h"

namespace reaxis {
namespace {

struct Format {
  int mantissaBits;
  int bias;
  unsigned signBit;
  unsigned largestFinite;
  std::optional<unsigned> infinity;
  /// The "fnuz" formats spend the code of negative zero on it.
  std::optional<unsigned> nan;
};

constexpr Format kFloat16 = {10, 15, 0x8000, 0x7bff, 0x7c00, 0x7e00};

Format formatOf(DType dtype) {
  switch (dtype) {
    case DType::F16:
      return kFloat16;
    case DType::BF16:
      return {7, 127, 0x8000, 0x7f7f, 0x7f80, 0x7fc0};
    case DType::F8E4M3FN:
      return {3, 7, 0x80, 0x7e, {}, 0x7f};
    case DType::F8E4M3FNUZ:
      return {3, 8, 0x80, 0x7f, {}, 0x80};
    case DType::F8E5M2:
      return {2, 15, 0x80, 0x7b, 0x7c, 0x7e};
    case DType::F8E5M2FNUZ:
      return {2, 16, 0x80, 0x7f, {}, 0x80};
    case DType::F4E2M1:
      return {1, 1, 0x8, 0x7, {}, {}};
    default:
      fail("cannot compute with elements of type {}", dtype);
  }
}

constexpr int kDoubleMantissaBits = 52;
constexpr int kDoubleBias = 1023;

double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + kDoubleBias)
                               << kDoubleMantissaBits);
}

/// How much greater a normal number's code would be with the exponent of a double.
uint64_t biasGap(const Format& format) {
  return static_cast<uint64_t>(kDoubleBias - format.bias) << format.mantissaBits;
}

// Inlined into the loops over weights, where the format is a constant.
[[gnu::always_inline]] inline double decoded(const Format& format, uint16_t bits) {
  const unsigned code = bits & (format.signBit - 1);
  double magnitude = 0;
  if (code > format.largestFinite || bits == format.nan) {
    if (code != format.infinity) return std::numeric_limits<double>::quiet_NaN();
    magnitude = std::numeric_limits<double>::infinity();
  } else if (code >> format.mantissaBits == 0) {
    magnitude = code * powerOfTwo(1 - format.bias - format.mantissaBits);
  } else {
    magnitude = std::bit_cast<double>((code + biasGap(format))
                                      << (kDoubleMantissaBits - format.mantissaBits));
  }
  // Weights have either sign at random, which a branch would keep mispredicting.
  return std::copysign(magnitude, -static_cast<int>(bits & format.signBit));
}

[[gnu::always_inline]] inline uint16_t encoded(const Format& format, double value, bool saturate) {
  if (std::isnan(value)) return format.nan.value_or(format.largestFinite);
  const unsigned sign = format.signBit * static_cast<unsigned>(std::signbit(value));
  const double magnitude = std::abs(value);
  const int dropped = kDoubleMantissaBits - format.mantissaBits;
  uint64_t code = 0;
  if (magnitude < powerOfTwo(1 - format.bias)) {
    // The last place of this number is the format's smallest step, so the addition rounds.
    const double anchor = powerOfTwo(1 - format.bias + dropped);
    code = std::bit_cast<uint64_t>(anchor + magnitude) - std::bit_cast<uint64_t>(anchor);
  } else {
    // A mantissa that rounds up to the next power of two carries into the exponent by itself.
    const auto bits = std::bit_cast<uint64_t>(magnitude);
    const uint64_t belowHalf = (uint64_t{1} << (dropped - 1)) - 1;
    const uint64_t isOdd = (bits >> dropped) & 1;
    code = ((bits + belowHalf + isOdd) >> dropped) - biasGap(format);
  }
  if (code == 0 && format.nan == format.signBit) return 0;
  if (code <= format.largestFinite) return sign | code;
  if (saturate) return sign | format.largestFinite;
  return sign | format.infinity.value_or(format.nan.value_or(format.largestFinite));
}

/// A weight in a file need not be aligned.
template <class T>
T elementAt(std::span<const std::byte> bytes, size_t index) {
  T value{};
  std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
  return value;
}

template <class From, class To, class Convert>
Tensor convertedLater(const Tensor& data, DType dtype, Convert convert) {
  return Tensor::deferred(dtype, data.shape(), [=](std::span<std::byte> out) {
    data.readOnce([&](std::span<const std::byte> bytes) {
      auto* values = reinterpret_cast<To*>(out.data());
      for (size_t i = 0; i < out.size() / sizeof(To); ++i)
        values[i] = static_cast<To>(convert(elementAt<From>(bytes, i)));
    });
  });
}

template <class Predicate>
bool allFloats(const Tensor& floats, Predicate holds) {
  bool all = true;
  floats.readOnce([&](std::span<const std::byte> bytes) {
    for (size_t i = 0; all && i < bytes.size() / sizeof(float); ++i)
      all = holds(elementAt<float>(bytes, i));
  });
  return all;
}

}  // namespace

double decodeMinifloat(DType dtype, uint16_t bits) { return decoded(formatOf(dtype), bits); }

uint16_t encodeMinifloat(DType dtype, double value, bool saturate) {
  return encoded(formatOf(dtype), value, saturate);
}

double largestFinite(DType dtype) {
  if (dtype == DType::F64) return std::numeric_limits<double>::max();
  if (dtype == DType::F32) return std::numeric_limits<float>::max();
  return decodeMinifloat(dtype, encodeMinifloat(dtype, std::numeric_limits<double>::max(), true));
}

Tensor asFloat16(const Tensor& floats) {
  return convertedLater<float, uint16_t>(floats, DType::F16,
                                         [](float x) { return encoded(kFloat16, x, false); });
}

Tensor asFloat32(const Tensor& halves) {
  return convertedLater<uint16_t, float>(halves, DType::F32,
                                         [](uint16_t bits) { return decoded(kFloat16, bits); });
}

bool fitsFloat16(const Tensor& floats) {
  const double largest = largestFinite(DType::F16);
  return allFloats(floats, [=](float x) { return std::abs(x) <= largest || !std::isfinite(x); });
}

bool isExactInFloat16(const Tensor& floats) {
  return allFloats(floats,
                   [](float x) { return decoded(kFloat16, encoded(kFloat16, x, false)) == x; });
}

}  // namespace reaxis
