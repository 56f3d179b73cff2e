// Attention and RotaryEmbedding. Their form of rank 3 is the IR's with the heads on axis 2, so the
// choice between their two forms is a choice of layout.
#include "core/ops/attention.h"

#include <cmath>

#include "core/support/permutation.h"
#include "frontends/onnx/omitted_ports.h"
#include "frontends/onnx/ops/heads.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

constexpr int kAttentionExists = 23;
constexpr int kAttentionHasLengths = 24;
/// Values of qk_matmul_output_mode. Releases of ONNX disagree on what 1 and 2 mean.
constexpr int64_t kOutputsProducts = 0, kOutputsWeights = 3;
constexpr int kScoresOutput = 3;

/// A mask that is shorter than the keys hides the rest of them.
ValueId maskForAllKeys(NodeImport& in, const Dim& keys) {
  if (!in.has(kAttentionMask)) return ValueId::None;
  declineUnless(in.rank(kAttentionMask) > 0);
  const DType dtype = in.dtype(kAttentionMask);
  const Dim& length = in.shape(kAttentionMask).back();
  declineUnless(dtype == DType::Bool || isFloat(dtype));
  if (!provedAtMost(length + 1, keys)) return in.input(kAttentionMask);
  // Before that, the specification broadcasts a mask for one key, and its reference pads it.
  declineUnless(in.opset() >= kAttentionHasLengths || length != 1);
  Dims high(in.rank(kAttentionMask), 0);
  high.back() = keys - length;
  const ValueId hidden =
      in.builder().constant(Tensor::scalar(dtype, isFloat(dtype) ? -HUGE_VAL : 0));
  return in.add("pad", {in.input(kAttentionMask), ValueId::None, hidden}, {{"high", high}});
}

ValueIds importAttention(NodeImport& in) {
  const int rank = in.rank(kQuery);
  declineUnless((rank == 3 || rank == 4) && in.rank(kKey) == rank && in.rank(kValue) == rank);
  const DType dtype = in.dtype(kQuery);
  const int64_t mode = in.integer("qk_matmul_output_mode", kOutputsProducts);
  declineUnless(
      in.dtype(kValue) == dtype && in.elementType("softmax_precision").value_or(dtype) == dtype &&
      (!in.wants(kScoresOutput) || mode == kOutputsProducts || mode == kOutputsWeights) &&
      in.has(kPastKey) == in.has(kPastValue) && !(in.has(kPastKey) && in.has(kKeyLengths)));
  ValueIds operands = in.inputs();
  operands.resize(kKeyLengths + 1, ValueId::None);
  for (int i : {kQuery, kKey, kValue}) {
    const int64_t heads = in.integer(i == kQuery ? "q_num_heads" : "kv_num_heads", 0);
    if (rank == 3) operands[i] = splitIntoHeads(in, operands[i], heads);
  }
  in.assumeRank(kPastKey, 4);
  in.assumeRank(kPastValue, 4);
  for (int i : {kPastKey, kPastValue}) operands[i] = in.optionalInput(i);
  operands[kAttentionMask] =
      maskForAllKeys(in, in.shape(kKey)[rank - 2] + (in.has(kPastKey) ? in.shape(kPastKey)[2] : 0));
  const bool present = in.wants(1) || in.wants(2);
  Attributes attributes = givenAttributes(in, {{"scale", "scale"}, {"softcap", "softcap"}});
  // Runtimes take a scale of 0 for none.
  declineUnless(in.real("scale", 1) != 0);
  attributes.set("head_axis", rank == 3 ? 2 : 1);
  attributes.set("causal", in.flag("is_causal", false));
  attributes.set("present", present);
  if (in.wants(kScoresOutput))
    attributes.set("scores", mode == kOutputsWeights ? "weights" : "products");
  ValueIds results = in.addAll("attention", operands, attributes);
  if (rank == 3) results[0] = joinHeads(in, results[0]);
  if (!present) results.insert(results.begin() + 1, 2, ValueId::None);
  return results;
}

bool hasHeadsLast(const Op& op) { return op.axis("head_axis") == 2; }

/// The shape in which ONNX has an operand or a result with heads.
Dims shapeInOnnx(const Op& op, const Dims& shape) {
  return hasHeadsLast(op) ? Dims{shape[0], shape[1], shape[2] * shape[3]} : shape;
}

/// ONNX would pad a mask for one key, and ONNX Runtime broadcasts none over the queries.
ValueId maskOfEachScore(NodeExport& out) {
  const Op& op = out.op();
  if (!op.has(kAttentionMask) || out.sourceKind() == "Attention")
    return out.operand(kAttentionMask);
  const int positions = hasHeadsLast(op) ? 1 : 2;
  const Dim keys = op.shape(kKey)[positions] + (op.has(kPastKey) ? op.shape(kPastKey)[2] : 0);
  const Dims wanted = {op.shape(kQuery)[positions], keys};
  const Dims& shape = op.shape(kAttentionMask);
  if (shape.size() >= 2 && std::equal(wanted.begin(), wanted.end(), shape.end() - 2))
    return out.operand(kAttentionMask);
  return out.add("expand", {out.operand(kAttentionMask)}, {{"shape", wanted}});
}

