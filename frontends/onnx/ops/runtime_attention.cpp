// What ONNX Runtime's fused attention ops compute, as its CPU kernels have it.
#include "core/tensor/minifloat.h"
#include "frontends/onnx/mapping.h"
#include "frontends/onnx/ops/heads.h"
#include "passes/legalize/index_math.h"

namespace reaxis::onnx {
namespace {

Expression inputOfRank(NodeImport& in, int input, int rank) {
  in.assumeRank(input, rank);
  declineUnless(in.rank(input) == rank);
  return {in.builder(), in.input(input)};
}

/// From [batch, position, feature] to [batch, head, position, feature].
Expression headsOf(NodeImport& in, Expression x, int64_t heads) {
  return x.with(splitIntoHeads(in, x, heads)).transposed({0, 2, 1, 3});
}

ValueId withoutHeads(NodeImport& in, ValueId x) {
  return joinHeads(in, in.builder().transpose(x, {0, 2, 1, 3}));
}

Attributes scaleOf(NodeImport& in) {
  const double scale = in.real("scale", 0);
  return scale == 0 ? Attributes{} : Attributes{{"scale", scale}};
}

/// A padding mask has the length of each sequence, or else marks what each may see.
Expression keptKeys(NodeImport& in, int input, const Dim& batch, const Dim& keys) {
  const Dims shape = in.shape(input);
  const Expression mask(in.builder(), in.input(input));
  // A longer list has further ends of the sequences.
  declineUnless(shape.size() == 1 ? shape[0] == batch : shape.size() == 2 || shape.size() == 3);
  if (shape.size() == 1) return countingTo(mask, keys) < mask.reshaped({batch, 1, 1, 1});
  return mask.reshaped({shape[0], 1, shape.size() == 3 ? shape[1] : 1, shape.back()}) > 0;
}

/// The operands that Attention and MultiHeadAttention share, with their heads first.
struct Heads {
  Expression query, key, value;
  ValueId pastKey = ValueId::None, pastValue = ValueId::None;
};

/// Gives the result, the present key and the present value.
ValueIds attend(NodeImport& in, const Heads& heads, int maskInput, int biasInput) {
  const Expression query = heads.query;
  const Dim past = heads.pastKey == ValueId::None ? 0 : in.builder().type(heads.pastKey).shape[2];
  const Expression filter = query.number(in.real("mask_filter_value", -10000));
  std::optional<Expression> offsets;
  if (in.has(maskInput))
    offsets = where(keptKeys(in, maskInput, query.shape()[0], past + heads.key.shape()[2]),
                    query.number(0), filter);
  if (in.has(biasInput))
    offsets = offsets ? *offsets + inputOfRank(in, biasInput, 4) : inputOfRank(in, biasInput, 4);
  // These ops never give zeros for a query that sees no key.
  const ValueId mask =
      offsets ? greaterOf(*offsets, -largestFinite(query.type().dtype) / 2) : ValueId::None;
  const bool causal = in.flag("unidirectional", false);
  declineUnless(!causal || query.shape()[2] == heads.key.shape()[2]);
  Attributes attributes = scaleOf(in);
  attributes.set("causal", causal);
  attributes.set("present", true);
  ValueIds results =
      in.addAll("attention", {query, heads.key, heads.value, mask, heads.pastKey, heads.pastValue},
                attributes);
  results[0] = withoutHeads(in, results[0]);
  return results;
}

ValueIds definePackedAttention(NodeImport& in) {
  enum : uint8_t { kTokens, kWeights, kBiases, kPadding, kPast, kScoreBias, kEnd };
  declineUnless(in.inputCount() <= kEnd && !in.flag("do_rotary", false) &&
                !in.flag("past_present_share_buffer", false));
  const Expression tokens = inputOfRank(in, kTokens, 3);
  const Expression weights = inputOfRank(in, kWeights, 2);
  const std::optional<Ints> given = in.ints("qkv_hidden_sizes");
  const Dims widths = given ? toDims(*given) : Dims(3, floorDiv(weights.shape()[1], 3));
  declineUnless(widths.size() == 3);
  const auto project = [&](const Dim& first, const Dim& width) {
    Expression x = tokens.apply("matmul", {weights.sliced(1, first, width)});
    if (in.has(kBiases)) x = x + inputOfRank(in, kBiases, 1).sliced(0, first, width);
    return headsOf(in, x, in.integer("num_heads"));
  };
  Heads heads = {project(0, widths[0]), project(widths[0], widths[1]),
                 project(widths[0] + widths[1], widths[2])};
  if (in.has(kPast)) {
    const Expression past = inputOfRank(in, kPast, 5);
    const Dims half(past.shape().begin() + 1, past.shape().end());
    heads.pastKey = past.sliced(0, 0, 1).reshaped(half);
    heads.pastValue = past.sliced(0, 1, 1).reshaped(half);
  }
  const ValueIds results = attend(in, heads, kPadding, kScoreBias);
  if (!in.wants(1)) return {results[0]};
  return {results[0],
          concatenated(
              {tokens.with(results[1]).unsqueezed(0), tokens.with(results[2]).unsqueezed(0)}, 0)};
}

ValueIds defineMultiHeadAttention(NodeImport& in) {
  enum : uint8_t { kBiases = 3, kPadding, kScoreBias, kPastKeys, kPastValues, kEnd };
  declineUnless(in.inputCount() <= kEnd && in.has(1) && in.has(2) &&
                in.has(kPastKeys) == in.has(kPastValues));
  Dim first = 0;
  // Keys and values that come with their heads have their bias already.
  const auto next = [&](int input) {
    if (input > 0 && in.rank(input) == 4) return inputOfRank(in, input, 4);
    Expression x = inputOfRank(in, input, 3);
    const Dim width = x.shape()[2];
    if (in.has(kBiases)) x = x + inputOfRank(in, kBiases, 1).sliced(0, first, width);
    first = first + width;
    return headsOf(in, x, in.integer("num_heads"));
  };
  Heads heads = {next(0), next(1), next(2)};
  declineUnless(in.rank(1) == in.rank(2) &&
                (in.rank(1) == 3 || (!in.has(kPastKeys) && in.outputCount() == 1)));
  if (in.has(kPastKeys)) {
    heads.pastKey = inputOfRank(in, kPastKeys, 4);
    heads.pastValue = inputOfRank(in, kPastValues, 4);
  }
  return attend(in, heads, kPadding, kScoreBias);
}

ValueIds defineRuntimeRotation(NodeImport& in) {
  declineUnless(in.real("scale", 1) == 1 && !in.flag("is_packed_batching", false));
  const Expression cosines = inputOfRank(in, 2, 2);
  const bool isJoined = in.rank(0) == 3;
  Expression x = inputOfRank(in, 0, isJoined ? 3 : 4);
  int64_t heads = in.integer("num_heads", 0);
  if (isJoined && heads == 0) {
    declineUnless(allStatic({x.shape()[2], cosines.shape()[1]}) && cosines.shape()[1] != 0);
    heads = x.shape()[2].value() / (2 * cosines.shape()[1].value());
  }
  if (isJoined) x = x.with(splitIntoHeads(in, x, heads));
  Expression positions = x.with(in.input(1));
  // One number is the position of the first token.
  if (in.rank(1) < 2)
    positions = (positions + countingTo(positions, x.shape()[isJoined ? 1 : 2])).unsqueezed(0);
  const ValueId y =
      addRotation(in, {x, cosines, inputOfRank(in, 3, 2), positions}, isJoined ? 2 : 1);
  return {isJoined ? joinHeads(in, y) : y};
}

/// GroupQueryAttention, whose caches hold a past of its own length for each sequence.
class GroupQuery {
 public:
  explicit GroupQuery(NodeImport& in)
      : in_(in),
        tokens_(inputOfRank(in, 0, 3)),
        total_(Expression(in.builder(), in.input(kTotal)).reshaped({})),
        starts_(startsOfNewTokens()) {}

