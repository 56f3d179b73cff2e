// The innermost two loops of a strided copy.
#pragma once

#include <cstddef>
#include <cstdint>

namespace reaxis {

/// Strides are in elements.
struct CopyLoop {
  int64_t count = 1;
  int64_t sourceStride = 0;
  int64_t outStride = 0;
};

/// The columns are contiguous in `out`. Bytes up to `sourceEnd` may be read, even outside the
/// plane.
using PlaneCopy = void (*)(const std::byte* source, const std::byte* sourceEnd, CopyLoop rows,
                           CopyLoop columns, std::byte* out);

PlaneCopy planeCopyFor(int elementBytes);

}  // namespace reaxis
