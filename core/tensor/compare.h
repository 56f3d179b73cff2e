// Whether two tensors hold the same numbers, up to rounding.
#pragma once

#include <optional>
#include <string>

#include "reaxis/tensor.h"

namespace reaxis {

/// An element may be off by `absolute + relative * scale`. Its scale is the expected magnitude, but
/// at least the mean one of its tensor: a sum that cancels keeps the error of its terms.
struct Tolerance {
  /// By default 1e-3 and 1e-6; 2e-2 and 1e-4 for floats of 16 bits or fewer; 0 for integers.
  std::optional<double> relative, absolute;
};

struct Difference {
  /// Infinite if the types or shapes differ, or if only one side has a NaN.
  double largestError = 0;
  /// Empty if the tensors match; or else expected and found.
  std::string mismatch;
};

Difference compareTensors(const Tensor& expected, const Tensor& found,
                          const Tolerance& tolerance = {});

}  // namespace reaxis
