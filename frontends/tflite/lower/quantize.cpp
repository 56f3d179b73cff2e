// Quantization that tensors can carry becomes signed 8-bit; the rest becomes float arithmetic.
#include <cmath>

#include "core/op_hooks.h"
#include "core/ops/operands.h"
#include "frontends/tflite/lower/lowering.h"
#include "frontends/tflite/quantization.h"

namespace reaxis::tflite {
namespace {

/// The same real numbers as i8 codes, for unsigned or narrower ones.
Tensor asSignedBytes(const Tensor& codes) {
  const int64_t shift = codes.dtype() == DType::U8 ? INT8_MIN : 0;
  return Tensor::deferred(DType::I8, codes.shape(), [=](std::span<std::byte> out) {
    std::ranges::transform(codes.values<int64_t>(), out.begin(),
                           [&](int64_t code) { return static_cast<std::byte>(code + shift); });
  });
}

Tensor signedZeroPoint(const Op& op, DType codes) {
  return asSignedBytes(op.has(kZeroPoint) ? op.data(kZeroPoint) : Tensor::zeros(codes, {}));
}

Replacement dequantizeSignedCodes(const Site& op) {
  const DType codes = op.type(kData).dtype;
  if (!isInteger(codes) || bitWidth(codes) > 8 || codes == DType::I8 ||
      (op.has(kZeroPoint) && !op.operands[kZeroPoint].data)) {
    return std::nullopt;
  }
  const Graph& graph = op.builder.graph();
  const Node* source = graph.producer(op.x(), "quantize");
  std::optional<Expression> twin;
  if (op.operands[kData].data) {
    twin = op.x().constant(asSignedBytes(op.data(kData)));
  } else if (source != nullptr && quantizationOf(graph.op(*source))) {
    const Expression zero = op.x().constant(signedZeroPoint(graph.op(*source), codes));
    twin =
        op.x().with(op.builder.add("quantize", {source->operands[0], source->operands[1], zero}));
  }
  if (!twin) return std::nullopt;
  return twin->apply("dequantize", {op.operand(kScale), twin->constant(signedZeroPoint(op, codes))},
                     op.attributes);
}

/// As f32, with one entry for each index of an axis that has blocks.
Expression quantizationParameter(const Site& op, int operand) {
  Expression values = op.operand(operand).cast(DType::F32);
  const Ints blocks = op.ints("block");
  for (int own = 0; own < values.rank(); ++own) {
    const int axis = own + op.rank(kData) - values.rank();
    if (blocks[axis] == 1 || values.shape()[own] == 1) continue;
    values = values.apply("repeat", {}, {{"axis", own}, {"count", blocks[axis]}})
                 .sliced(own, 0, op.shape(kData)[axis]);
  }
  return values;
}

Replacement dequantizeByArithmetic(const Site& op) {
  if (quantizationOf(op)) return std::nullopt;
  Expression x = op.x().cast(DType::F32);
  if (op.has(kZeroPoint)) x = x - quantizationParameter(op, kZeroPoint);
  return (x * quantizationParameter(op, kScale)).cast(op.result().dtype);
}

Expression saturated(Expression codes, DType dtype) {
  const double count = std::ldexp(1.0, bitWidth(dtype));
  const double lowest = isUnsigned(dtype) ? 0 : -count / 2;
  return codes.apply("clip", {codes.number(lowest), codes.number(lowest + count - 1)}).cast(dtype);
}

Replacement lowerQuantize(const Site& op) {
  const DType codes = op.result().dtype;
  if (op.operands[kData].data && op.operands[kScale].data &&
      (!op.has(kZeroPoint) || op.operands[kZeroPoint].data)) {
    return op.x().constant(evaluateOp(op).at(0));
  }
  if (quantizationOf(op) || !isInteger(codes) || bitWidth(codes) > 16) return std::nullopt;
  const Expression steps =
      (op.x().cast(DType::F32) / quantizationParameter(op, kScale)).apply("round");
  return saturated(op.has(kZeroPoint) ? steps + quantizationParameter(op, kZeroPoint) : steps,
                   codes);
}

Replacement lowerDynamicQuantize(const Site& op) {
  const Expression x = op.x();
  const auto extreme = [&](const char* kind) {
    return x.apply("reduce", {}, {{"kind", kind}, {"axes", countUp(0, x.rank())}})
        .apply(kind, {x.number(0)});
  };
  const Expression low = extreme("min");
  const Expression range = extreme("max") - low;
  const Expression scale = where(range > 0, range / x.number(UINT8_MAX), x.number(1));
  const Expression zero = (-low / scale).apply("round");
  return ValueIds{saturated((x / scale).apply("round") + zero, DType::U8), scale,
                  saturated(zero, DType::U8)};
}

}  // namespace

void addQuantizeLowerings(Lowerings& lowerings) {
  lowerings.insert({{"quantize", lowerQuantize},
                    {"dequantize", dequantizeSignedCodes},
                    {"dequantize", dequantizeByArithmetic},
                    {"dynamic_quantize", lowerDynamicQuantize}});
}

}  // namespace reaxis::tflite
