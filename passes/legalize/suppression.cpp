// Each of the two ops that suppress boxes in terms of the other, and soft suppression as a loop.
#include "core/ops/suppression.h"

#include <cmath>

#include "passes/legalize/decomposition.h"
#include "passes/legalize/index_math.h"

namespace reaxis::legalization {
namespace {

Expression scalarParameter(const Original& op, int operand) {
  return op.has(operand) ? op.operand(operand).reshaped({}) : op.x().number(0);
}

/// Boxes by their lower and upper corners, which the last axis holds.
struct Corners {
  Expression low, high;

  int lastAxis() const { return low.rank() - 1; }
  /// 0 for a box that is inside out.
  Expression area() const {
    const Expression sides = greaterOf(high - low, 0);
    const Expression height = sides.sliced(lastAxis(), 0, 1);
    return height * sides.sliced(lastAxis(), 1, 1);
  }
};

Corners cornersOf(Expression boxes, bool centred) {
  const Expression a = boxes.sliced(boxes.rank() - 1, 0, 2);
  const Expression b = boxes.sliced(boxes.rank() - 1, 2, 2);
  if (!centred) return {lesserOf(a, b), greaterOf(a, b)};
  const Expression half = b * 0.5;
  return {a - half, a + half};
}

/// A padded suppression picks a box again unless the box suppresses itself. So each box that can
/// suppress none gives way to one that lies far from all others.
Expression boxesThatSuppressThemselves(const Corners& boxes, Expression overlap) {
  const Expression area = boxes.area();
  const Expression hasArea = area > 0;
  const Expression isUsual = both(hasArea, area < 0x1p126);
  const Expression suppresses = both(isUsual, overlap < 1);
  const auto row = [&](const Floats& values) {
    return area.constant(Tensor::of(DType::F32, {4}, values));
  };
  const Expression apart = countingTo(area, area.shape()[1]).unsqueezed(1) * row({1, 0, 1, 0}) +
                           row({0, 0x1p100, 1, 0x1p101});
  return where(suppresses, concatenated({boxes.low, boxes.high}, 2), apart);
}

/// For each row of `scores`: the places of its candidates, the best first, and how many there are.
struct Ranking {
  Expression order, counts;
};

Ranking rankingOf(const Original& op, Expression scores) {
  const auto best = [&](Expression of, Expression count) {
    const ValueId k = count.cast(DType::I64).reshaped({1});
    const ValueIds found = op.builder.insert({&builtInOp("top_k"), {of, k}, {{"axis", 1}}});
    return of.with(found[1]).cast(DType::I32);
  };
  if (!op.has(kScoreThreshold)) {
    const Expression order = best(scores, scores.with(op.builder.list({scores.shape()[1]})));
    return {order, spreadTo(order.extent(op.shape(kBoxScores)[2]), {scores.shape()[0]})};
  }
  const Expression passes = scalarParameter(op, kScoreThreshold) < scores;
  const Expression counts = reducedAlong(passes.cast(DType::I32), "sum", 1);
  const Expression candidates = where(passes, scores, scores.number(-HUGE_VAL));
  return {best(candidates, greaterOf(reducedAlong(counts, "max", 0), 1)), counts};
}

/// Suppresses in each row of sorted `boxes`, of which the first `counts` take part. Ranks stand in
/// for the scores, since runtimes break ties in different ways.
Ranking suppressSortedRows(const Original& op, Expression boxes, Expression counts,
                           const Dim& limit) {
  const Dim rows = boxes.shape()[0];
  const Type row = {DType::F32, {boxes.shape()[1], 4}};
  const Expression ranks = -countingTo(boxes, row.shape[0]);
  const Expression thresholds = -counts.cast(DType::F32);
  const Expression most = counts.extent(limit);
  const Expression above = nextFloat(scalarParameter(op, kOverlapThreshold), 1);
  const Expression overlap = lesserOf(above, above.number(1));
  const auto suppress = [&](Builder& builder, ValueId sorted, ValueId threshold) {
    return builder.insert(
        {&builtInOp("padded_suppression"), {sorted, ranks, most, overlap, threshold}});
  };
  ValueIds found;
  if (rows == 1) {
    const Expression sorted = boxes.reshaped(row.shape);
    found = suppress(op.builder, sorted, thresholds.reshaped({}));
  } else {
    Builder body(op.builder.graph(), op.builder.graph().addRegion());
    const ValueId sorted = body.input("boxes", row);
    for (ValueId result : suppress(body, sorted, body.input("threshold", {DType::F32})))
      body.output({}, result);
    found = op.builder.insert(
        {&builtInOp("scan"), {boxes, thresholds}, {{"scanned", 2}}, {}, {body.region()}});
  }
  return {boxes.with(found[0]).reshaped({rows, limit}), boxes.with(found[1]).reshaped({rows})};
}

Replacement suppressEachClass(const Original& op) {
  if (op.type(kBoxes).dtype != DType::F32 || op.type(kBoxScores).dtype != DType::F32)
    return std::nullopt;
  if (!op.has(kBoxLimit)) return op.x().constant(Tensor::zeros(DType::I64, {0, 3}));
  const Dims& shape = op.shape(kBoxScores);
  const Dim rows = shape[0] * shape[1];
  // Kernels fail without any box, which is what an earlier threshold may leave.
  const Dim spare = provedAtMost(1, shape[2]) ? 0 : 1;
  const Dim count = shape[2] + spare;
  const Expression given =
      op.x().reshaped({shape[0], shape[2], 4}).padded({0, 0, 0}, {0, spare, 0});
  const Corners corners = cornersOf(given, op.flag("centred"));
  const Expression boxes =
      boxesThatSuppressThemselves(corners, scalarParameter(op, kOverlapThreshold));
  const Ranking ranking = rankingOf(
      op, op.operand(kBoxScores).reshaped({rows, shape[2]}).padded({0, 0}, {0, spare}, -HUGE_VAL));

  const Expression row = countingTo(ranking.order, rows).unsqueezed(1);
  const Expression image = row / row.extent(shape[1]);
  const Expression listed = boxes.reshaped({shape[0] * count, 4});
  const Expression sorted =
      entriesAt(listed, shape[0] == 1 ? ranking.order : ranking.order + image * row.extent(count));
  // Exporters say "all" with the largest i64, and extents are computed in 32 bits.
  const Expression asked = scalarParameter(op, kBoxLimit);
  const Expression wanted = greaterOf(lesserOf(asked, asked.number(INT32_MAX)), 0);
  const Expression allowed = lesserOf(wanted, wanted.extent(sorted.shape()[1])).cast(DType::I32);
  const Dim limit = namedExtent(greaterOf(allowed, 1));
  const Ranking kept = suppressSortedRows(op, sorted, ranking.counts, limit);

  const auto column = [&](Expression values) {
    return spreadTo(values, {rows, limit}).reshaped({rows * limit, 1});
  };
  const Expression places = ranking.order.reshaped({product(ranking.order.shape())});
  const Expression box = entriesAt(places, kept.order + row * row.extent(sorted.shape()[1]));
  const Expression table =
      concatenated({column(image), column(row - image * row.extent(shape[1])), column(box)}, 1);
  const Expression picks = countingTo(row, limit);
  const Expression isKept = picks < lesserOf(kept.counts, allowed).unsqueezed(1);
  return table.cast(DType::I64).apply("compress", {isKept.reshaped({rows * limit})}, {{"axis", 0}});
}

bool isSoft(const Op& op) {
  if (!op.has(kSoftSigma)) return false;
  return !op.operands[kSoftSigma].data || op.data(kSoftSigma).values<double>()[0] > 0;
}

/// A padded suppression picks no more boxes than passed the threshold at first.
Expression mostPicks(const Original& op) {
  const Expression passes = scalarParameter(op, kScoreThreshold) < op.operand(kBoxScores);
  const Expression count = reducedAlong(passes.cast(DType::I32), "sum", 0);
  return lesserOf(count, scalarParameter(op, kBoxLimit));
}

Replacement padSuppressed(const Original& op) {
  if (isSoft(op)) return std::nullopt;
  const Expression scores = op.operand(kBoxScores);
  const Expression overlap = scalarParameter(op, kOverlapThreshold);
  const Expression limit = scalarParameter(op, kBoxLimit);
  const Expression below = lesserOf(greaterOf(nextFloat(overlap, -1), 0), overlap.number(1));
  // Every box overlaps the first by 0 or more.
  const Expression one = lesserOf(limit, limit.number(1));
  const Expression most = where(overlap > 0, limit, one).cast(DType::I64);
  const Expression rows = op.x().unsqueezed(0).apply(
      "non_max_suppression", {scores.unsqueezed(0).unsqueezed(0), most.reshaped({1}),
                              below.reshaped({1}), op.operand(kScoreThreshold).reshaped({1})});
  const Dim found = rows.shape()[0];
  const Expression picks = rows.sliced(1, 2, 1).reshaped({found});

  const Expression hasArea = cornersOf(op.x().apply("gather", {picks}), false).area() > 0;
  const Expression repeats =
      (hasArea.cast(DType::F32).reshaped({found}) < overlap).cast(DType::I32);
  const Expression last = repeats.padded({0}, {1}, 1)
                              .apply("arg_reduce", {}, {{"kind", "max"}, {"axis", 0}})
                              .cast(DType::I32);
  const Expression end = limit.extent(found);
  const Expression anyRepeats = last < end;
  const Expression count = where(anyRepeats, mostPicks(op), end);
  const Expression places = countingTo(limit, namedExtent(limit));
  const Expression isFilled = places < count;
  const Expression sources = where(isFilled, lesserOf(places, last), end);
  const auto spread = [&](Expression list) {
    return list.padded({0}, {1}).apply("gather", {sources});
  };
  ValueIds results = {spread(picks.cast(DType::I32)), count};
  if (op.has(kSoftSigma)) results.push_back(spread(scores.apply("gather", {picks})));
  return results;
}

/// The intersection over the union, of each box with the one at `index`.
Expression overlapsWith(Expression index, const Corners& all, Expression areas) {
  const auto own = [&](Expression values) { return index.with(values).apply("gather", {index}); };
  const Corners shared = {greaterOf(own(all.low), all.low), lesserOf(own(all.high), all.high)};
  const Expression common = shared.area();
  const Expression ratio = common / (own(areas) + areas - common);
  return where(common > 0, ratio, common.number(0));
}

Replacement suppressInALoop(const Original& op) {
  if (!isSoft(op)) return std::nullopt;
  const Expression least = scalarParameter(op, kScoreThreshold);
  const Expression overlap = scalarParameter(op, kOverlapThreshold);
  const Expression sigma = scalarParameter(op, kSoftSigma);
  const Expression isFading = sigma > 0;
  const Expression rate = where(isFading, -0.5 / sigma, sigma.number(0));
  const auto passing = [&](Expression scores) {
    return where(scores.apply("greater", {least}), scores, scores.number(-HUGE_VAL));
  };
  // With a spare box there is always one to pick.
  const Dim count = op.shape(kBoxScores)[0];
  const Corners boxes = cornersOf(op.x().reshaped({count, 4}).padded({0, 0}, {1, 0}), false);
  const Expression areas = boxes.area();
  const Expression initial = passing(op.operand(kBoxScores)).padded({0}, {1}, -HUGE_VAL);
  const Expression most = mostPicks(op).cast(DType::I64);
  const Dim limit = namedExtent(op.operand(kBoxLimit));

  Builder body(op.builder.graph(), op.builder.graph().addRegion());
  const Expression trip(body, body.input("trip", {DType::I64}));
  const Expression goesOn(body, body.input("goes_on", {DType::Bool}));
  const Expression scores(body, body.input("scores", initial.type()));
  const Expression best = scores.apply("arg_reduce", {}, {{"kind", "max"}, {"axis", 0}});
  const Expression score = scores.apply("gather", {best});
  const Expression isInTime = trip < most;
  const Expression isPicked = both(isInTime, score.apply("greater", {least}));
  const Expression shared = overlapsWith(best, boxes, areas).reshaped(initial.shape());
  const Expression lowered = scores * (shared * rate * shared).apply("exp");
  const Expression stays = shared < overlap;
  body.output({}, goesOn);
  body.output({}, passing(where(stays, lowered, scores.number(-HUGE_VAL))));
  body.output({}, isPicked.cast(DType::I32));
  body.output({}, where(isPicked, best, best.number(0)));
  body.output({}, where(isPicked, score, score.number(0)));

  const Expression trips = most.extent(limit);
  const Expression always = most.constant(Tensor::scalar(DType::Bool, 1));
  const ValueIds found =
      op.builder.insert({&builtInOp("loop"), {trips, always, initial}, {}, {}, {body.region()}});
  const auto stacked = [&](int result) { return most.with(found[result]).reshaped({limit}); };
  return ValueIds{stacked(2).cast(DType::I32), reducedAlong(stacked(1), "sum", 0), stacked(3)};
}

}  // namespace

Decompositions suppressionDecompositions() {
  return {
      {"suppress-each-class", {"non_max_suppression"}, {"length"}, suppressEachClass},
      {"suppress-then-pad", {"padded_suppression"}, {"padding"}, padSuppressed},
      {"suppress-in-a-loop", {"padded_suppression"}, {"padding"}, suppressInALoop},
  };
}

}  // namespace reaxis::legalization
