#include "frontends/tflite/sparse.h"

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/tensor/strided.h"

namespace reaxis::tflite {
namespace {

/// The dense tensor, seen with the axes of the blocks after its own.
StridedView blockedView(const Ints& shape, const Sparsity& sparsity) {
  Ints order;
  for (const SparseLevel& level : sparsity.levels) order.push_back(level.axis);
  check(order.size() == shape.size() + sparsity.blockedAxes.size() && isPermutation(order),
        "expected a sparse level for each axis, found {}", order);
  const Ints levelOf = inverted(order);
  StridedView view{shape, rowMajorStrides(shape)};
  for (int64_t axis : sparsity.blockedAxes) {
    const int64_t block = sparsity.levels[levelOf[view.shape.size()]].extent;
    check(axis >= 0 && axis < std::ssize(shape) && block > 0 && view.shape[axis] % block == 0,
          "expected sparse blocks that divide {}, found {} on axis {}", shape, block, axis);
    view.shape.push_back(block);
    view.strides.push_back(Ints(view.strides)[axis]);
    view.shape[axis] /= block;
    view.strides[axis] *= block;
  }
  return view;
}

std::span<const int64_t> childrenOf(const SparseLevel& level, size_t node) {
  const Ints& segments = level.segments;
  check(node + 1 < segments.size() && segments[node] >= 0 && segments[node] <= segments[node + 1] &&
            segments[node + 1] <= std::ssize(level.indices),
        "expected rising segments within the sparse indices of axis {}", level.axis);
  return std::span(level.indices).subspan(segments[node], segments[node + 1] - segments[node]);
}

Ints leafPositions(const StridedView& view, const Sparsity& sparsity, int64_t leaves) {
  // Each node of a dense level has leaves or a segment below it.
  int64_t mostNodes = leaves;
  for (const SparseLevel& level : sparsity.levels)
    mostNodes = std::max(mostNodes, std::ssize(level.segments));
  Ints positions = {0};
  for (const SparseLevel& level : sparsity.levels) {
    const int64_t extent = view.shape[level.axis];
    check(!level.isDense || std::ssize(positions) * extent <= mostNodes,
          "expected sparse elements for each index of the dense axis {}", level.axis);
    const Ints all = countUp(0, level.isDense ? extent : 0);
    Ints below;
    for (size_t node = 0; node < positions.size(); ++node) {
      int64_t previous = -1;
      for (int64_t index : level.isDense ? std::span(all) : childrenOf(level, node)) {
        check(index > previous && index < extent,
              "expected rising sparse indices below {}, found {}", extent, index);
        below.push_back(positions[node] + index * view.strides[level.axis]);
        previous = index;
      }
    }
    positions = std::move(below);
  }
  return positions;
}

}  // namespace

Tensor densified(const Tensor& stored, const Ints& shape, const Sparsity& sparsity) {
  check(!contains(shape, 0), "expected a sparse tensor with elements, found {}", shape);
  const Ints positions = leafPositions(blockedView(shape, sparsity), sparsity, stored.size());
  check(std::ssize(positions) == stored.size(), "expected {} sparse elements, found {}",
        positions.size(), stored.size());
  const int64_t width = byteWidth(stored.dtype());
  return Tensor::build(stored.dtype(), shape, [&](std::span<std::byte> out) {
    std::ranges::fill(out, std::byte{0});
    const std::byte* next = stored.bytes().data();
    for (int64_t position : positions) {
      std::copy_n(next, width, out.begin() + position * width);
      next += width;
    }
  });
}

}  // namespace reaxis::tflite
