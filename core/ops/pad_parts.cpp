// Which part of its operand a pad needs for a part of its result.
#include <algorithm>

#include "core/ops/pad.h"

namespace reaxis {
namespace {

/// Mirrored and wrapped indices are listed one by one, so longer axes are read whole.
constexpr int64_t kMaxTracedExtent = 1 << 20;

/// An Interval with static bounds.
struct IndexRun {
  int64_t first, end;

  int64_t size() const { return end - first; }
};

/// One axis of a pad that computes `result` from `read`.
struct PadPart {
  IndexRun result, read;

  int64_t lowWidth(int64_t low) const { return read.first + low - result.first; }
  int64_t highWidth(int64_t low) const { return result.end - read.end - low; }
};

// These modes crop before they extend, so the result has to hold all that it reads.
std::optional<PadPart> copyingPadPart(std::string_view mode, int64_t extent, int64_t low,
                                      int64_t high, const IndexRun& wanted) {
  if (std::max({extent, low, high}) > kMaxTracedExtent) return std::nullopt;
  const Ints sources = padSources(mode, extent, low, high);
  const auto sourcesOf = [&](const IndexRun& part) {
    return Ints(sources.begin() + part.first, sources.begin() + part.end);
  };
  const auto readBy = [&](const IndexRun& part) {
    const auto [least, most] = std::ranges::minmax(sourcesOf(part));
    return IndexRun{least, most + 1};
  };
  const IndexRun read = readBy(wanted);
  PadPart part{{std::min(wanted.first, read.first + low), std::max(wanted.end, read.end + low)}};
  part.read = readBy(part.result);
  if (part.lowWidth(low) < 0 || part.highWidth(low) < 0) return std::nullopt;
  Ints copied = padSources(mode, part.read.size(), part.lowWidth(low), part.highWidth(low));
  for (int64_t& source : copied) source += part.read.first;
  return copied == sourcesOf(part.result) ? std::optional(part) : std::nullopt;
}

std::optional<PadPart> constantPadPart(int64_t extent, int64_t low, const IndexRun& wanted) {
  const IndexRun read{std::max<int64_t>(wanted.first - low, 0), std::min(wanted.end - low, extent)};
  return read.size() > 0 ? std::optional(PadPart{wanted, read}) : std::nullopt;
}

}  // namespace

void narrowPad(const Op& op, const Box& wanted, Narrowing& narrowing) {
  if (op.has(kPadWidths)) return;
  Dims lows = op.dims("low");
  Dims highs = op.dims("high");
  const std::string& mode = op.text("mode");
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const bool isCarried = narrowing.result[axis].has_value();
    if (!wanted[axis] || isCarried || !allStatic({lows[axis], highs[axis]}) ||
        op.dims("interior")[axis] != 0) {
      continue;
    }
    const Dim& extent = op.shape(0)[axis];
    const int64_t low = lows[axis].value();
    const int64_t high = highs[axis].value();
    if (!allStatic({extent, wanted[axis]->first, wanted[axis]->end})) {
      // What the other modes copy depends on the extent.
      if (mode == "constant") narrowSliding({axis, extent, low, high}, *wanted[axis], narrowing);
      continue;
    }
    const IndexRun run{wanted[axis]->first.value(), wanted[axis]->end.value()};
    const std::optional<PadPart> part = mode == "constant"
                                            ? constantPadPart(extent.value(), low, run)
                                            : copyingPadPart(mode, extent.value(), low, high, run);
    if (!part) continue;
    narrowing.result[axis] =
        unlessWhole({part->result.first, part->result.end}, op.results[0].shape[axis]);
    narrowing.operands[0][axis] = unlessWhole({part->read.first, part->read.end}, extent);
    lows[axis] = part->lowWidth(low);
    highs[axis] = part->highWidth(low);
  }
  narrowing.attributes.set("low", lows);
  narrowing.attributes.set("high", highs);
}

}  // namespace reaxis
