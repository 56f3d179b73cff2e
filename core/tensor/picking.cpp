#include "core/tensor/picking.h"

#include <cstring>
#include <utility>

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
      const auto pick = [&](auto size) {
        std::byte* next = out.data();
        for (size_t list = 0; list != in.size(); list += extent * size) {
          for (int64_t index : indices)
            std::memcpy(std::exchange(next, next + size), &in[list + index * size], size);
        }
      };
      // With a size that is known, copying a single float takes no call.
      entry == sizeof(float) ? pick(std::integral_constant<size_t, sizeof(float)>()) : pick(entry);
    });
  };
  return Tensor::deferred(tensor.dtype(), shape, fill);
}

}  // namespace reaxis