  ValueIds define() {
    declineUnless(in_.inputCount() <= kEnd && in_.has(1) == in_.has(2) &&
                  in_.has(kPastKeys) == in_.has(kPastValues) &&
                  in_.integer("smooth_softmax", 0) != 1 && in_.integer("qk_output", 0) == 0);
    const Dim room = in_.has(kPastKeys) ? inputOfRank(in_, kPastKeys, 4).shape()[2] : 0;
    const Expression places = countingTo(total_, max(namedExtent(total_), room));
    const Expression query = rotated(part(0));
    const Expression keys = cached(rotated(part(1)), kPastKeys, places);
    const Expression values = cached(part(2), kPastValues, places);

    const Expression ahead = (ownPositions().unsqueezed(2) - places).unsqueezed(1);
    Expression mask = ahead > -1;
    const int64_t window = in_.integer("local_window_size", -1);
    if (window >= 0) mask = both(mask, ahead < static_cast<double>(window));
    Attributes attributes = scaleOf(in_);
    attributes.set("softcap", in_.real("softcap", 0));
    return {withoutHeads(in_, in_.add("attention", {query, keys, values, mask}, attributes)), keys,
            values};
  }

 private:
  enum : uint8_t {
    kPastKeys = 3,
    kPastValues,
    kLastPositions,
    kTotal,
    kCosineTable,
    kSineTable,
    kEnd
  };

