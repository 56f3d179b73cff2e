// The pads, slices and repeats that TFLite's own operators do not cover.
#include "core/ops/pad.h"
#include "core/ops/slice.h"
#include "frontends/tflite/export/emitter.h"
#include "frontends/tflite/lower/lowering.h"

namespace reaxis::tflite {
namespace {

Dims withExtent(Dims shape, int axis, const Dim& extent) {
  shape[axis] = extent;
  return shape;
}

/// A pad or slice of too high a rank, as one of rank 3 for each axis that it changes.
Replacement oneAxisAtATime(const Site& op) {
  if (op.rank(0) <= kMaxSliceRank || op.has(1)) return std::nullopt;
  Expression x = op.x();
  for (int axis = 0; axis < op.rank(0); ++axis) {
    Attributes attributes = op.attributes;
    bool changes = false;
    for (const AttributeDef& def : op.def->attributes) {
      if (def.kind != Kind::PerAxis && def.kind != Kind::PerAxisIndex) continue;
      const Dim neutral = def.fallback->get<int64_t>();
      attributes.set(def.name, Dims{neutral, op.dims(def.name)[axis], neutral});
      changes = changes || op.dims(def.name)[axis] != neutral;
    }
    if (!changes) continue;
    const Dims shape = x.shape();
    const Expression changed = op.again(x.reshaped(around(shape, axis)), attributes);
    x = changed.reshaped(withExtent(shape, axis, changed.shape()[1]));
  }
  return x;
}

// Each element gets its gap after it, and the last gap is cropped.
Replacement spreadInterior(const Site& op) {
  if (!op.attributes.has("interior") || op.has(kPadWidths)) return std::nullopt;
  const Ints gaps = op.ints("interior");
  Dims high = op.dims("high");
  Expression x = op.x();
  for (int axis = 0; axis < op.rank(0); ++axis) {
    if (gaps[axis] == 0) continue;
    const Dims shape = x.shape();
    x = op.again(x.unsqueezed(axis + 1),
                 {{"high", withExtent(Dims(shape.size() + 1), axis + 1, gaps[axis])}})
            .reshaped(withExtent(shape, axis, shape[axis] * (gaps[axis] + 1)));
    high[axis] = high[axis] - gaps[axis];
  }
  return op.again(x, {{"low", op.dims("low")}, {"high", high}}).reshaped(op.result().shape);
}

// A constant pad crops last, since it may crop what it adds; the other modes crop first.
Replacement cropBySlicing(const Site& op) {
  if (op.has(kPadWidths)) return std::nullopt;
  const Dims low = op.dims("low");
  const Dims high = op.dims("high");
  const auto extends = [](const Dim& width) { return provedAtMost(0, width); };
  if (std::ranges::all_of(low, extends) && std::ranges::all_of(high, extends)) return std::nullopt;
  const auto cropped = [&](Expression x) {
    for (int axis = 0; axis < op.rank(0); ++axis) {
      x = x.sliced(axis, max(-low[axis], 0),
                   x.shape()[axis] - max(-low[axis], 0) - max(-high[axis], 0));
    }
    return x;
  };
  Attributes extending = op.attributes;
  for (const char* side : {"low", "high"}) {
    Dims widths = op.dims(side);
    for (Dim& width : widths) width = max(width, 0);
    extending.set(side, widths);
  }
  const Expression result = op.text("mode") == "constant" ? cropped(op.again(op.x(), extending))
                                                          : op.again(cropped(op.x()), extending);
  return result.reshaped(op.result().shape);
}

/// Whether MIRROR_PAD, which mirrors only once, can reach that far.
bool mirrorsOnce(const Site& op) {
  const std::string& mode = op.text("mode");
  bool once = mode == "reflect" || mode == "symmetric";
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const Dim widest = max(op.dims("low")[axis], op.dims("high")[axis]);
    once = once &&
           (widest == 0 || !provedAtMost(op.shape(0)[axis] + (mode == "reflect" ? 0 : 1), widest));
  }
  return once;
}

/// The `width` elements that an edge or wrap pad puts before or after `x`.
Expression borderOf(Expression x, int axis, const Dim& width, bool before, bool wraps) {
  const Dim& extent = x.shape()[axis];
  if (wraps) return x.sliced(axis, before ? extent - width : 0, width);
  return x.sliced(axis, before ? 0 : extent - 1, 1)
      .apply("tile", {}, {{"repeats", withExtent(Dims(x.rank(), 1), axis, width)}});
}

Replacement padByCopying(const Site& op) {
  const std::string& mode = op.text("mode");
  if (op.has(kPadWidths) || mode == "constant" || mirrorsOnce(op)) return std::nullopt;
  Expression x = op.x();
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const Dim low = op.dims("low")[axis];
    const Dim high = op.dims("high")[axis];
    const Dim extent = x.shape()[axis];
    if (low == 0 && high == 0) continue;
    if (mode == "edge" || (mode == "wrap" && provedAtMost(max(low, high), extent))) {
      ValueIds parts = {x};
      if (low != 0) parts.insert(parts.begin(), borderOf(x, axis, low, true, mode == "wrap"));
      if (high != 0) parts.push_back(borderOf(x, axis, high, false, mode == "wrap"));
      x = x.with(op.builder.add("concat", parts, {{"axis", axis}}));
    } else if (const std::optional<Ints> sources = listedPadSources(mode, extent, low, high)) {
      x = x.gathered(axis, *sources);
    } else {
      return std::nullopt;
    }
  }
  return x.reshaped(op.result().shape);
}

Replacement lowerRepeat(const Site& op) {
  const Dims repeats = withExtent(Dims(op.rank(0) + 1, 1), op.axis() + 1, op.integer("count"));
  return op.x()
      .unsqueezed(op.axis() + 1)
      .apply("tile", {}, {{"repeats", repeats}})
      .reshaped(op.result().shape);
}

Replacement dropEmptyParts(const Site& op) {
  ValueIds parts = op.node.operands;
  std::erase_if(parts, [&](ValueId part) { return op.builder.type(part).shape[op.axis()] == 0; });
  if (parts.empty() || parts == op.node.operands) return std::nullopt;
  return ValueIds{op.builder.add("concat", parts, op.attributes)};
}

}  // namespace

void addMovementLowerings(Lowerings& lowerings) {
  lowerings.insert({{"pad", spreadInterior},
                    {"pad", cropBySlicing},
                    {"pad", padByCopying},
                    {"pad", oneAxisAtATime},
                    {"slice", oneAxisAtATime},
                    {"repeat", lowerRepeat},
                    {"concat", dropEmptyParts}});
}

}  // namespace reaxis::tflite
