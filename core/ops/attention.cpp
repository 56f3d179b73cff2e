// Scaled dot-product attention, and the rotation that tells it the positions. Their data is
// [batch, head, position, feature], or has the heads and the positions swapped.
#include "core/ops/attention.h"

#include <cmath>
#include <span>

#include "core/ir/op_hooks.h"
#include "core/ops/support.h"
#include "core/tensor/minifloat.h"

namespace reaxis {
namespace {

Dims headsFirstShape(const Op& op, int operand) {
  checkRank(op, operand, 4);
  check(op.axis("head_axis") == 1 || op.axis("head_axis") == 2,
        "expected the heads on axis 1 or 2, found {}", op.axis("head_axis"));
  return permuted(op.shape(operand), headsFirstOrder(op));
}

/// The heads and the positions may change places, in the first `operands` operands and the result.
AxisRule headsRule(int operands) {
  AxisRule rule = AxisRule::carried(4, operands);
  rule.labels = {{Role::Touched, 1, Place::First},
                 {Role::Touched, 1, Place::Together},
                 {Role::Touched, 1, Place::Together},
                 {Role::Touched, 1, Place::Last}};
  return rule;
}

/// The shape of the keys or of the values, with those of the past before them.
Dims presentShape(const Op& op, int operand, int past) {
  Dims shape = headsFirstShape(op, operand);
  if (!op.has(past)) return shape;
  checkRank(op, past, 4);
  for (int axis : {0, 1, 3})
    shape[axis] = sameExtent(shape[axis], op.shape(past)[axis], "each extent of the past");
  shape[2] = shape[2] + op.shape(past)[2];
  return shape;
}

Types inferAttention(const Op& op) {
  const DType dtype = commonDType(op, kQuery, kAttentionMask);
  const Dims query = headsFirstShape(op, kQuery);
  const Dims keys = presentShape(op, kKey, kPastKey);
  const Dims values = presentShape(op, kValue, kPastValue);
  check(op.has(kPastKey) == op.has(kPastValue), "expected both a past key and a past value");
  for (int axis : {0, 1, 2}) sameExtent(keys[axis], values[axis], "each extent of the values");
  sameExtent(query[0], keys[0], "the batch extent of the keys");
  sameExtent(query[3], keys[3], "the number of features of a key");
  check(keys[1] != 0 && !provedDifferent(floorMod(query[1], keys[1]), 0),
        "expected a number of key heads that divides {}, found {}", query[1], keys[1]);
  checkRank(op, kKeyLengths, 1);
  if (op.has(kKeyLengths)) sameExtent(query[0], op.shape(kKeyLengths)[0], "the number of lengths");
  const Dims scores = {query[0], query[1], query[2], keys[2]};
  checkBroadcastsTo(op, kAttentionMask, scores);

  const Dims result = {query[0], query[1], query[2], values[3]};
  Types results = {{dtype, permuted(result, headsFirstOrder(op))}};
  if (op.flag("present")) results.insert(results.end(), {{dtype, keys}, {dtype, values}});
  if (op.text("scores") != "none") results.push_back({dtype, scores});
  return results;
}

Tensor presentData(const Op& op, int operand, int past) {
  Tensor data = op.data(operand).transposed(headsFirstOrder(op));
  if (!op.has(past)) return data;
  return evaluateOp({&builtInOp("concat"), {{"axis", 2}}, {op.operands[past], operandOf(data)}})[0];
}

/// What is added to the scores of this shape. The lowest number of the type masks a key out.
Floats scoreOffsets(const Op& op, const Ints& shape) {
  const double lowest = -largestFinite(op.type(kQuery).dtype);
  Floats offsets(elementCount(shape));
  if (op.has(kAttentionMask)) {
    offsets = broadcastValues<double>(op.data(kAttentionMask), shape);
    const bool selects = op.type(kAttentionMask).dtype == DType::Bool;
    for (double& offset : offsets)
      offset = selects ? (offset != 0 ? 0 : lowest) : std::max(offset, lowest);
  }
  const Ints lengths =
      op.has(kKeyLengths) ? op.data(kKeyLengths).values<int64_t>() : Ints(shape[0], shape[3]);
  const int64_t past = op.has(kPastKey) ? op.data(kPastKey).shape()[2] : 0;
  const bool causal = op.flag("causal");
  Ints at(shape.size());
  for (double& offset : offsets) {
    const int64_t length = std::max<int64_t>(lengths[at[0]], 0);
    const int64_t first = op.has(kKeyLengths) ? length - shape[2] : past;
    if (at[3] >= length || (causal && at[3] - at[2] > first)) offset = lowest;
    nextIndex(at, shape);
  }
  return offsets;
}

/// Turns one row of scores into weights, which are zeros if every key is masked out.
void weighKeys(const Op& op, std::span<double> row, const double* offsets) {
  const double cap = op.real("softcap");
  const double lowest = -largestFinite(op.type(kQuery).dtype);
  double top = -HUGE_VAL;
  double seesAKey = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    row[i] = (cap > 0 ? std::tanh(row[i] / cap) * cap : row[i]) + offsets[i];
    top = std::max(top, row[i]);
    if (offsets[i] != lowest) seesAKey = 1;
  }
  double sum = 0;
  for (double& score : row) sum += score = std::exp(score - top);
  for (double& score : row) score = score / sum * seesAKey;
}

/// The product for each head of `a`. Neighbouring heads share one of `b`.
Tensor productPerHead(const Tensor& a, const Tensor& b, bool transposesB) {
  Ints shape = a.shape();
  const int64_t groups = b.shape()[1];
  const Tensor rows = a.reshaped({shape[0], groups, shape[1] / groups * shape[2], shape[3]});
  shape[3] = b.shape()[transposesB ? 2 : 3];
  return evaluateOp({&builtInOp("matmul"),
                     {{"transpose_b", transposesB}},
                     {operandOf(rows.cast(DType::F64)), operandOf(b.cast(DType::F64))}})[0]
      .reshaped(shape);
}

Tensors evaluateAttention(const Op& op) {
  const DType dtype = op.type(kQuery).dtype;
  check(isFloat(dtype), "expected floats, found {}", op.type(kQuery));
  const Tensor keys = presentData(op, kKey, kPastKey);
  const Tensor values = presentData(op, kValue, kPastValue);
  const Tensor products =
      productPerHead(op.data(kQuery).transposed(headsFirstOrder(op)), keys, true);
  const Ints& shape = products.shape();
  Floats scores = products.values<double>();
  const double scale = attentionScale(op);
  for (double& score : scores) score *= scale;
  Floats weights = scores;
  const Floats offsets = scoreOffsets(op, shape);
  for (size_t first = 0; first < weights.size(); first += shape[3])
    weighKeys(op, std::span(weights).subspan(first, shape[3]), &offsets[first]);
  const Tensor mixed = productPerHead(Tensor::of(DType::F64, shape, weights), values, false);

  Tensors results = {mixed.transposed(headsFirstOrder(op)).cast(dtype)};
  if (op.flag("present")) results.insert(results.end(), {keys, values});
  if (op.text("scores") != "none")
    results.push_back(Tensor::of(dtype, shape, op.text("scores") == "weights" ? weights : scores));
  return results;
}

double attentionWork(const Op& op) {
  return static_cast<double>(product(op.shape(kQuery)).value()) *
         static_cast<double>(presentShape(op, kKey, kPastKey)[2].value());
}

Types inferRotary(const Op& op) {
  const Dims shape = headsFirstShape(op, kRotated);
  const bool looksUp = op.has(kRotaryPositions);
  checkRank(op, kRotaryPositions, 2);
  checkBroadcastsTo(op, kRotaryPositions, {shape[0], shape[2]});
  for (int table : {kCosines, kSines}) {
    checkRank(op, table, looksUp ? 2 : 3);
    const Dim pairs =
        sameExtent(op.shape(kCosines).back(), op.shape(table).back(), "the number of sines");
    check(!provedAtMost(shape[3] + 1, 2 * pairs), "expected at most {} features to turn, found {}",
          shape[3], 2 * pairs);
    if (!looksUp) checkBroadcastsTo(op, table, {shape[0], shape[2], pairs});
  }
  return {{commonDType(op, kRotated, kRotaryPositions), op.shape(kRotated)}};
}

/// The cosines or the sines, as [batch, position, pair].
Floats anglesFrom(const Op& op, int table, const Ints& shape) {
  const Tensor rows =
      op.has(kRotaryPositions)
          ? evaluateOp(
                {&builtInOp("gather"), {}, {op.operands[table], op.operands[kRotaryPositions]}})[0]
          : op.data(table);
  return broadcastValues<double>(rows, {shape[0], shape[2], rows.shape().back()});
}

Tensors evaluateRotary(const Op& op) {
  const Tensor x = op.data(kRotated).transposed(headsFirstOrder(op));
  const Ints& shape = x.shape();
  const Floats cosines = anglesFrom(op, kCosines, shape);
  const Floats sines = anglesFrom(op, kSines, shape);
  const int64_t pairs = op.data(kCosines).shape().back();
  const bool interleaved = op.flag("interleaved");
  Floats values = x.values<double>();
  for (int64_t row = 0; row < shape[0] * shape[1] * shape[2]; ++row) {
    const int64_t token = row / (shape[1] * shape[2]) * shape[2] + row % shape[2];
    for (int64_t pair = 0; pair < pairs; ++pair) {
      double& real = values[row * shape[3] + (interleaved ? 2 * pair : pair)];
      double& imaginary = (&real)[interleaved ? 1 : pairs];
      const double cosine = cosines[token * pairs + pair];
      const double sine = sines[token * pairs + pair];
      const double turned = real * cosine - imaginary * sine;
      imaginary = real * sine + imaginary * cosine;
      real = turned;
    }
  }
  return {Tensor::of(x.dtype(), shape, values).transposed(headsFirstOrder(op))};
}

}  // namespace

