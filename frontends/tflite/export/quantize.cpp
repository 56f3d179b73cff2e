// QUANTIZE and DEQUANTIZE around float operators. optimize/integer.cpp later joins them up.
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/quantization.h"

namespace reaxis::tflite {
namespace {

Quantization checkedQuantization(const Op& op) {
  const std::optional<Quantization> parameters = quantizationOf(op);
  check(parameters.has_value(), "TFLite has no such quantization from {} to {}", op.type(0),
        op.results[0]);
  return *parameters;
}

TensorId quantized(Emitter& out, TensorId x, DType dtype, Quantization parameters, int shift = 0) {
  const TensorId codes = out.emit("QUANTIZE", {x}, {dtype, out.shape(x)});
  parameters.zeroPoints[0] += shift;
  out.info(codes).quantization = std::move(parameters);
  return codes;
}

// The integer kernels are signed, so unsigned codes pass through their signed twins.
TensorIds writeQuantize(Emitter& out, const Op& op, const TensorIds& in) {
  const Quantization parameters = checkedQuantization(op);
  if (op.results[0].dtype == DType::I8) return {quantized(out, in[0], DType::I8, parameters)};
  const TensorId twin = quantized(out, in[0], DType::I8, parameters, INT8_MIN);
  return {quantized(out, twin, DType::U8, parameters)};
}

TensorIds writeDequantize(Emitter& out, const Op& op, const TensorIds& in) {
  const Quantization parameters = checkedQuantization(op);
  const TensorId codes = out.relabel(in[0], parameters);
  if (op.type(0).dtype == DType::I8) return {out.dequantize(codes)};
  return {out.dequantize(quantized(out, codes, DType::I8, parameters, INT8_MIN))};
}

}  // namespace

void addQuantizeMappings(Mappings& mappings) {
  mappings["quantize"] = {writeQuantize, {}, kMaxXnnpackRank};
  mappings["dequantize"] = {writeDequantize, {}, kMaxXnnpackRank};
}

}  // namespace reaxis::tflite