ValueIds exportAttention(NodeExport& out) {
  const Op& op = out.op();
  if (op.has(kKeyLengths)) out.requireOpset(kAttentionHasLengths);
  ValueIds operands = out.operands();
  for (int i : {kQuery, kKey, kValue})
    operands[i] = out.builder().reshape(operands[i], shapeInOnnx(op, op.shape(i)));
  if (op.has(kAttentionMask)) operands[kAttentionMask] = maskOfEachScore(out);
  if (op.has(kKeyLengths)) operands[kKeyLengths] = asInt64(out, kKeyLengths);
  Attributes attributes =
      givenAttributes(op, {{"scale", "scale"}, {"softcap", "softcap"}, {"is_causal", "causal"}});
  if (hasHeadsLast(op)) {
    attributes.set("q_num_heads", op.shape(kQuery)[2].value());
    attributes.set("kv_num_heads", op.shape(kKey)[2].value());
  }
  if (op.text("scores") == "weights") attributes.set("qk_matmul_output_mode", kOutputsWeights);
  std::vector<Type> types = op.results;
  types[0] = {types[0].dtype, shapeInOnnx(op, types[0].shape)};
  const bool skipsPresent = types.size() == 2;
  if (skipsPresent) types.insert(types.begin() + 1, 2, Type::unranked());
  ValueIds results = out.emit("Attention", operands, attributes, types);
  if (skipsPresent) {
    Graph& graph = out.builder().graph();
    noteOmitted(graph[graph[results[0]].producer], {true, false, false, true});
    results = {results.front(), results.back()};
  }
  results[0] = out.builder().reshape(results[0], op.results[0].shape);
  return results;
}

/// The form of rank 3 has the numbers of heads as attributes.
bool hasSpellableHeads(const Op& op) {
  return !hasHeadsLast(op) ||
         (op.shape(0)[2].isStatic() && (!op.is("attention") || op.shape(kKey)[2].isStatic()));
}

Spelling withHeads(Exporter write) {
  return {.write = std::move(write),
          .penalty =
              [](const Op& proposed, const Op& /*current*/, const TargetFacts& /*target*/) {
                return hasSpellableHeads(proposed) ? std::optional(0.0) : std::nullopt;
              },
          .sinceOpset = kAttentionExists,
          .limits =
              [](NodeLimits& limits) {
                const Op& op = limits.op();
                limits.require(hasSpellableHeads(op), "op", "expected a static number of heads");
                const bool fits = op.is("attention") ? !op.has(kPastKey) || !op.has(kKeyLengths)
                                                     : op.shape(kCosines).back().isStatic();
                limits.require(fits, "op", "ONNX's operator does not take these operands");
              }};
}

ValueIds importRotaryEmbedding(NodeImport& in) {
  const int64_t heads = in.integer("num_heads", 0);
  const bool isJoined = in.rank(kRotated) == 3;
  ValueIds operands = in.inputs();
  if (isJoined) operands[kRotated] = splitIntoHeads(in, operands[kRotated], heads);
  const ValueId y = addRotation(in, operands, isJoined ? 2 : 1);
  return {isJoined ? joinHeads(in, y) : y};
}

ValueIds exportRotaryEmbedding(NodeExport& out) {
  const Op& op = out.op();
  const Dims& shape = op.shape(kRotated);
  const Type joined = {op.type(kRotated).dtype, shapeInOnnx(op, shape)};
  ValueIds operands = out.operands();
  operands[kRotated] = out.builder().reshape(operands[kRotated], joined.shape);
  if (op.has(kRotaryPositions)) operands[kRotaryPositions] = asInt64(out, kRotaryPositions);
  Attributes attributes = givenAttributes(op, {{"interleaved", "interleaved"}});
  const int64_t turned = 2 * op.shape(kCosines).back().value();
  if (shape[3] != turned) attributes.set("rotary_embedding_dim", turned);
  if (hasHeadsLast(op) || shape[3] != turned) {
    if (const Dim& heads = shape[op.axis("head_axis")]; heads.isStatic())
      attributes.set("num_heads", heads.value());
  }
  return {
      out.builder().reshape(out.emit("RotaryEmbedding", operands, attributes, {joined})[0], shape)};
}

}  // namespace

ValueId splitIntoHeads(NodeImport& in, ValueId x, int64_t heads) {
  const Dims shape = in.builder().type(x).shape;
  declineUnless(heads > 0 && shape.size() == 3 && !provedDifferent(floorMod(shape[2], heads), 0));
  return in.reshape(x, {shape[0], shape[1], heads, floorDiv(shape[2], heads)});
}

ValueId joinHeads(NodeImport& in, ValueId x) {
  const Dims shape = in.builder().type(x).shape;
  return in.reshape(x, {shape[0], shape[1], shape[2] * shape[3]});
}

ValueId addRotation(NodeImport& in, const ValueIds& operands, int headAxis) {
  declineUnless(operands.size() > kSines && operands[kCosines] != ValueId::None);
  const Type& x = in.builder().type(operands[kRotated]);
  const Type& cosines = in.builder().type(operands[kCosines]);
  declineUnless(x.rank() == 4 && cosines.rank() > 0 && cosines.shape.back().isStatic());
  const int64_t given = in.integer("rotary_embedding_dim", 0);
  declineUnless(!provedDifferent(given == 0 ? x.shape[3] : given, 2 * cosines.shape.back()));
  return in.add("rotary_embedding", operands,
                {{"head_axis", headAxis}, {"interleaved", in.flag("interleaved", false)}});
}

void addAttentionMappings(Mappings& table) {
  table.imports["Attention"] = importAttention;
  table.exports["attention"] = withHeads(exportAttention);
  table.imports["RotaryEmbedding"] = importRotaryEmbedding;
  table.exports["rotary_embedding"] = withHeads(exportRotaryEmbedding);
}

}  // namespace reaxis::onnx
