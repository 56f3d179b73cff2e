// Operators that copy elements to places that do not depend on any data.
#include "core/ops/pad.h"
#include "core/ops/slice.h"
#include "core/support/check.h"
#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

TensorId sliceOf(Emitter& out, TensorId x, const Dims& start, const Dims& extents) {
  Dims sizes = extents;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (!sizes[axis].isStatic() && start[axis] + sizes[axis] == out.shape(x)[axis])
      sizes[axis] = -1;
  }
  return out.emit("SLICE", {x, out.ints(start), out.ints(sizes)}, {out.type(x).dtype, extents});
}

/// An i32 list with an entry for each of `rank` axes: that of `listed` for `axes`, or else `rest`.
TensorId spreadOver(Emitter& out, TensorId listed, const Ints& axes, int rank, int64_t rest) {
  const DType dtype = out.type(listed).dtype;
  if (dtype == DType::I64) {
    listed = out.binary("MINIMUM", listed, out.scalar(dtype, INT32_MAX));
    listed = out.binary("MAXIMUM", listed, out.scalar(dtype, -INT32_MAX));
  }
  listed = out.cast(listed, DType::I32);
  if (axes == countUp(0, rank)) return listed;
  Ints sources(rank, std::ssize(axes));
  for (size_t i = 0; i < axes.size(); ++i) sources[axes[i]] = static_cast<int64_t>(i);
  return out.emit("GATHER", {out.concat({listed, out.ints(Ints{rest})}, 0), out.ints(sources)},
                  {DType::I32, {rank}}, {"GatherOptions"});
}

Ints listedAxes(const Op& op, int rank) {
  return op.attributes.has("axes") ? op.ints("axes") : countUp(0, rank);
}

bool mayStepBack(const Op& slice) {
  if (!slice.has(3)) return false;
  const std::optional<Dims> steps = slice.known(3);
  return !steps ||
         !std::ranges::all_of(*steps, [](const Dim& step) { return provedAtMost(0, step); });
}

TensorIds writeRunTimeSlice(Emitter& out, const Op& op, const TensorIds& in) {
  const auto bounds = [&](int operand, int64_t rest) {
    if (!op.has(operand)) return out.ints(Ints(op.rank(0), rest));
    return spreadOver(out, in[operand], op.ints("axes"), op.rank(0), rest);
  };
  // Backwards from before the first element, a slice starts at it, and the kernel gives nothing.
  TensorId start = bounds(1, 0);
  if (mayStepBack(op))
    start = out.binary("MAXIMUM", start, out.unary("NEG", out.ints(op.shape(0))));
  return {out.emit("STRIDED_SLICE", {in[0], start, bounds(2, INT32_MAX), bounds(3, 1)},
                   op.results[0], {"StridedSliceOptions"})};
}

TensorIds writeSlice(Emitter& out, const Op& op, const TensorIds& in) {
  if (op.has(1)) return writeRunTimeSlice(out, op, in);
  Dims start = op.dims("start");
  Dims stop = op.dims("stop");
  Dims steps = op.dims("step");
  const std::vector<SliceRange> ranges = sliceRanges(op);
  bool isBlock = true;
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    if (!ranges[axis].first.isUnknown()) start[axis] = ranges[axis].first;
    // The GPU accelerator does not clamp a stop to the extent.
    const auto& [first, count, step] = ranges[axis];
    if (first.isStatic() && count.isStatic() && count != 0 && step > 0)
      stop[axis] = first + (count - 1) * step + 1;
    isBlock = isBlock && ranges[axis].step == 1 && !ranges[axis].count.isUnknown();
  }
  if (isBlock) return {sliceOf(out, in[0], start, op.results[0].shape)};
  // The kernel adds extents and steps to these, in 32 bits.
  constexpr int64_t kFar = INT32_MAX / 2;
  for (const Dim& extent : op.shape(0)) {
    check(!provedAtMost(kFar + 1, extent),
          "expected extents of at most {} for a slice with steps, found {}", kFar, extent);
  }
  for (Dims* bounds : {&start, &stop, &steps}) {
    for (Dim& bound : *bounds)
      bound = bound.isStatic() ? std::clamp(bound.value(), -kFar, kFar) : bound;
  }
  return {out.emit("STRIDED_SLICE", {in[0], out.ints(start), out.ints(stop), out.ints(steps)},
                   op.results[0], {"StridedSliceOptions"})};
}

