// The operators that draw random numbers.
#include <cmath>

#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

/// Two seeds of 0 ask for other numbers each time that the model is loaded.
Options seedsOf(const Op& op) {
  if (!op.attributes.has("seed")) return {"RandomOptions"};
  const double seed = std::abs(op.real("seed"));
  return {"RandomOptions",
          {{"seed", static_cast<int64_t>(std::isfinite(seed) ? std::fmod(seed, 0x1p24) : 0)},
           {"seed2", 1}}};
}

Mapping standardDistribution(const char* code) {
  return {.write =
              [code](Emitter& out, const Op& op, const TensorIds& /*in*/) {
                const Type& type = op.results[0];
                // The kernel takes no empty list of extents.
                const Dims shape = type.rank() == 0 ? Dims{1} : type.shape;
                const TensorId draws =
                    out.emit(code, {out.ints(shape)}, {type.dtype, shape}, seedsOf(op));
                return TensorIds{out.reshape(draws, type.shape)};
              },
          .limits =
              [](const Op& op, Limits& limits) {
                const auto isStandard = [](const Attributes::Entry& entry) {
                  return entry.first == "shape" || entry.first == "seed";
                };
                limits.require(std::ranges::all_of(op.attributes, isStandard), "range",
                               "TFLite draws only standard numbers in f32");
              }};
}

TensorIds writeMultinomial(Emitter& out, const Op& op, const TensorIds& in) {
  const TensorId samples = out.scalar(DType::I32, static_cast<double>(op.integer("samples")));
  const TensorId picks =
      out.emit("MULTINOMIAL", {in[0], samples}, {DType::I64, op.results[0].shape}, seedsOf(op));
  return {out.cast(picks, op.results[0].dtype)};
}

}  // namespace

void addRandomMappings(Mappings& mappings) {
  mappings["random_normal"] = standardDistribution("RANDOM_STANDARD_NORMAL");
  mappings["random_uniform"] = standardDistribution("RANDOM_UNIFORM");
  mappings["multinomial"] = {codeIs("MULTINOMIAL"), writeMultinomial};
}

}  // namespace reaxis::tflite
