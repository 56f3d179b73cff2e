#include "core/tensor/picking.h"

#include <algorithm>

#include "core/support/permutation.h"
#include "core/tensor/strided.h"

namespace reaxis {

Tensor pickedAlong(const Tensor& tensor, int axis, Ints indices) {
  const int64_t extent = tensor.shape()[axis];
  if (indices == countUp(0, extent)) return tensor;
  Ints shape = tensor.shape();
  shape[axis] = std::ssize(indices);
  const int64_t entry = rowMajorStrides(shape)[axis] * byteWidth(tensor.dtype());
  const auto fill = [=, indices = std::move(indices)](std::span<std::byte> out) {
    tensor.readOnce([&](std::span<const std::byte> in) {
      auto next = out.begin();
      for (auto list = in.begin(); list != in.end(); list += extent * entry) {
        for (int64_t index : indices) next = std::copy_n(list + index * entry, entry, next);
      }
    });
  };
  return Tensor::deferred(tensor.dtype(), shape, fill);
}

}  // namespace reaxis
