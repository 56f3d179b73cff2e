#include "passes/legalize/sample_taps.h"

#include <cmath>

#include "passes/legalize/index_math.h"

namespace reaxis::legalization {
namespace {

/// Combines each tap of `outer` with each of `inner`.
Expression crossedTaps(Expression outer, Expression inner, std::string_view combiner) {
  const Expression rows = outer.unsqueezed(1);
  return rows.apply(combiner, {inner})
      .reshaped({outer.shape()[0] * inner.shape()[0], inner.shape()[1]});
}

/// The comparison among integers catches what a NaN becomes.
Expression indicesWithin(Expression indices, const Dim& extent) {
  const Expression last = indices.extent(extent - 1);
  const Expression clipped = lesserOf(greaterOf(indices, 0), last);
  return greaterOf(clipped.cast(DType::I32), 0);
}

/// The samples' taps as rows of a table of pixels, and their weights. Both are [tap, sample].
struct TableTaps {
  Expression table, rows, weights;
  bool takesLargest;

  /// An infinity gives a NaN with the weight 0, which must not become the largest.
  Expression weighted(Expression someRows, Expression theirWeights) const {
    const Expression factors = theirWeights.unsqueezed(1);
    const Expression terms = entriesAt(someRows.with(table), someRows) * factors;
    return takesLargest ? where(terms.apply("is_nan"), terms.number(-HUGE_VAL), terms) : terms;
  }
  Expression combined(Expression a, Expression b) const {
    return takesLargest ? greaterOf(a, b) : a + b;
  }
};

Expression combinedInTurn(const TableTaps& taps) {
  const auto term = [&](int64_t tap) {
    const auto own = [&](Expression all) {
      return all.sliced(0, tap, 1).reshaped({all.shape()[1]});
    };
    const Expression rows = own(taps.rows);
    return taps.weighted(rows, own(taps.weights));
  };
  Expression result = term(0);
  for (int64_t tap = 1; tap < taps.rows.shape()[0].value(); ++tap)
    result = taps.combined(result, term(tap));
  return result;
}

Expression combinedInALoop(Builder& builder, const TableTaps& taps) {
  const Dim count = taps.rows.shape()[1];
  const Expression start = spreadTo(taps.table.number(taps.takesLargest ? -HUGE_VAL : 0),
                                    {count, taps.table.shape()[1]});
  Builder body(builder.graph(), builder.graph().addRegion());
  const Expression sofar(body, body.input("samples", start.type()));
  const Expression rows(body, body.input("rows", {DType::I32, {count}}));
  const Expression weights(body, body.input("weights", {start.type().dtype, {count}}));
  body.output({}, taps.combined(sofar, taps.weighted(rows, weights)));
  return start.with(builder.insert({&builtInOp("scan"),
                                    {start, taps.rows, taps.weights},
                                    {{"scanned", 2}},
                                    {},
                                    {body.region()}})[0]);
}

}  // namespace

Expression cubicWeights(Expression distances, double a) {
  const Expression d = distances;
  const Expression near = (d * (a + 2) + -(a + 3)) * d * d + 1;
  const Expression far = (((d + -5) * d + 8) * d + -4) * a;
  return where(d > 1, far, near);
}

SampleTaps tapsAround(Expression positions, const std::string& mode) {
  const Expression at = positions.unsqueezed(0);
  if (mode == "nearest") return {at.apply("round")};
  // At a whole position the last tap repeats the one before it. An infinity further on would
  // otherwise meet its weight of 0.
  const Expression low = at.apply("floor");
  const Expression high = at.apply("ceil");
  const Expression part = at - low;
  if (mode == "linear") return {concatenated({low, high}, 0), concatenated({1 - part, part}, 0)};
  return {concatenated({low + -1, low, low + 1, high + 1}, 0),
          cubicWeights(concatenated({part + 1, part, 1 - part, 2 - part}, 0), -0.75)};
}

// With the channels last, each tap is one row to copy.
Expression readSamples(Builder& builder, Expression x, const Samples& samples) {
  Dims border(x.rank(), samples.readsZeros ? 1 : 0);
  border[0] = border[1] = 0;
  Ints channelsLast = countUp(0, x.rank());
  std::rotate(channelsLast.begin() + 1, channelsLast.begin() + 2, channelsLast.end());
  const Expression pixels = x.padded(border, border).transposed(channelsLast);
  const Dims& shape = pixels.shape();

  Expression rows = samples.images.unsqueezed(0);
  std::optional<Expression> weights;
  for (size_t axis = 0; axis < samples.taps.size(); ++axis) {
    const SampleTaps& taps = samples.taps[axis];
    const Dim& extent = shape[axis + 1];
    const Expression along = indicesWithin(taps.indices + (samples.readsZeros ? 1 : 0), extent);
    rows =
        axis == 0 && shape[0] == 1 ? along : crossedTaps(rows * rows.extent(extent), along, "add");
    if (taps.weights)
      weights = weights ? crossedTaps(*weights, *taps.weights, "mul") : *taps.weights;
  }
  const Expression table = pixels.reshaped({extentOf(shape, 0, x.rank() - 1), shape.back()});
  if (!weights) return entriesAt(table, rows.reshaped({rows.shape()[1]}));
  // All taps at once would take gigabytes for the thousand regions of a two-stage detector.
  constexpr int64_t kMostUnrolledTaps = 64;
  const TableTaps taps = {table, rows, weights->cast(x.type().dtype), samples.takesLargest};
  return provedAtMost(rows.shape()[0], kMostUnrolledTaps) && rows.shape()[0].isStatic()
             ? combinedInTurn(taps)
             : combinedInALoop(builder, taps);
}

}  // namespace reaxis::legalization
