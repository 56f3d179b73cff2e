// Padding and cropping. Interior widths spread the elements first, then negative widths crop, and
// then positive ones extend what is left.
#include "core/ops/pad.h"

#include <cmath>

#include "core/ops/support.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

struct Widths {
  Dims low, high;
};

bool isConstantMode(const Op& op) { return op.text("mode") == "constant"; }

Ints listedAxes(const Op& op) {
  return op.attributes.has("axes") ? op.ints("axes") : countUp(0, op.rank(0));
}

void checkWidthOperand(const Op& op, int64_t axisCount) {
  const Type& type = op.type(kPadWidths);
  check(isInteger(type.dtype) || type.dtype == DType::Unknown, "expected integer widths, found {}",
        type);
  check(type.rank() == 1 || type.rank() == 2, "expected a list or a matrix of widths, found {}",
        type);
  if (type.rank() == 1) {
    check(!provedDifferent(type.shape[0], 2 * axisCount),
          "expected {} widths, two for each of {} axes, found {}", 2 * axisCount, axisCount,
          type.shape[0]);
    return;
  }
  check(!provedDifferent(type.shape[1], 2), "expected a matrix of widths with 2 columns, found {}",
        type.shape[1]);
  check(!provedDifferent(type.shape[0], axisCount),
        "expected a row of widths for each of {} axes, found {}", axisCount, type.shape[0]);
}

/// For every axis, with Dim::unknown() for those that only run time knows.
Widths widthsOf(const Op& op) {
  if (!op.has(kPadWidths)) return {op.dims("low"), op.dims("high")};
  const Ints axes = listedAxes(op);
  checkWidthOperand(op, std::ssize(axes));
  const Dims listed = op.known(kPadWidths)
                          .value_or(op.operands[kPadWidths].contents.value_or(
                              Dims(2 * axes.size(), Dim::unknown())));
  const bool isMatrix = op.rank(kPadWidths) == 2;
  Widths widths{Dims(op.rank(0)), Dims(op.rank(0))};
  for (size_t i = 0; i < axes.size(); ++i) {
    widths.low[axes[i]] = listed[isMatrix ? 2 * i : i];
    widths.high[axes[i]] = listed[isMatrix ? 2 * i + 1 : axes.size() + i];
  }
  return widths;
}

void canonicalizeValue(Op& op) {
  if (!op.has(kPadValue)) return;
  check(op.rank(kPadValue) == 0, "expected a scalar pad value, found {}", op.type(kPadValue));
  const DType dtype = op.type(0).dtype;
  if (!isConstantMode(op) ||
      (isComputable(dtype) && knownPadValue(op) == Tensor::zeros(dtype, {}))) {
    op.dropOperand(kPadValue);
  }
}

void canonicalizePad(Op& op) {
  canonicalizeValue(op);
  if (!op.has(kPadWidths)) {
    check(!op.attributes.has("axes"), "expected operand 'widths' beside attribute 'axes'");
    return;
  }
  check(!op.attributes.has("low") && !op.attributes.has("high"),
        "expected the widths as either an operand or attributes");
  if (!op.known(kPadWidths)) return;
  const Widths widths = widthsOf(op);
  op.attributes.set("low", widths.low);
  op.attributes.set("high", widths.high);
  op.attributes.erase("axes");
  op.dropOperand(kPadWidths);
}

void checkSomethingToCopy(const Op& op, int axis, const Dim& low, const Dim& high) {
  const Dim kept = op.shape(0)[axis] + min(low, 0) + min(high, 0);
  check(!provedAtMost(kept, 0) || !provedAtMost(1, max(low, high)),
        "expected an element to copy along axis {} in mode '{}', found none", axis,
        op.text("mode"));
}

/// A vast width does not show in the result if the other end crops it off.
void checkWidths(const Dims& widths) {
  for (const Dim& width : widths) {
    check(!width.isStatic() || std::abs(static_cast<double>(width.value())) <= kMaxElements,
          "the extents overflow: expected widths of at most 2^48, found {}", width);
  }
}

Types inferPad(const Op& op) {
  const auto [low, high] = widthsOf(op);
  const Ints interior = op.ints("interior");
  for (size_t count : {low.size(), high.size(), interior.size()}) {
    check(count == op.shape(0).size(), "expected a width for each of {} axes, found {}", op.rank(0),
          count);
  }
  check(isConstantMode(op) || !op.attributes.has("interior"),
        "expected mode 'constant' with interior widths, found '{}'", op.text("mode"));
  Type result = op.type(0);
  for (int axis = 0; axis < result.rank(); ++axis) {
    check(interior[axis] >= 0, "expected interior widths of 0 or more, found {}", interior);
    checkWidths({low[axis], high[axis]});
    if (!isConstantMode(op)) checkSomethingToCopy(op, axis, low[axis], high[axis]);
    Dim& extent = result.shape[axis];
    extent = extent + max(extent - 1, 0) * interior[axis] + low[axis] + high[axis];
  }
  return {result};
}

AxisRule padRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0));
  const auto [low, high] = widthsOf(op);
  const Ints interior = op.ints("interior");
  for (int axis = 0; axis < op.rank(0); ++axis) {
    if (low[axis] == 0 && high[axis] == 0 && interior[axis] == 0) continue;
    const bool inRuns = isConstantMode(op) && interior[axis] == 0;
    rule.labels[axis] = {Role::Touched,
                         inRuns ? commonGrain({op.shape(0)[axis], low[axis], high[axis]}) : 1};
  }
  if (!op.has(kPadWidths)) return rule;
  for (int64_t axis : listedAxes(op)) rule.labels[axis] = {Role::Touched};
  if (!op.attributes.has("axes")) rule.operands.push_back(PortAxes::axisList());
  return rule;
}

