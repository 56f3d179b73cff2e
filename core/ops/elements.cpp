#include "core/ops/elements.h"

#include <algorithm>
#include <cstring>

#include "core/support/parallel.h"

namespace reaxis {
namespace {

constexpr int64_t kChunk = 8192;

/// `op` on `count` elements from `first` on. Its operands have the shape of its result.
Op chunkOf(Op op, int64_t first, int64_t count) {
  for (Operand& operand : op.operands) {
    if (!operand.present) continue;
    const DType dtype = operand.type.dtype;
    const auto bytes =
        operand.data->bytes().subspan(first * byteWidth(dtype), count * byteWidth(dtype));
    operand = {.type = {dtype, {count}}, .data = Tensor::borrow(dtype, {count}, bytes, nullptr)};
  }
  op.results[0] = {op.results[0].dtype, {count}};
  return op;
}

}  // namespace

Evaluation inChunks(Evaluation kernel) {
  return [kernel = std::move(kernel)](const Op& op) {
    const Ints shape = resultShape(op);
    const int64_t size = elementCount(shape);
    if (size <= kChunk) return kernel(op);
    Op whole = op;
    for (Operand& operand : whole.operands) {
      if (operand.present) operand.data = broadcastTo(*operand.data, shape);
    }
    const DType dtype = op.results[0].dtype;
    return Tensors{Tensor::build(dtype, shape, [&](std::span<std::byte> out) {
      parallelFor((size + kChunk - 1) / kChunk, static_cast<double>(size), [&](int64_t chunk) {
        const int64_t first = chunk * kChunk;
        const Tensors part = kernel(chunkOf(whole, first, std::min(kChunk, size - first)));
        std::memcpy(&out[first * byteWidth(dtype)], part[0].bytes().data(), part[0].byteSize());
      });
    })};
  };
}

}  // namespace reaxis