Ints headsFirstOrder(const Op& op) {
  return op.axis("head_axis") == 1 ? Ints{0, 1, 2, 3} : Ints{0, 2, 1, 3};
}

double attentionScale(const Op& op) {
  if (op.attributes.has("scale")) return op.real("scale");
  return 1 / std::sqrt(static_cast<double>(op.shape(kQuery)[3].value()));
}

void addAttentionOps(OpDefs& ops) {
  const AttributeDef headAxis = {"head_axis", Kind::Axis, 1};
  ops.push_back({
      .name = "attention",
      .summary =
          "softmax(softcap(scale * query @ key) + mask) @ value for each head, or zeros where "
          "all keys are masked out. The `present` keys and values, and the `scores`, are "
          "further results, with their heads first like the past.",
      .operands = {{"query"},
                   {"key"},
                   {"value"},
                   {"mask", Arity::Optional},
                   {"past_key", Arity::Optional},
                   {"past_value", Arity::Optional},
                   {"lengths", Arity::Optional}},
      .attributes = {headAxis,
                     {.name = "scale", .kind = Kind::Float, .optional = true},
                     {"softcap", Kind::Float, 0.0},
                     {"causal", Kind::Bool, false},
                     {"present", Kind::Bool, false},
                     AttributeDef::choice("scores", {"none", "products", "weights"})},
      .infer = inferAttention,
      .axes = [](const Op& /*op*/) { return headsRule(3); },
      .evaluate = evaluateAttention,
      .traits = withTraits({.work = attentionWork,
                            .example = "(f32[2, 4, 3, 8], f32[2, 2, 5, 8], f32[2, 2, 5, 6])"}),
  });
  ops.push_back({
      .name = "rotary_embedding",
      .summary =
          "Turns pairs of the leading features of each head by the angles of their token, or "
          "by those in the rows `positions`. A pair lies in the two halves, or side by side.",
      .operands = {{"x"}, {"cosines"}, {"sines"}, {"positions", Arity::Optional}},
      .attributes = {headAxis, {"interleaved", Kind::Bool, false}},
      .infer = inferRotary,
      .axes = [](const Op& /*op*/) { return headsRule(1); },
      .evaluate = evaluateRotary,
      .traits = withTraits({.example = "(f32[2, 4, 3, 8], f32[2, 3, 4], f32[2, 3, 4])"}),
  });
}

}  // namespace reaxis