  const Dim& batch() const { return tokens_.shape()[0]; }
  const Dim& count() const { return tokens_.shape()[1]; }

  /// [batch, 1]. A first prompt starts at 0, even if it is padded at its end.
  Expression startsOfNewTokens() const {
    declineUnless(in_.dtype(kLastPositions) == DType::I32 && in_.type(kLastPositions).ranked);
    const Expression last = tokens_.with(in_.input(kLastPositions)).reshaped({batch(), 1});
    const Expression isFirst = total_.apply("equal", {total_.extent(count())});
    return where(isFirst, last.number(0), last + last.extent(1 - count()));
  }

  Expression ownPositions() const { return starts_ + countingTo(starts_, count()); }

  /// The queries, the keys or the values, which may all lie in the first input.
  Expression part(int which) {
    const int64_t heads = in_.integer("num_heads");
    const int64_t shared = in_.integer("kv_num_heads");
    const int64_t own = which == 0 ? heads : shared;
    if (in_.has(1)) return headsOf(in_, inputOfRank(in_, which, 3), own);
    return headsOf(in_, tokens_, heads + 2 * shared)
        .sliced(1, which == 0 ? 0 : heads + (which - 1) * shared, own);
  }

  Expression rotated(Expression x) {
    const Attributes attributes = {{"interleaved", in_.flag("rotary_interleaved", false)}};
    if (!in_.flag("do_rotary", false)) return x;
    const Expression cosines = inputOfRank(in_, kCosineTable, 2);
    const Expression sines = inputOfRank(in_, kSineTable, 2);
    return x.apply("rotary_embedding", {cosines, sines, ownPositions()}, attributes);
  }

  /// Each sequence's past, then its new entries, then zeros.
  Expression cached(Expression now, int pastInput, Expression places) {
    Expression all =
        in_.has(pastInput) ? concatenated({inputOfRank(in_, pastInput, 4), now}, 2) : now;
    const Dim end = all.shape()[2];
    all = all.padded({0, 0, 0, 0}, {0, 0, 1, 0});
    const Expression ofNew =
        lesserOf(places - starts_ + places.extent(end - count()), places.extent(end));
    const Expression sources = where(places < starts_, places, ofNew).unsqueezed(1);
    const Dims& shape = all.shape();
    const Expression head =
        sources.positions(0, shape[0]) * places.extent(shape[1]) + sources.positions(1, shape[1]);
    return entriesAt(all.reshaped({extentOf(shape, 0, 3), shape[3]}),
                     head * places.extent(shape[2]) + sources)
        .reshaped({batch(), shape[1], places.shape()[0], shape[3]});
  }

  NodeImport& in_;
  Expression tokens_, total_, starts_;
};

}  // namespace

void addRuntimeAttentionDefinitions(Mappings& table) {
  table.definitions.insert({
      {"com.microsoft:Attention", definePackedAttention},
      {"com.microsoft:MultiHeadAttention", defineMultiHeadAttention},
      {"com.microsoft:GroupQueryAttention", [](NodeImport& in) { return GroupQuery(in).define(); }},
      {"com.microsoft:RotaryEmbedding", defineRuntimeRotation},
  });
}

}  // namespace reaxis::onnx
