// Transposes use the compiler's own 16-byte vectors, which every x86-64 and 64-bit Arm machine has.
#include "core/tensor/plane_copy.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

namespace reaxis {
namespace {

constexpr int64_t kVectorBytes = 16;
constexpr int64_t kCacheLineBytes = 64;
/// The sides of a tile, which fits the second-level cache.
constexpr int64_t kReadRunBytes = 1024;
constexpr int64_t kWrittenRunBytes = 256;

/// Transposes a square of one vector's width.
template <class Element>
struct Square {
  static constexpr int64_t kBytes = sizeof(Element);
  static constexpr int64_t kSide = kVectorBytes / kBytes;
  using Vector [[gnu::vector_size(kVectorBytes)]] = Element;

  /// Interleaves the halves of `a` and `b` that begin at lane `First`.
  template <size_t First, size_t... Lane>
  static Vector zip(Vector a, Vector b, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * kSide)...);
  }

  // Each round of interleaving turns the bits of an element's position by one.
  [[gnu::always_inline]] static void transpose(const std::byte* source, int64_t sourceStride,
                                               std::byte* out, int64_t outStride, int64_t rows) {
    Vector lines[kSide];  // NOLINT(modernize-avoid-c-arrays): std::array drops the attribute.
    Vector next[kSide];   // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i)
      std::memcpy(&lines[i], source + i * sourceStride * kBytes, kVectorBytes);
#pragma GCC unroll 4
    for (int64_t round = 1; round < kSide; round *= 2) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < kSide / 2; ++i) {
        next[2 * i] = zip<0>(lines[i], lines[i + kSide / 2], std::make_index_sequence<kSide>());
        next[2 * i + 1] =
            zip<kSide / 2>(lines[i], lines[i + kSide / 2], std::make_index_sequence<kSide>());
      }
#pragma GCC unroll 16
      for (int64_t i = 0; i < kSide; ++i) lines[i] = next[i];
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i) {
      if (i < rows) std::memcpy(out + i * outStride * kBytes, &lines[i], kVectorBytes);
    }
  }
};

/// Visits where each piece of `count` elements starts. A last piece that would stick out overlaps
/// the one before it instead.
template <class Visit>
[[gnu::always_inline]] inline void forEachStart(int64_t count, int64_t piece, Visit visit) {
  const int64_t last = std::max<int64_t>(count - piece, 0);
  for (int64_t start = 0; start < count; start += piece) visit(std::min(start, last));
}

template <class Element>
void transposeDirectly(const std::byte* source, CopyLoop rows, CopyLoop columns, std::byte* out) {
  using Block = Square<Element>;
  forEachStart(rows.count, Block::kSide, [&](int64_t row) {
    forEachStart(columns.count, Block::kSide, [&](int64_t column) {
      Block::transpose(source + (row + column * columns.sourceStride) * Block::kBytes,
                       columns.sourceStride, out + (row * rows.outStride + column) * Block::kBytes,
                       rows.outStride, rows.count);
    });
  });
}

template <int64_t Bytes>
void copyElements(const std::byte* source, const std::byte* /*sourceEnd*/, CopyLoop rows,
                  CopyLoop columns, std::byte* out) {
  for (int64_t row = 0; row < rows.count; ++row) {
    const std::byte* from = source + row * rows.sourceStride * Bytes;
    std::byte* to = out + row * rows.outStride * Bytes;
    if (columns.sourceStride == 1) {
      std::memcpy(to, from, columns.count * Bytes);
      continue;
    }
    for (int64_t column = 0; column < columns.count; ++column)
      std::memcpy(to + column * Bytes, from + column * columns.sourceStride * Bytes, Bytes);
  }
}

void prefetch(const std::byte* start, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += kCacheLineBytes) __builtin_prefetch(start + at, 0, 2);
}

// Tiles go through a buffer, so that memory is read and written in runs. Strides that are powers
// of two would otherwise map all lines of a tile to the same few sets of the cache. The runs are
// too short for the processor to see them coming, so each is asked for ahead of time.
template <class Element>
void transposeInTiles(const std::byte* source, CopyLoop rows, CopyLoop columns, std::byte* out) {
  constexpr int64_t kBytes = sizeof(Element);
  constexpr int64_t kSide = Square<Element>::kSide;
  constexpr int64_t kPitch = (kWrittenRunBytes + kCacheLineBytes) / kBytes;
  constexpr int64_t kRowsAhead = 8;
  const int64_t height = std::min(kReadRunBytes / kBytes, rows.count);
  const int64_t width = std::min(kWrittenRunBytes / kBytes, columns.count);
  const int64_t sourceStep = columns.sourceStride * kBytes;
  const int64_t outStep = rows.outStride * kBytes;
  const auto tile = std::make_unique_for_overwrite<std::byte[]>(height * kPitch * kBytes);

  const auto gather = [&](const std::byte* from) {
    forEachStart(width, kSide, [&](int64_t column) {
      const std::byte* next = from + std::min(column + kSide, width - kSide) * sourceStep;
      forEachStart(height, kSide, [&](int64_t row) {
        // Each square asks for its share of the next kSide runs.
        constexpr int64_t kSquaresPerLine = kCacheLineBytes / kVectorBytes;
        const int64_t square = row / kSide;
        for (int64_t run = square % kSquaresPerLine; run < kSide; run += kSquaresPerLine)
          prefetch(next + run * sourceStep + row * kBytes, 1);
        Square<Element>::transpose(from + column * sourceStep + row * kBytes, columns.sourceStride,
                                   &tile[(row * kPitch + column) * kBytes], kPitch, kSide);
      });
    });
  };
  const auto scatter = [&](std::byte* to) {
    for (int64_t row = 0; row < height; ++row) {
      prefetch(to + std::min(row + kRowsAhead, height - 1) * outStep, width * kBytes);
      std::memcpy(to + row * outStep, &tile[row * kPitch * kBytes], width * kBytes);
    }
  };
  forEachStart(columns.count, width, [&](int64_t column) {
    forEachStart(rows.count, height, [&](int64_t row) {
      gather(source + column * sourceStep + row * kBytes);
      scatter(out + row * outStep + column * kBytes);
    });
  });
}

template <class Element>
void copyPlane(const std::byte* source, const std::byte* sourceEnd, CopyLoop rows, CopyLoop columns,
               std::byte* out) {
  constexpr int64_t kBytes = sizeof(Element);
  constexpr int64_t kSide = Square<Element>::kSide;
  constexpr int64_t kShortRun = 64;
  // With fewer rows than a square has, its loads run on into what follows.
  const int64_t lastLoadEnd = (columns.count - 1) * columns.sourceStride * kBytes + kVectorBytes;
  const bool isTranspose = rows.sourceStride == 1 && columns.sourceStride > 1 &&
                           columns.count >= kSide &&
                           (rows.count >= kSide || lastLoadEnd <= sourceEnd - source);
  if (!isTranspose) return copyElements<kBytes>(source, sourceEnd, rows, columns, out);
  if (rows.count <= kShortRun) return transposeDirectly<Element>(source, rows, columns, out);
  transposeInTiles<Element>(source, rows, columns, out);
}

}  // namespace

PlaneCopy planeCopyFor(int elementBytes) {
  switch (elementBytes) {
    case 1:
      return copyPlane<uint8_t>;
    case 2:
      return copyPlane<uint16_t>;
    case 4:
      return copyPlane<uint32_t>;
    case 8:
      return copyPlane<uint64_t>;
    default:
      return copyElements<16>;
  }
}

}  // namespace reaxis
