#include "core/ops/interpolation.h"

#include <algorithm>
#include <cmath>

#include "core/support/check.h"

namespace reaxis {
namespace {

template <class Filter>
std::vector<Tap> tapsOf(double position, double radius, double stretch, Filter filter) {
  const double reach = radius * stretch;
  check(std::abs(position) + reach < 0x1p52, "cannot sample at position {}", position);
  std::vector<Tap> taps;
  const auto end = static_cast<int64_t>(std::ceil(position + reach));
  for (auto index = static_cast<int64_t>(std::floor(position - reach)) + 1; index < end; ++index)
    taps.push_back({index, filter(std::abs(static_cast<double>(index) - position) / stretch)});
  return taps;
}

}  // namespace

std::vector<Tap> linearTaps(double position, double stretch) {
  return tapsOf(position, 1, stretch, [](double distance) { return 1 - distance; });
}

std::vector<Tap> cubicTaps(double position, double a, double stretch) {
  return tapsOf(position, 2, stretch, [a](double d) {
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
  });
}

std::vector<Tap> within(int64_t extent, std::vector<Tap> taps) {
  std::erase_if(taps, [&](const Tap& tap) { return tap.index < 0 || tap.index >= extent; });
  return taps;
}

}  // namespace reaxis
