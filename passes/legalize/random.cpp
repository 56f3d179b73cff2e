// Random numbers from the standard distributions, in f32.
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

Expression standardDraws(const Original& op, std::string_view distribution) {
  Attributes attributes = {{"shape", op.result().shape}};
  if (op.attributes.has("seed")) attributes.set("seed", op.real("seed"));
  return {op.builder, op.builder.insert({&builtInOp(distribution), {}, attributes})[0]};
}

Replacement randomFromStandard(const Original& op) {
  const bool isNormal = op.is("random_normal");
  const double shift = op.real(isNormal ? "mean" : "low");
  const double factor = isNormal ? op.real("scale") : op.real("high") - shift;
  const DType dtype = op.result().dtype;
  if (shift == 0 && factor == 1 && dtype == DType::F32) return std::nullopt;
  return (standardDraws(op, op.def->name) * factor + shift).cast(dtype);
}

Replacement bernoulliFromUniform(const Original& op) {
  return (standardDraws(op, "random_uniform") < op.x().cast(DType::F32)).cast(op.result().dtype);
}

}  // namespace

Decompositions randomDecompositions() {
  return {
      {"random-from-standard", {"random_normal", "random_uniform"}, {"range"}, randomFromStandard},
      {"bernoulli", {"bernoulli"}, {"op"}, bernoulliFromUniform},
  };
}

}  // namespace reaxis::legalization
