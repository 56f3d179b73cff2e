// Reading between the elements of an axis.
#pragma once

#include <cstdint>
#include <vector>

namespace reaxis {

/// One element that contributes to a sample. The index may lie outside the axis.
struct Tap {
  int64_t index;
  double weight;
};

/// `stretch` widens the filter, against aliasing; the weights then need normalising.
std::vector<Tap> linearTaps(double position, double stretch = 1);
/// Keys' cubic convolution with the coefficient `a`.
std::vector<Tap> cubicTaps(double position, double a, double stretch = 1);
/// Without the taps that fall outside an axis.
std::vector<Tap> within(int64_t extent, std::vector<Tap> taps);

}  // namespace reaxis
