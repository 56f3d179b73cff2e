// QUANTIZE and DEQUANTIZE, whose tensors carry the scales and zero points.
#include "core/ops/quantization.h"
#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

void requireParameters(const Op& op, Limits& limits) {
  limits.require(quantizationOf(op).has_value(), "scale",
                 "TFLite has no such quantization from {} to {}", op.type(0), op.results[0]);
}

void limitQuantize(const Op& op, Limits& limits) {
  requireParameters(op, limits);
  limits.prefer(!op.operands[0].data, "constant");
  // The kernel wraps a number that is more than 2^31 steps from zero.
  limits.prefer(false, "range");
}

void limitDequantize(const Op& op, Limits& limits) {
  requireParameters(op, limits);
  // The integer kernels are signed.
  limits.prefer(op.type(0).dtype == DType::I8, "codes");
}

TensorIds writeQuantize(Emitter& out, const Op& op, const TensorIds& in) {
  const TensorId codes = out.emit("QUANTIZE", {in[0]}, op.results[0]);
  out.info(codes).quantization = quantizationOf(op);
  return {codes};
}

TensorIds writeDequantize(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.dequantize(out.relabel(in[0], quantizationOf(op)))};
}

}  // namespace

void addQuantizeMappings(Mappings& mappings) {
  mappings["quantize"] = {codeIs("QUANTIZE"), writeQuantize, limitQuantize};
  mappings["dequantize"] = {codeIs("DEQUANTIZE"), writeDequantize, limitDequantize};
}

}  // namespace reaxis::tflite