// XNNPACK takes even splits into a few parts, and slices, but no SPLIT_V.
std::string splitCode(const Op& op) {
  constexpr size_t kMostEvenParts = 4;
  const bool isEven = !op.has(1) && op.results.size() <= kMostEvenParts &&
                      std::ranges::count(op.results, op.results[0]) == std::ssize(op.results);
  return isEven && op.rank(0) <= rowOf("SPLIT").rank ? "SPLIT" : "SPLIT_V";
}

void limitSplit(const Op& op, Limits& limits) {
  limits.prefer(splitCode(op) == "SPLIT" || op.rank(0) > rowOf("SLICE").rank, "sizes");
}

TensorIds writeSplit(Emitter& out, const Op& op, const TensorIds& in) {
  const Attributes count = {{"num_splits", op.results.size()}};
  const TensorId axis = out.scalar(DType::I32, op.axis());
  if (splitCode(op) == "SPLIT")
    return out.emitMany("SPLIT", {axis, in[0]}, op.results, {"SplitOptions", count});
  const TensorId sizes = op.has(1) ? out.cast(in[1], DType::I32) : out.ints(op.dims("sizes"));
  return out.emitMany("SPLIT_V", {in[0], sizes, axis}, op.results, {"SplitVOptions", count});
}

/// Whether MIRROR_PAD, which mirrors only once, can reach that far.
bool mirrorsOnce(const Op& op) {
  const std::string& mode = op.text("mode");
  bool once = mode == "reflect" || mode == "symmetric";
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const Dim widest = max(op.dims("low")[axis], op.dims("high")[axis]);
    once = once &&
           (widest == 0 || !provedAtMost(op.shape(0)[axis] + (mode == "reflect" ? 0 : 1), widest));
  }
  return once;
}

void limitPad(const Op& op, Limits& limits) {
  limits.require(!op.attributes.has("interior"), "interior", "TFLite has no interior padding");
  const auto extends = [](const Dim& width) { return provedAtMost(0, width); };
  limits.require(
      std::ranges::all_of(op.dims("low"), extends) && std::ranges::all_of(op.dims("high"), extends),
      "widths", "PAD takes no negative widths");
  limits.require(op.text("mode") == "constant" || mirrorsOnce(op), "mode",
                 "the mode '{}' needs widths that are known ahead of time", op.text("mode"));
}

std::string padCode(const Op& op) {
  if (op.text("mode") != "constant") return "MIRROR_PAD";
  return op.has(kPadValue) ? "PADV2" : "PAD";
}

TensorId padWith(Emitter& out, const Op& op, const TensorIds& in, TensorId x, TensorId widths) {
  const std::string& mode = op.text("mode");
  const Type& result = op.results[0];
  if (mode != "constant") {
    return out.emit("MIRROR_PAD", {x, widths}, result,
                    {"MirrorPadOptions", {{"mode", mode == "reflect" ? "REFLECT" : "SYMMETRIC"}}});
  }
  if (!op.has(kPadValue)) return out.emit("PAD", {x, widths}, result);
  return out.emit("PADV2", {x, widths, out.cast(in[kPadValue], result.dtype)}, result);
}

// Any of the widths may turn out negative, which PAD refuses, so a slice crops first.
TensorIds writeRunTimePad(Emitter& out, const Op& op, const TensorIds& in) {
  const int rank = op.rank(0);
  const Ints axes = listedAxes(op, rank);
  const int64_t count = std::ssize(axes);
  const TensorId rows = op.rank(kPadWidths) == 2 ? out.transpose(in[kPadWidths], {1, 0})
                                                 : out.reshape(in[kPadWidths], {2, count});
  const TensorId zero = out.scalar(DType::I32, 0);
  TensorIds cropped;
  TensorIds added;
  for (int side = 0; side < 2; ++side) {
    const TensorId listed = out.reshape(sliceOf(out, rows, {side, 0}, {1, count}), {count});
    const TensorId widths = spreadOver(out, listed, axes, rank, 0);
    cropped.push_back(out.binary("MAXIMUM", out.unary("NEG", widths), zero));
    added.push_back(out.reshape(out.binary("MAXIMUM", widths, zero), {rank, 1}));
  }
  const TensorId kept =
      out.binary("SUB", out.ints(op.shape(0)), out.binary("ADD", cropped[0], cropped[1]));
  const TensorId x =
      out.emit("SLICE", {in[0], cropped[0], kept}, {op.type(0).dtype, Dims(rank, Dim::unknown())});
  return {padWith(out, op, in, x, out.concat(added, 1))};
}

