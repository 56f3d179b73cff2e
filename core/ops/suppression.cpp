// Non-maximum suppression, with a result of any length and with one that is padded. Both compute in
// single precision, as runtimes do, so that an overlap at the threshold falls on the same side.
#include "core/ops/suppression.h"

#include <array>
#include <cmath>

#include "core/ops/support.h"

namespace reaxis {
namespace {

struct Rectangle {
  std::array<float, 2> low, high;

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

std::vector<Rectangle> rectanglesOf(const Tensor& boxes, bool centred) {
  const std::vector<float> numbers = boxes.values<float>();
  std::vector<Rectangle> rectangles(numbers.size() / 4);
  for (size_t i = 0; i < rectangles.size(); ++i) {
    for (size_t axis = 0; axis < 2; ++axis) {
      const float a = numbers[4 * i + axis];
      const float b = numbers[4 * i + axis + 2];
      rectangles[i].low[axis] = centred ? a - b / 2 : std::min(a, b);
      rectangles[i].high[axis] = centred ? a + b / 2 : std::max(a, b);
    }
  }
  return rectangles;
}

/// The intersection over the union.
float overlapOf(const Rectangle& a, const Rectangle& b) {
  if (!(a.area() > 0 && b.area() > 0)) return 0;
  float shared = 1;
  for (size_t axis = 0; axis < 2; ++axis)
    shared *=
        std::max(std::min(a.high[axis], b.high[axis]) - std::max(a.low[axis], b.low[axis]), 0.0F);
  return shared / (a.area() + b.area() - shared);
}

float parameterOrZero(const Op& op, int operand) {
  return op.has(operand) ? op.data(operand).values<float>()[0] : 0;
}

/// `rank` is that of the boxes. Their scores end in the axis that counts them.
void checkBoxes(const Op& op, int rank, int scoresRank) {
  checkRank(op, kBoxes, rank);
  checkRank(op, kBoxScores, scoresRank);
  sameExtent(4, op.shape(kBoxes).back(), "the number of coordinates");
  sameExtent(op.shape(kBoxes)[rank - 2], op.shape(kBoxScores).back(), "the number of scores");
  for (int operand = kBoxLimit; operand < op.operandCount(); ++operand) checkSingle(op, operand);
}

Types inferSuppression(const Op& op) {
  checkBoxes(op, 3, 3);
  sameExtent(op.shape(kBoxes)[0], op.shape(kBoxScores)[0], "the batch extent of the scores");
  checkDType(op, kBoxLimit, DType::I64);
  return {{DType::I64, {Dim::unknown(), 3}}};
}

/// The boxes that one class keeps, the best first. Of equal scores, the earlier box is the better.
Ints survivors(const Op& op, const Rectangle* boxes, const float* scores) {
  Ints order = countUp(0, op.data(kBoxScores).shape()[2]);
  const float least = parameterOrZero(op, kScoreThreshold);
  if (op.has(kScoreThreshold))
    std::erase_if(order, [&](int64_t i) { return !(scores[i] > least); });
  std::ranges::stable_sort(order, std::greater(), [&](int64_t i) {
    return std::isnan(scores[i]) ? HUGE_VALF : scores[i];
  });
  const int64_t limit = op.has(kBoxLimit) ? op.data(kBoxLimit).values<int64_t>()[0] : 0;
  const float most = parameterOrZero(op, kOverlapThreshold);
  Ints kept;
  for (int64_t candidate : order) {
    if (std::ssize(kept) >= limit) break;
    const auto hides = [&](int64_t i) { return overlapOf(boxes[i], boxes[candidate]) > most; };
    if (std::ranges::none_of(kept, hides)) kept.push_back(candidate);
  }
  return kept;
}

Tensors evaluateSuppression(const Op& op) {
  const Ints& shape = op.data(kBoxScores).shape();
  const std::vector<Rectangle> boxes = rectanglesOf(op.data(kBoxes), op.flag("centred"));
  const std::vector<float> scores = op.data(kBoxScores).values<float>();
  Ints rows;
  for (int64_t row = 0; !scores.empty() && row < shape[0] * shape[1]; ++row) {
    const int64_t image = row / shape[1];
    for (int64_t box : survivors(op, &boxes[image * shape[2]], &scores[row * shape[2]]))
      rows.insert(rows.end(), {image, row % shape[1], box});
  }
  return {Tensor::of(DType::I64, {std::ssize(rows) / 3, 3}, rows)};
}

Types inferPaddedSuppression(const Op& op) {
  checkBoxes(op, 2, 1);
  checkDType(op, kBoxLimit, DType::I32);
  const Dim limit = op.known(kBoxLimit).value_or(Dims{Dim::unknown()}).at(0);
  Types results = {{DType::I32, {limit}}, {DType::I32}};
  if (op.has(kSoftSigma)) results.push_back({op.type(kBoxScores).dtype, {limit}});
  return results;
}

Tensors evaluatePaddedSuppression(const Op& op) {
  const std::vector<Rectangle> boxes = rectanglesOf(op.data(kBoxes), false);
  std::vector<float> scores = op.data(kBoxScores).values<float>();
  const float most = parameterOrZero(op, kOverlapThreshold);
  const float least = parameterOrZero(op, kScoreThreshold);
  const float sigma = parameterOrZero(op, kSoftSigma);
  const auto hasDroppedOut = [&](int64_t i) { return !(scores[i] > least); };
  Ints left = countUp(0, std::ssize(scores));
  std::erase_if(left, hasDroppedOut);
  Ints picks(resultShape(op)[0]);
  Floats picked(picks.size());
  size_t count = 0;
  for (const size_t end = std::min(picks.size(), left.size()); count < end && !left.empty();
       ++count) {
    picks[count] = std::ranges::max(left, {}, [&](int64_t i) { return scores[i]; });
    picked[count] = scores[picks[count]];
    for (int64_t i : left) {
      const float overlap = overlapOf(boxes[picks[count]], boxes[i]);
      if (sigma > 0) scores[i] *= std::exp(-0.5F / sigma * overlap * overlap);
      if (overlap >= most) scores[i] = least;
    }
    std::erase_if(left, hasDroppedOut);
  }
  Tensors results = {Tensor::of(DType::I32, resultShape(op), picks),
                     Tensor::scalar(DType::I32, static_cast<double>(count))};
  if (op.has(kSoftSigma))
    results.push_back(Tensor::of(op.results[2].dtype, resultShape(op), picked));
  return results;
}

/// Each score may be held against every box.
double suppressionWork(const Op& op) {
  return static_cast<double>(product(op.shape(kBoxScores)).value()) *
         static_cast<double>(op.shape(kBoxScores).back().value());
}

}  // namespace

void addSuppressionOps(OpDefs& ops) {
  ops.push_back({
      .name = "non_max_suppression",
      .summary = "A row (image, class, box) for each of the `limit` best boxes of a class that no "
                 "better one overlaps by more than `overlap`. A box is two corners, or its centre "
                 "and its size.",
      .operands = {{"boxes"},
                   {"scores"},
                   {"limit", Arity::Optional},
                   {"overlap", Arity::Optional},
                   {"score_threshold", Arity::Optional}},
      .attributes = {{"centred", Kind::Bool, false}},
      .infer = inferSuppression,
      .evaluate = evaluateSuppression,
      .traits = withTraits({.selects = true, .work = suppressionWork}),
  });
  ops.push_back({
      .name = "padded_suppression",
      .summary = "Picks the best box and drops all that overlap it by `overlap` or more, so a box "
                 "without area is picked again. It gives `limit` indices, padded with zeros, and "
                 "their count. With `sigma`, overlaps lower the scores, which are a third result.",
      .operands = {{"boxes"},
                   {"scores"},
                   {"limit"},
                   {"overlap"},
                   {"score_threshold"},
                   {"sigma", Arity::Optional}},
      .infer = inferPaddedSuppression,
      .evaluate = evaluatePaddedSuppression,
      .traits = withTraits({.selects = true, .work = suppressionWork}),
  });
}

}  // namespace reaxis
