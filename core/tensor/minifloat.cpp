#include "core/tensor/minifloat.h"

#include <algorithm>
#include <cmath>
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

Format formatOf(DType dtype) {
  switch (dtype) {
    case DType::F16:
      return {10, 15, 0x8000, 0x7bff, 0x7c00, 0x7e00};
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

}  // namespace

double decodeMinifloat(DType dtype, uint16_t bits) {
  const Format format = formatOf(dtype);
  const unsigned magnitude = bits & (format.signBit - 1);
  const double sign = (bits & format.signBit) != 0 ? -1 : 1;
  if (magnitude == format.infinity) return sign * std::numeric_limits<double>::infinity();
  if (magnitude > format.largestFinite || bits == format.nan) return std::nan("");
  const unsigned implicitBit = 1U << format.mantissaBits;
  const int exponent = static_cast<int>(magnitude >> format.mantissaBits);
  const unsigned mantissa = (magnitude & (implicitBit - 1)) | (exponent > 0 ? implicitBit : 0);
  return sign * std::ldexp(mantissa, std::max(exponent, 1) - format.bias - format.mantissaBits);
}

uint16_t encodeMinifloat(DType dtype, double value, bool saturate) {
  const Format format = formatOf(dtype);
  if (std::isnan(value)) return format.nan.value_or(format.largestFinite);
  const unsigned sign = std::signbit(value) ? format.signBit : 0;
  double code = std::abs(value);
  if (code != 0 && !std::isinf(code)) {
    const int exponent = std::max(std::ilogb(code), 1 - format.bias);
    // A mantissa that rounds up to the next power of two carries into the exponent by itself.
    code = std::ldexp(exponent + format.bias - 1, format.mantissaBits) +
           std::nearbyint(std::ldexp(code, format.mantissaBits - exponent));
  }
  if (code == 0 && format.nan == format.signBit) return 0;
  if (code <= format.largestFinite) return sign | static_cast<unsigned>(code);
  if (saturate) return sign | format.largestFinite;
  return sign | format.infinity.value_or(format.nan.value_or(format.largestFinite));
}

double largestFinite(DType dtype) {
  if (dtype == DType::F64) return std::numeric_limits<double>::max();
  if (dtype == DType::F32) return std::numeric_limits<float>::max();
  return decodeMinifloat(dtype, encodeMinifloat(dtype, std::numeric_limits<double>::max(), true));
}

}  // namespace reaxis
