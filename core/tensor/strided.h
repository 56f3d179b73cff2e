// The one copy loop behind transposes, broadcasts, slices and flips.
#pragma once

#include <cstddef>

#include "reaxis/tensor.h"

namespace reaxis {

/// Element (i, j, ...) of the view is element `offset + i * strides[0] + j * strides[1] + ...` of
/// its source. Strides may be zero or negative.
struct StridedView {
  Ints shape;
  Ints strides;
  int64_t offset = 0;
};

Ints rowMajorStrides(const Ints& shape);
int64_t elementCount(const Ints& shape);

/// Writes the view's elements in row-major order.
void copyStrided(const std::byte* source, int elementBytes, const StridedView& view,
                 std::byte* out);
/// Hands the same bytes to `read` in pieces that mostly fit the cache.
/// The view must have an axis and an element.
void streamStrided(const std::byte* source, int elementBytes, const StridedView& view,
                   const Tensor::Read& read);
Tensor copyStrided(const Tensor& source, const StridedView& view);

/// Broadcasts as NumPy does; the shapes must already be known to fit.
Tensor broadcastTo(const Tensor& source, const Ints& shape);

/// Steps a row-major index, and returns false once it has wrapped around to all zeros.
bool nextIndex(Ints& index, const Ints& shape);

}  // namespace reaxis
