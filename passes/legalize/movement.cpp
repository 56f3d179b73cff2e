// Pads, slices and repeats as plainer ones.
#include "core/ops/cyclic_shift.h"
#include "core/ops/pad.h"
#include "core/ops/slice.h"
#include "passes/legalize/decomposition.h"
#include "passes/legalize/index_math.h"

namespace reaxis::legalization {
namespace {

Dims withExtent(Dims shape, int axis, const Dim& extent) {
  shape[axis] = extent;
  return shape;
}

/// A pad or slice as one of rank 3 for each axis that it changes.
Replacement oneAxisAtATime(const Original& op) {
  if (op.rank(0) <= 3 || op.has(1)) return std::nullopt;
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
Replacement spreadInterior(const Original& op) {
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
    high[axis] = op.result().shape[axis] - op.dims("low")[axis] - x.shape()[axis];
  }
  return op.again(x, {{"low", op.dims("low")}, {"high", high}}).reshaped(op.result().shape);
}

// A constant pad crops last, since it may crop what it adds; the other modes crop first.
Replacement cropBySlicing(const Original& op) {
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

/// The `width` elements that an edge or wrap pad puts before or after `x`.
Expression borderOf(Expression x, int axis, const Dim& width, bool before, bool wraps) {
  const Dim& extent = x.shape()[axis];
  if (wraps) return x.sliced(axis, before ? extent - width : 0, width);
  return x.sliced(axis, before ? 0 : extent - 1, 1)
      .apply("tile", {}, {{"repeats", withExtent(Dims(x.rank(), 1), axis, width)}});
}

/// As padSources, for extents and widths that are known only at run time.
Expression runTimeSources(const Original& op, const Dim& extent, const Dim& low, const Dim& high) {
  const auto number = [&](const Dim& dim) {
    return op.x().with(op.builder.list({dim})).reshaped({});
  };
  const std::string& mode = op.text("mode");
  const Dim first = max(-low, 0);
  const Dim kept = extent - first + min(high, 0);
  const Dim mirror = mode == "reflect" ? 2 * kept - 2 : 2 * kept - 1;
  const Dim period = mode == "wrap" ? kept : (mode == "reflect" ? max(mirror, 1) : mirror + 1);
  Expression at = number(-low - first)
                      .apply("range", {number(extent + high - first), number(1)})
                      .reshaped({extent + low + high});
  at = mode == "edge" ? at.apply("clip", {number(0), number(kept - 1)})
                      : at.apply("mod", {number(period)});
  if (mode == "reflect" || mode == "symmetric")
    at = where(at < number(kept), at, number(mirror) - at);
  return first == 0 ? at : at + number(first);
}

Replacement padByCopying(const Original& op) {
  const std::string& mode = op.text("mode");
  if (op.has(kPadWidths) || mode == "constant" || op.attributes.has("interior"))
    return std::nullopt;
  Expression x = op.x();
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const Dim low = op.dims("low")[axis];
    const Dim high = op.dims("high")[axis];
    const Dim extent = x.shape()[axis];
    if (low == 0 && high == 0) continue;
    const bool takesSlices =
        mode == "edge" || (mode == "wrap" && provedAtMost(max(low, high), extent));
    if (takesSlices && provedAtMost(0, low) && provedAtMost(0, high)) {
      ValueIds parts = {x};
      if (low != 0) parts.insert(parts.begin(), borderOf(x, axis, low, true, mode == "wrap"));
      if (high != 0) parts.push_back(borderOf(x, axis, high, false, mode == "wrap"));
      x = x.with(op.builder.add("concat", parts, {{"axis", axis}}));
    } else if (const std::optional<Ints> sources = listedPadSources(mode, extent, low, high)) {
      x = x.gathered(axis, *sources);
    } else {
      x = x.apply("gather", {runTimeSources(op, extent, low, high)}, {{"axis", axis}});
    }
  }
  return x.reshaped(op.result().shape);
}

/// A width that the data gives may be negative, so it is the difference of two extents.
Replacement padByNamedWidths(const Original& op) {
  if (!op.has(kPadWidths) || op.text("mode") == "constant") return std::nullopt;
  const Ints axes = op.attributes.has("axes") ? op.ints("axes") : countUp(0, op.rank(0));
  const int64_t count = std::ssize(axes);
  const Expression listed = op.operand(kPadWidths).reshaped({2 * count});
  const Dims known = op.operands[kPadWidths].contents.value_or(Dims(2 * count, Dim::unknown()));
  Node named = op.node;
  named.operands[kPadWidths] = ValueId::None;
  named.attributes.erase("axes");
  for (int side = 0; side < 2; ++side) {
    Dims widths(op.rank(0), 0);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t place = op.rank(kPadWidths) == 2 ? 2 * i + side : side * count + i;
      widths[axes[i]] = known[place];
      if (!known[place].isUnknown()) continue;
      const Expression width = listed.sliced(0, place, 1);
      const Dim added = namedExtent(width);
      widths[axes[i]] = added - namedExtent(-width);
    }
    named.attributes.set(side == 0 ? "low" : "high", widths);
  }
  return op.builder.insert(named);
}

Replacement splitBySlicing(const Original& op) {
  if (op.has(1)) return std::nullopt;
  ValueIds parts;
  Dim first = 0;
  for (const Type& part : op.results) {
    parts.push_back(op.x().sliced(op.axis(), first, part.shape[op.axis()]));
    first = first + part.shape[op.axis()];
  }
  return parts;
}

Replacement flipOneAxisAtATime(const Original& op) {
  if (op.ints("axes").size() == 1) return std::nullopt;
  Expression x = op.x();
  for (int64_t axis : op.ints("axes")) x = op.again(x, {{"axes", Ints{axis}}});
  return x;
}

/// Many kernels refuse a tensor without elements, but what it holds is known.
Replacement replaceEmptyOperands(const Original& op) {
  Node changed = op.node;
  for (int i = 0; i < op.operandCount(); ++i) {
    if (op.has(i) && !op.operands[i].data && op.type(i).isStatic() && contains(op.shape(i), 0))
      changed.operands[i] =
          op.builder.constant(Tensor::zeros(op.type(i).dtype, toInts(op.shape(i))));
  }
  if (changed.operands == op.node.operands) return std::nullopt;
  return op.builder.insert(changed);
}

Replacement lowerRepeat(const Original& op) {
  const Dims repeats = withExtent(Dims(op.rank(0) + 1, 1), op.axis() + 1, op.integer("count"));
  return op.x()
      .unsqueezed(op.axis() + 1)
      .apply("tile", {}, {{"repeats", repeats}})
      .reshaped(op.result().shape);
}

Replacement shiftBySlicing(const Original& op) {
  return ValueIds{shiftedPart(op.builder, op.x(), op.axis(), op.integer("shift"), Dims(op.rank(0)),
                              Dims(op.rank(0), kSliceToEnd))};
}

Replacement dropEmptyParts(const Original& op) {
  ValueIds parts = op.node.operands;
  std::erase_if(parts, [&](ValueId part) { return op.builder.type(part).shape[op.axis()] == 0; });
  if (parts.empty() || parts == op.node.operands) return std::nullopt;
  return ValueIds{op.builder.add("concat", parts, op.attributes)};
}

}  // namespace

Decompositions movementDecompositions() {
  return {
      {"concat-without-empty-parts", {"concat"}, {"empty"}, dropEmptyParts},
      {"empty-operands-as-constants", {}, {"empty"}, replaceEmptyOperands, Stage::Formulas, true},
      {"pad-without-interior", {"pad"}, {"interior"}, spreadInterior},
      {"pad-without-cropping", {"pad"}, {"widths"}, cropBySlicing},
      {"pad-by-named-widths", {"pad"}, {"mode"}, padByNamedWidths},
      {"pad-by-copying", {"pad"}, {"mode"}, padByCopying},
      {"one-axis-at-a-time",
       {"pad", "slice"},
       {"rank", "batch"},
       oneAxisAtATime,
       Stage::AfterLayout},
      {"repeat", {"repeat"}, {"op"}, lowerRepeat},
      {"cyclic_shift", {"cyclic_shift"}, {"op"}, shiftBySlicing, Stage::AfterLayout},
      {"split-by-slicing", {"split"}, {"sizes"}, splitBySlicing, Stage::AfterLayout},
      {"flip-each-axis", {"flip"}, {"axes"}, flipOneAxisAtATime, Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
