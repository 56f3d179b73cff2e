#include "core/tensor/compare.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/support/check.h"

namespace reaxis {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tolerance withDefaults(const Tolerance& given, DType dtype) {
  if (!isFloat(dtype)) return {given.relative.value_or(0), given.absolute.value_or(0)};
  const bool coarse = bitWidth(dtype) <= 16;
  return {given.relative.value_or(coarse ? 2e-2 : 1e-3),
          given.absolute.value_or(coarse ? 1e-4 : 1e-6)};
}

double finiteMagnitude(double value) { return std::isfinite(value) ? std::abs(value) : 0; }

double errorOf(double expected, double found) {
  if (expected == found || (std::isnan(expected) && std::isnan(found))) return 0;
  return std::isfinite(expected) && std::isfinite(found) ? std::abs(expected - found) : kInfinity;
}

Ints indexAt(int64_t position, Ints shape) {
  for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
    position /= std::exchange(*extent, position % *extent);
  }
  return shape;
}

}  // namespace

Difference compareTensors(const Tensor& expected, const Tensor& found, const Tolerance& tolerance) {
  if (expected.type() != found.type()) {
    return {kInfinity, fmt::format("expected {}, found {}", expected.type(), found.type())};
  }
  if (expected == found) return {};
  if (!isComputable(expected.dtype())) return {kInfinity, "the bytes differ"};

  const auto [relative, absolute] = withDefaults(tolerance, expected.dtype());
  const std::vector<double> left = expected.values<double>();
  const std::vector<double> right = found.values<double>();
  double mean = 0;
  for (const double value : left) mean += finiteMagnitude(value) / static_cast<double>(left.size());

  Difference difference;
  int64_t wrong = 0;
  int64_t first = 0;
  for (int64_t i = 0; i < std::ssize(left); ++i) {
    const double error = errorOf(left[i], right[i]);
    difference.largestError = std::max(difference.largestError, error);
    const double allowed = *absolute + *relative * std::max(finiteMagnitude(left[i]), mean);
    if (error > allowed && wrong++ == 0) first = i;
  }
  if (wrong > 0) {
    difference.mismatch =
        fmt::format("{} of {} elements differ, first at {}: expected {:.7g}, found {:.7g}", wrong,
                    left.size(), indexAt(first, expected.shape()), left[first], right[first]);
  } else if (!isFloat(expected.dtype()) && *relative == 0 && *absolute == 0) {
    difference = {1, "integers differ in bits that a double does not hold"};
  }
  return difference;
}

}  // namespace reaxis
