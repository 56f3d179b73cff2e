// Attention as two products around a softmax, and a rotary embedding as arithmetic on halves.
#include "core/ops/attention.h"

#include "core/tensor/minifloat.h"
#include "passes/legalize/decomposition.h"
#include "passes/legalize/index_math.h"

namespace reaxis::legalization {
namespace {

Expression withPast(const Original& op, int operand, int past) {
  const Expression now = op.operand(operand).transposed(headsFirstOrder(op));
  return op.has(past) ? concatenated({op.operand(past), now}, 2) : now;
}

/// Which keys the lengths and the order of the tokens let each query see, if they hide any.
std::optional<Expression> visibleKeys(const Original& op, Expression scores) {
  const Dims& shape = scores.shape();
  if (!op.has(kKeyLengths) && !op.flag("causal")) return std::nullopt;
  const Expression keys = scores.positions(3, shape[3]);
  const Expression queries = scores.positions(2, shape[2]);
  if (!op.has(kKeyLengths))
    return keys < queries + keys.extent((op.has(kPastKey) ? op.shape(kPastKey)[2] : 0) + 1);
  const Expression lengths = op.operand(kKeyLengths).cast(DType::I32).reshaped({shape[0], 1, 1, 1});
  return keys < (op.flag("causal") ? lengths + (queries + keys.extent(1 - shape[2])) : lengths);
}

/// What is added to the scores, if anything is. `lowest` masks a key out.
std::optional<Expression> maskingOffsets(const Original& op, Expression scores, Expression lowest) {
  std::optional<Expression> offsets;
  if (op.has(kAttentionMask)) {
    Expression mask = op.operand(kAttentionMask);
    while (mask.rank() < 4) mask = mask.unsqueezed(0);
    offsets = mask.type().dtype == DType::Bool ? where(mask, lowest.number(0), lowest)
                                               : greaterOf(mask.cast(lowest.type().dtype), lowest);
  }
  if (const std::optional<Expression> visible = visibleKeys(op, scores))
    offsets = where(*visible, offsets.value_or(lowest.number(0)), lowest);
  return offsets;
}

/// The product for each head of `a`. Neighbouring heads share one of `b`, as further rows.
Expression multipliedPerHead(Expression a, Expression b, bool transposesB) {
  Dims shape = a.shape();
  const Dim groups = b.shape()[1];
  const Expression rows =
      a.reshaped({shape[0], groups, floorDiv(shape[1], groups) * shape[2], shape[3]});
  shape[3] = b.shape()[transposesB ? 2 : 3];
  return rows.apply("matmul", {b}, {{"transpose_b", transposesB}}).reshaped(shape);
}

Replacement lowerAttention(const Original& op) {
  const DType dtype = op.type(kQuery).dtype;
  if (!isFloat(dtype) || (!op.attributes.has("scale") && !op.shape(kQuery)[3].isStatic()))
    return std::nullopt;
  // In 16 bits, a score plus the lowest number could overflow.
  const DType wide = bitWidth(dtype) < 32 ? DType::F32 : dtype;
  const Expression keys = withPast(op, kKey, kPastKey);
  const Expression values = withPast(op, kValue, kPastValue);
  const Expression queries =
      (op.x().cast(wide) * attentionScale(op)).transposed(headsFirstOrder(op));
  const Expression products = multipliedPerHead(queries, keys.cast(wide), true);
  const double cap = op.real("softcap");
  Expression scores = cap > 0 ? (products * (1 / cap)).apply("tanh") * cap : products;
  const Expression lowest = scores.number(-largestFinite(dtype));
  const std::optional<Expression> offsets = maskingOffsets(op, scores, lowest);
  if (offsets) scores = (scores + *offsets).reshaped(products.shape());
  Expression weights = scores.apply("softmax", {}, {{"axes", Ints{3}}});
  Expression mixed = multipliedPerHead(weights, values.cast(wide), false);
  if (op.has(kAttentionMask) || op.has(kKeyLengths)) {
    const Expression seesAKey =
        (lowest < reducedAlong(*offsets, "max", 3)).cast(wide).unsqueezed(3);
    weights = (weights * seesAKey).reshaped(products.shape());
    mixed = (mixed * seesAKey).reshaped(Dims(mixed.shape()));
  }
  ValueIds results = {mixed.transposed(headsFirstOrder(op)).cast(dtype)};
  if (op.flag("present")) results.insert(results.end(), {keys, values});
  if (op.text("scores") != "none")
    results.push_back((op.text("scores") == "weights" ? weights : products).cast(dtype));
  return results;
}

Replacement lowerRotaryEmbedding(const Original& op) {
  const Dims& shape = op.shape(kRotated);
  const Dim pairs = op.shape(kCosines).back();
  const auto angles = [&](int table) {
    const Expression rows = op.has(kRotaryPositions)
                                ? op.operand(table).apply("gather", {op.operand(kRotaryPositions)})
                                : op.operand(table);
    return rows.unsqueezed(op.axis("head_axis"));
  };
  const Expression cosines = angles(kCosines);
  const Expression sines = angles(kSines);
  const bool interleaved = op.flag("interleaved");
  const Expression real = op.x().sliced(3, 0, pairs, interleaved ? 2 : 1);
  const Expression imaginary =
      op.x().sliced(3, interleaved ? 1 : pairs, pairs, interleaved ? 2 : 1);
  std::vector<Expression> parts = {real * cosines - imaginary * sines,
                                   real * sines + imaginary * cosines};
  for (Expression& part : parts) part = part.reshaped(real.shape());
  if (interleaved) {
    parts = {concatenated({parts[0].unsqueezed(4), parts[1].unsqueezed(4)}, 4)
                 .reshaped({shape[0], shape[1], shape[2], 2 * pairs})};
  }
  if (shape[3] != 2 * pairs) parts.push_back(op.x().sliced(3, 2 * pairs, shape[3] - 2 * pairs));
  return concatenated(parts, 3).reshaped(shape);
}

}  // namespace

Decompositions attentionDecompositions() {
  return {
      {"attention", {"attention"}, {"op", "opset"}, lowerAttention, Stage::Formulas},
      {"rotary_embedding",
       {"rotary_embedding"},
       {"op", "opset"},
       lowerRotaryEmbedding,
       Stage::Formulas},
  };
}

}  // namespace reaxis::legalization
