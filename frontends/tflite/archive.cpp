#include "frontends/tflite/archive.h"

#include <algorithm>
#include <array>

#include "core/support/check.h"

namespace reaxis::tflite {
namespace {

using Bytes = std::span<const std::byte>;

/// A little-endian number in a record.
struct Field {
  int64_t offset, width;
};

constexpr Field kSignature = {0, 4};

constexpr int64_t kEndSignature = 0x06054b50;
constexpr int64_t kEndBytes = 22;
constexpr Field kDirectoryBytes = {12, 4};
constexpr Field kDirectoryOffset = {16, 4};
constexpr Field kCommentBytes = {20, 2};

constexpr int64_t kEntrySignature = 0x02014b50;
constexpr int64_t kEntryBytes = 46;
constexpr std::array<Field, 3> kEntryTails = {{{28, 2}, {30, 2}, {32, 2}}};
constexpr Field kFileOffset = {42, 4};

int64_t read(Bytes bytes, int64_t record, Field field) {
  const int64_t start = record + field.offset;
  check(record >= 0 && start + field.width <= std::ssize(bytes),
        "the appended zip archive points outside the file");
  int64_t value = 0;
  for (int64_t i = 0; i < field.width; ++i)
    value |= std::to_integer<int64_t>(bytes[start + i]) << 8 * i;
  return value;
}

std::optional<int64_t> findEndRecord(Bytes bytes) {
  const int64_t last = std::ssize(bytes) - kEndBytes;
  for (int64_t at = last; at >= std::max<int64_t>(last - UINT16_MAX, 0); --at) {
    if (read(bytes, at, kSignature) == kEndSignature && read(bytes, at, kCommentBytes) == last - at)
      return at;
  }
  return std::nullopt;
}

/// Where each offset is stored: those of the files, and last that of the directory.
Ints offsetPositions(Bytes bytes, int64_t end) {
  Ints positions;
  for (int64_t entry = end - read(bytes, end, kDirectoryBytes); entry < end;) {
    check(read(bytes, entry, kSignature) == kEntrySignature,
          "expected a directory entry of the appended zip archive at byte {}", entry);
    positions.push_back(entry + kFileOffset.offset);
    int64_t length = kEntryBytes;
    for (Field tail : kEntryTails) length += read(bytes, entry, tail);
    entry += length;
  }
  positions.push_back(end + kDirectoryOffset.offset);
  return positions;
}

int64_t offsetAt(Bytes bytes, int64_t position) { return read(bytes, position, {0, 4}); }

Tensor withShiftedOffsets(Bytes archive, int64_t shift) {
  const std::optional<int64_t> end = findEndRecord(archive);
  check(end.has_value(), "expected a zip archive to append");
  return Tensor::build(DType::U8, {std::ssize(archive)}, [&](std::span<std::byte> out) {
    std::ranges::copy(archive, out.begin());
    for (int64_t position : offsetPositions(archive, *end)) {
      const int64_t offset = offsetAt(archive, position) + shift;
      for (int i = 0; i < 4; ++i) out[position + i] = static_cast<std::byte>(offset >> 8 * i);
    }
  });
}

}  // namespace

std::optional<Tensor> findArchive(Bytes file) {
  const std::optional<int64_t> end = findEndRecord(file);
  if (!end) return std::nullopt;
  int64_t lowest = INT64_MAX;
  for (int64_t position : offsetPositions(file, *end))
    lowest = std::min(lowest, offsetAt(file, position));
  // An archive that was simply joined to the model counts from its own start.
  const int64_t origin =
      *end - read(file, *end, kDirectoryBytes) - read(file, *end, kDirectoryOffset);
  check(origin >= 0, "the appended zip archive points outside the file");
  return withShiftedOffsets(file.subspan(origin + lowest), -lowest);
}

// Past 4 GB the offsets stay as they are, which zip readers take for a joined archive.
Tensor archiveAt(const Tensor& archive, int64_t position) {
  const bool fits = position + archive.byteSize() < UINT32_MAX;
  return fits ? withShiftedOffsets(archive.bytes(), position) : archive;
}

}  // namespace reaxis::tflite
