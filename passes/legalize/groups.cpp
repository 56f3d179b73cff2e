// Grouped convolutions as plain or depthwise ones.
#include "core/ops/operands.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

constexpr int64_t kMostSeparateGroups = 64;

Replacement convolveEachGroup(const Original& op) {
  const int64_t groups = op.integer("groups");
  if (groups == 1 || groups > kMostSeparateGroups || !op.type(kKernel).isStatic())
    return std::nullopt;
  const Dim& inputs = op.shape(kKernel)[1];
  const Dim outputs = floorDiv(op.shape(kKernel)[0], groups);
  Attributes plain = op.attributes;
  plain.erase("groups");
  ValueIds parts;
  for (int64_t group = 0; group < groups; ++group) {
    ValueIds weights;
    for (int i = kKernel; i < op.operandCount() && op.has(i); ++i)
      weights.push_back(op.operand(i).sliced(0, outputs * group, outputs));
    parts.push_back(op.x().sliced(1, inputs * group, inputs).apply("conv", weights, plain));
  }
  return op.x().with(op.builder.add("concat", parts, {{"axis", 1}})).reshaped(op.result().shape);
}

/// Where a group reads one channel, each of its outputs gets a copy of that channel.
Replacement convolveRepeatedChannels(const Original& op) {
  const int64_t groups = op.integer("groups");
  const Dims& kernel = op.shape(kKernel);
  if (!op.type(kKernel).isStatic() || kernel[1] != 1 || kernel[0].value() <= groups)
    return std::nullopt;
  Ints sources = countUp(0, kernel[0].value());
  for (int64_t& source : sources) source /= kernel[0].value() / groups;
  Attributes depthwise = op.attributes;
  depthwise.set("groups", kernel[0].value());
  return op.again(op.x().gathered(1, sources), depthwise);
}

}  // namespace

Decompositions groupDecompositions() {
  return {
      {"conv-of-each-group", {"conv"}, {"group_size"}, convolveEachGroup},
      {"conv-of-repeated-channels", {"conv"}, {"group_size"}, convolveRepeatedChannels},
  };
}

}  // namespace reaxis::legalization
