// What ONNX Runtime's fused norms and activations compute.
#include "frontends/onnx/mapping.h"
#include "passes/legalize/index_math.h"

namespace reaxis::onnx {
namespace {

constexpr float kEpsilonOfFusedNorms = 1e-12F;

Expression rankedInput(NodeImport& in, int input) {
  declineUnless(in.type(input).ranked);
  return {in.builder(), in.input(input)};
}

Expression plusOptional(NodeImport& in, Expression x, int input) {
  return in.has(input) ? (x + rankedInput(in, input)).reshaped(x.shape()) : x;
}

ValueId normalizedRows(NodeImport& in, const ValueIds& operands, const char* kind) {
  return in.add(
      "normalize", operands,
      {{"kind", kind}, {"axes", Ints{-1}}, {"epsilon", in.real("epsilon", kEpsilonOfFusedNorms)}});
}

/// The mean and the deviation, outputs 1 and 2, are for training.
ValueIds defineSkipNorm(NodeImport& in) {
  const bool isRms = in.kind() == "SkipSimplifiedLayerNormalization";
  const Expression sum = plusOptional(in, plusOptional(in, rankedInput(in, 0), 1), isRms ? 3 : 4);
  const ValueId y =
      normalizedRows(in, {sum, in.input(2), isRms ? ValueId::None : in.optionalInput(3)},
                     isRms ? "rms" : "standard");
  return {y, ValueId::None, ValueId::None, sum};
}

ValueIds defineSimplifiedNorm(NodeImport& in) {
  declineUnless(in.integer("stash_type", 1) == 1 && in.dtype(0) == in.dtype(1));
  const int axis = normalizedAxis(in.integer("axis", -1), in.rank(0));
  return in.addAll("normalize", {in.input(0), in.input(1)},
                   {{"kind", "rms"},
                    {"axes", countUp(axis, in.rank(0))},
                    {"epsilon", in.real("epsilon", 1e-5F)}});
}

ValueIds defineEmbedNorm(NodeImport& in) {
  enum : uint8_t {
    kWords,
    kSegments,
    kWordTable,
    kPlaceTable,
    kSegmentTable,
    kGain,
    kShift,
    kKept,
    kPlaces
  };
  in.attribute("mask_index_type");  // It says only whether output 1 is of use.
  declineUnless(in.rank(kWords) == 2 && in.has(kSegments) == in.has(kSegmentTable));
  const Expression words = rankedInput(in, kWords);
  const auto lookUp = [&](int table, Expression indices) {
    return rankedInput(in, table).apply("gather", {indices});
  };
  Expression sum = lookUp(kWordTable, words);
  const Dims shape = sum.shape();
  sum = sum + lookUp(kPlaceTable,
                     in.has(kPlaces) ? rankedInput(in, kPlaces) : countingTo(words, shape[1]));
  if (in.has(kSegments)) sum = sum + lookUp(kSegmentTable, rankedInput(in, kSegments));
  sum = sum.reshaped(shape);
  const ValueId y = normalizedRows(in, {sum, in.input(kGain), in.input(kShift)}, "standard");
  if (!in.has(kKept)) return {y, spreadTo(words.number(0), {shape[0]}), sum};
  const Expression kept = rankedInput(in, kKept).reshaped(words.shape());
  return {y, reducedAlong(kept.apply("equal", {kept.number(1)}).cast(DType::I32), "sum", 1), sum};
}

ValueIds defineGelu(NodeImport& in) {
  return in.addAll("gelu", {plusOptional(in, rankedInput(in, 0), 1)},
                   {{"approximate", in.kind() == "FastGelu"}});
}

ValueIds defineQuickGelu(NodeImport& in) {
  return in.addAll("swish", {in.input(0)}, {{"alpha", in.real("alpha", 1.702F)}});
}

}  // namespace

void addRuntimeNormDefinitions(Mappings& table) {
  table.definitions.insert({
      {"com.microsoft:SkipLayerNormalization", defineSkipNorm},
      {"com.microsoft:SkipSimplifiedLayerNormalization", defineSkipNorm},
      {"SimplifiedLayerNormalization", defineSimplifiedNorm},
      {"com.microsoft:EmbedLayerNormalization", defineEmbedNorm},
      {"com.microsoft:Gelu", defineGelu},
      {"com.microsoft:BiasGelu", defineGelu},
      {"com.microsoft:FastGelu", defineGelu},
      {"com.microsoft:QuickGelu", defineQuickGelu},
  });
}

}  // namespace reaxis::onnx
