// NON_MAX_SUPPRESSION_V4 and V5.
#include "core/ops/suppression.h"

#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

std::string suppressionCode(const Op& op) {
  return op.has(kSoftSigma) ? "NON_MAX_SUPPRESSION_V5" : "NON_MAX_SUPPRESSION_V4";
}

TensorIds writeSuppression(Emitter& out, const Op& op, const TensorIds& in) {
  TensorIds inputs = in;
  for (size_t i = kBoxLimit; i < inputs.size(); ++i) inputs[i] = out.reshape(inputs[i], {});
  if (!op.has(kSoftSigma)) return out.emitMany(suppressionCode(op), inputs, op.results);
  const TensorIds found =
      out.emitMany(suppressionCode(op), inputs, {op.results[0], op.results[2], op.results[1]});
  return {found[0], found[2], found[1]};
}

}  // namespace

void addSuppressionMappings(Mappings& mappings) {
  mappings["padded_suppression"] = {suppressionCode, writeSuppression};
  mappings["non_max_suppression"].limits = [](const Op& /*op*/, Limits& limits) {
    limits.require(false, "length", "TFLite pads the result, and suppresses only boxes of f32");
  };
}

}  // namespace reaxis::tflite