TensorIds writePad(Emitter& out, const Op& op, const TensorIds& in) {
  if (op.has(kPadWidths)) return writeRunTimePad(out, op, in);
  const Dims low = op.dims("low");
  const Dims high = op.dims("high");
  Dims widths;
  for (int axis = 0; axis < op.rank(0); ++axis)
    widths.insert(widths.end(), {low[axis], high[axis]});
  return {padWith(out, op, in, in[0], out.reshape(out.ints(widths), {op.rank(0), 2}))};
}

TensorId withRank(Emitter& out, TensorId x, int rank) {
  Dims shape = out.shape(x);
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return out.reshape(x, shape);
}

TensorIds writeTile(Emitter& out, const Op& op, const TensorIds& in) {
  const int rank = op.results[0].rank();
  const TensorId repeats = op.has(1) ? spreadOver(out, in[1], listedAxes(op, rank), rank, 1)
                                     : out.ints(op.dims("repeats"));
  return {out.emit("TILE", {withRank(out, in[0], rank), repeats}, op.results[0])};
}

TensorIds writeExpand(Emitter& out, const Op& op, const TensorIds& in) {
  const int rank = op.results[0].rank();
  const TensorId x = withRank(out, in[0], rank);
  const TensorId given = op.has(1) ? spreadOver(out, in[1], listedAxes(op, rank), rank, 1)
                                   : out.ints(op.dims("shape"));
  const bool isKnown =
      !op.has(1) && broadcastShapes(op.shape(0), op.dims("shape")) == op.results[0].shape;
  const TensorId shape =
      isKnown ? out.ints(op.results[0].shape)
              : out.emit("BROADCAST_ARGS", {out.ints(out.shape(x)), given}, {DType::I32, {rank}});
  return {out.emit("BROADCAST_TO", {x, shape}, op.results[0])};
}

void limitFlip(const Op& op, Limits& limits) {
  limits.require(op.ints("axes").size() == 1, "axes", "older runtimes reverse one axis at a time");
}

TensorIds writeFlip(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.emit("REVERSE_V2", {in[0], out.ints(op.ints("axes"))}, op.results[0])};
}

TensorIds writeReshape(Emitter& out, const Op& op, const TensorIds& in) {
  if (!op.has(1)) return {out.reshape(in[0], op.results[0].shape)};
  TensorId shape = out.cast(in[1], DType::I32);
  if (!op.flag("allow_zero")) {
    Dims copied = op.shape(0);
    copied.resize(op.results[0].rank(), 0);
    const TensorId isZero =
        out.broadcasting("EQUAL", {shape, out.scalar(DType::I32, 0)}, DType::Bool);
    shape = out.broadcasting("SELECT_V2", {isZero, out.ints(copied), shape}, DType::I32);
  }
  return {out.view("RESHAPE", {in[0], shape}, op.results[0].shape)};
}

std::string transposeCode(const Op& op) {
  return reorders(op.shape(0), op.ints("perm")) ? "TRANSPOSE" : "RESHAPE";
}

TensorIds writeTranspose(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.transpose(in[0], op.ints("perm"))};
}

TensorIds writeConcat(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.concat(in, op.axis())};
}

}  // namespace

void addMovementMappings(Mappings& mappings) {
  mappings.insert({
      {"reshape", {codeIs("RESHAPE"), writeReshape}},
      {"transpose", {transposeCode, writeTranspose}},
      {"concat", {codeIs("CONCATENATION"), writeConcat}},
      {"split", {splitCode, writeSplit, limitSplit}},
      {"slice", {codeIs("SLICE"), writeSlice}},
      {"pad", {padCode, writePad, limitPad}},
      {"tile", {codeIs("TILE"), writeTile}},
      {"expand", {codeIs("BROADCAST_TO"), writeExpand}},
      {"flip", {codeIs("REVERSE_V2"), writeFlip, limitFlip}},
  });
}

}  // namespace reaxis::tflite
