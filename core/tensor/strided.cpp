#include "core/tensor/strided.h"

#include <algorithm>
#include <memory>

#include "core/support/parallel.h"
#include "core/tensor/plane_copy.h"

namespace reaxis {
namespace {

/// The view's axes without unit ones, and with neighbours merged where they are contiguous.
std::vector<CopyLoop> loopsOf(const StridedView& view) {
  std::vector<CopyLoop> loops;
  const Ints outStrides = rowMajorStrides(view.shape);
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const CopyLoop loop{view.shape[axis], view.strides[axis], outStrides[axis]};
    if (loop.count == 1) continue;
    if (!loops.empty() && loops.back().sourceStride == loop.count * loop.sourceStride) {
      loops.back() = {loops.back().count * loop.count, loop.sourceStride, loop.outStride};
    } else {
      loops.push_back(loop);
    }
  }
  return loops;
}

}  // namespace

Ints rowMajorStrides(const Ints& shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = (Dim(strides[axis]) * shape[axis]).value();
  }
  return strides;
}

int64_t elementCount(const Ints& shape) {
  Dim count = 1;
  for (int64_t extent : shape) count = count * extent;
  return count.value();
}

void copyStrided(const std::byte* source, int elementBytes, const StridedView& view,
                 std::byte* out) {
  if (elementCount(view.shape) == 0) return;
  std::vector<CopyLoop> loops = loopsOf(view);
  while (loops.size() < 2) loops.insert(loops.begin(), CopyLoop{});
  const CopyLoop columns = loops.back();
  loops.pop_back();
  auto contiguous = std::ranges::find(loops, 1, &CopyLoop::sourceStride);
  if (contiguous == loops.end()) --contiguous;
  const CopyLoop rows = *contiguous;
  loops.erase(contiguous);

  int64_t lastRead = view.offset;
  for (size_t axis = 0; axis < view.shape.size(); ++axis)
    lastRead += (view.shape[axis] - 1) * std::max<int64_t>(view.strides[axis], 0);
  const std::byte* sourceEnd = source + (lastRead + 1) * elementBytes;

  // Threads share out bands of rows, so that a single large plane keeps them all busy.
  constexpr int64_t kBand = 1024;
  constexpr int64_t kChunkBytes = 512 << 10;
  const int64_t bands = std::max<int64_t>(rows.count / kBand, 1);
  const int64_t parts = elementCount(view.shape) / rows.count / columns.count * bands;
  const PlaneCopy copy = planeCopyFor(elementBytes);
  const int64_t elements = elementCount(view.shape);
  const int64_t chunks = std::clamp<int64_t>(elements * elementBytes / kChunkBytes, 1, parts);
  parallelFor(chunks, static_cast<double>(elements), [&](int64_t chunk) {
    for (int64_t number = parts * chunk / chunks; number < parts * (chunk + 1) / chunks; ++number) {
      const int64_t band = number % bands;
      CopyLoop part = rows;
      part.count = band + 1 == bands ? rows.count - band * kBand : kBand;
      int64_t from = view.offset + band * kBand * rows.sourceStride;
      int64_t to = band * kBand * rows.outStride;
      int64_t plane = number / bands;
      for (auto loop = loops.rbegin(); loop != loops.rend(); plane /= loop++->count) {
        from += plane % loop->count * loop->sourceStride;
        to += plane % loop->count * loop->outStride;
      }
      copy(source + from * elementBytes, sourceEnd, part, columns, out + to * elementBytes);
    }
  });
}

void streamStrided(const std::byte* source, int elementBytes, const StridedView& view,
                   const Tensor::Read& read) {
  constexpr int64_t kPieceBytes = 256 << 10;
  // Fewer rows of a transposed matrix would take only a part of each cache line that they read.
  constexpr int64_t kShortestRunBytes = 512;
  const int64_t rows = view.shape[0];
  const int64_t rowBytes = elementCount(view.shape) / rows * elementBytes;
  const int64_t fewestRows = view.strides[0] == 1 ? kShortestRunBytes / elementBytes : 1;
  const int64_t pieceRows = std::min(std::max(kPieceBytes / rowBytes, fewestRows), rows);
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(pieceRows * rowBytes);
  StridedView piece = view;
  for (int64_t first = 0; first < rows; first += pieceRows) {
    piece.shape[0] = std::min(pieceRows, rows - first);
    piece.offset = view.offset + first * view.strides[0];
    copyStrided(source, elementBytes, piece, memory.get());
    read({memory.get(), static_cast<size_t>(piece.shape[0] * rowBytes)});
  }
}

Tensor copyStrided(const Tensor& source, const StridedView& view) {
  return Tensor::build(source.dtype(), view.shape, [&](std::span<std::byte> out) {
    copyStrided(source.bytes().data(), byteWidth(source.dtype()), view, out.data());
  });
}

Tensor broadcastTo(const Tensor& source, const Ints& shape) {
  if (source.size() == elementCount(shape)) return source.reshaped(shape);
  Ints padded = source.shape();
  padded.insert(padded.begin(), shape.size() - padded.size(), 1);
  Ints strides = rowMajorStrides(padded);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (padded[axis] == 1) strides[axis] = 0;
  }
  return copyStrided(source, {shape, strides});
}

bool nextIndex(Ints& index, const Ints& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

}  // namespace reaxis