/// Where index `at`, which may lie outside, lands among `count` elements.
int64_t foldedIndex(std::string_view mode, int64_t at, int64_t count) {
  if (mode == "edge" || count == 1) return std::clamp<int64_t>(at, 0, count - 1);
  if (mode == "wrap") return floorMod(at, count).value();
  const int64_t mirror = mode == "reflect" ? 2 * count - 2 : 2 * count - 1;
  const int64_t phase = floorMod(at, mode == "reflect" ? mirror : mirror + 1).value();
  return phase < count ? phase : mirror - phase;
}

Ints spreadSources(int64_t extent, int64_t low, int64_t interior, int64_t resultExtent) {
  Ints sources(resultExtent, -1);
  for (int64_t from = 0; from < extent; ++from) {
    const int64_t to = low + from + from * interior;
    if (to >= 0 && to < resultExtent) sources[to] = from;
  }
  return sources;
}

Tensor padAlong(const Tensor& x, int axis, const Ints& sources, const Tensor& value) {
  const AxisSplit split = splitAt(x.shape(), axis);
  const Tensor filler = broadcastTo(value, {split.inner});
  const int64_t run = filler.byteSize();
  Ints shape = x.shape();
  shape[axis] = std::ssize(sources);
  return Tensor::build(x.dtype(), shape, [&](std::span<std::byte> out) {
    const std::byte* data = x.bytes().data();
    const std::byte* fill = filler.bytes().data();
    auto next = out.begin();
    for (int64_t row = 0; next != out.end(); ++row) {
      for (int64_t source : sources)
        next =
            std::copy_n(source < 0 ? fill : data + (row * split.extent + source) * run, run, next);
    }
  });
}

Tensors evaluatePad(const Op& op) {
  const Ints shape = resultShape(op);
  const Ints low = op.ints("low");
  const Ints high = op.ints("high");
  const Ints interior = op.ints("interior");
  const Tensor value = knownPadValue(op).value();
  Tensor x = op.data(0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (low[axis] == 0 && high[axis] == 0 && interior[axis] == 0) continue;
    const int64_t extent = x.shape()[axis];
    x = padAlong(x, axis,
                 interior[axis] == 0
                     ? padSources(op.text("mode"), extent, low[axis], high[axis])
                     : spreadSources(extent, low[axis], interior[axis], shape[axis]),
                 value);
  }
  return {x};
}

bool padsNothing(const Op& op) {
  return op.rank(0) == 0 || (!op.has(kPadWidths) && !op.attributes.has("low") &&
                             !op.attributes.has("high") && !op.attributes.has("interior"));
}

}  // namespace

Tensor padValueAs(const Tensor& value, DType dtype) {
  if (value.dtype() == dtype) return value;
  Tensor converted = value.cast(dtype);
  const double before = value.values<double>()[0];
  const double after = converted.values<double>()[0];
  // The narrowest formats saturate where the others overflow.
  const bool rounds = isFloat(dtype) && std::isfinite(after) &&
                      std::abs(before) <= Tensor::scalar(dtype, 1e300).values<double>()[0];
  const bool fits = before == after || rounds || (std::isnan(before) && std::isnan(after));
  check(fits, "expected a pad value that fits {}, found {} of type {}", dtype, before,
        value.dtype());
  return converted;
}

std::optional<Tensor> knownPadValue(const Op& op) {
  const DType dtype = op.type(0).dtype;
  if (dtype == DType::Unknown || dtype == DType::String) return std::nullopt;
  if (!op.has(kPadValue)) return Tensor::zeros(dtype, {});
  if (!op.operands[kPadValue].data) return std::nullopt;
  return padValueAs(op.data(kPadValue), dtype);
}

Ints padSources(std::string_view mode, int64_t extent, int64_t low, int64_t high) {
  if (mode == "constant") return spreadSources(extent, low, 0, extent + low + high);
  const int64_t first = std::max<int64_t>(-low, 0);
  const int64_t kept = extent - first + std::min<int64_t>(high, 0);
  Ints sources = countUp(-low, extent + high);
  for (int64_t& source : sources) source = first + foldedIndex(mode, source - first, kept);
  return sources;
}

std::optional<Ints> listedPadSources(std::string_view mode, const Dim& extent, const Dim& low,
                                     const Dim& high) {
  if (!allStatic({extent, low, high}) || (extent + low + high).value() > kMaxListedExtent)
    return std::nullopt;
  return padSources(mode, extent.value(), low.value(), high.value());
}

void addPadOps(OpDefs& ops) {
  ops.push_back({
      .name = "pad",
      .summary = "Pads or crops each axis. Run-time widths are a list (all low ones, then all high "
                 "ones) or a matrix with a row per axis, for `axes` or else for all.",
      .operands = {{"x"}, {"widths", Arity::Optional}, {"value", Arity::Optional}},
      .attributes = {{"low", Kind::PerAxisIndex, 0},
                     {"high", Kind::PerAxisIndex, 0},
                     {"interior", Kind::PerAxis, 0},
                     AttributeDef::choice("mode",
                                          {"constant", "reflect", "symmetric", "edge", "wrap"}),
                     {.name = "axes", .kind = Kind::AxisList, .optional = true}},
      .canonicalize = canonicalizePad,
      .infer = inferPad,
      .axes = padRule,
      .evaluate = evaluatePad,
      .isIdentity = padsNothing,
      .traits = withTraits({.enlargingOperand = kPadWidths,
                            .narrow = narrowPad,
                            .example = "(f32[2, 3, 4]) {low = [0, 1, 0]}"}),
  });
}

}  // namespace reaxis
