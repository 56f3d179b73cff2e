// Quantization with signed 8-bit codes, or as float arithmetic.
#include "passes/legalize/quantize.h"
#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
#include "core/ops/quantization.h"
#include "core/tensor/minifloat.h"
#include "passes/legalize/decomposition.h"
#include "passes/legalize/value_bounds.h"

namespace reaxis::legalization {
namespace {

/// The same real numbers as i8 codes, for unsigned or narrower ones.
Tensor asSignedBytes(const Tensor& codes) {
  const std::byte flipped = codes.dtype() == DType::U8 ? std::byte{0x80} : std::byte{0};
  return Tensor::deferred(DType::I8, codes.shape(), [=](std::span<std::byte> out) {
    codes.readOnce([&](std::span<const std::byte> bytes) {
      std::ranges::transform(bytes, out.begin(), [&](std::byte code) { return code ^ flipped; });
    });
  });
}

Tensor signedZeroPoint(const Op& op, DType codes) {
  return asSignedBytes(op.has(kZeroPoint) ? op.data(kZeroPoint) : Tensor::zeros(codes, {}));
}

Replacement dequantizeSignedCodes(const Original& op) {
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

/// As `dtype`, with one entry for each index of an axis that has blocks.
Expression quantizationParameter(const Original& op, int operand, DType dtype) {
  Expression values = op.operand(operand).cast(dtype);
  const Ints blocks = op.ints("block");
  for (int own = 0; own < values.rank(); ++own) {
    const int axis = own + op.rank(kData) - values.rank();
    if (blocks[axis] == 1 || values.shape()[own] == 1) continue;
    values = values.apply("repeat", {}, {{"axis", own}, {"count", blocks[axis]}})
                 .sliced(own, 0, op.shape(kData)[axis]);
  }
  return values;
}

DType realTypeOf(const Op& op) {
  return op.type(kScale).dtype == DType::F64 ? DType::F64 : DType::F32;
}

/// Whether f32 would round them.
bool areWide(DType codes) { return isInteger(codes) && bitWidth(codes) > 16; }

Replacement dequantizeByArithmetic(const Original& op) {
  const DType real = realTypeOf(op);
  Expression x = op.x();
  if (op.has(kZeroPoint)) {
    const DType exact = areWide(op.type(kData).dtype) ? DType::I64 : real;
    x = x.cast(exact);
    x = x - quantizationParameter(op, kZeroPoint, exact);
  }
  x = x.cast(real);
  return (x * quantizationParameter(op, kScale, real)).cast(op.result().dtype);
}

Replacement quantizeConstant(const Original& op) {
  const auto isKnown = [](const Operand& operand) { return !operand.present || operand.data; };
  if (!std::ranges::all_of(op.operands, isKnown)) return std::nullopt;
  return op.x().constant(evaluateOp(op).at(0));
}

Replacement quantizeByArithmetic(const Original& op) {
  const DType codes = op.result().dtype;
  if (!isInteger(codes)) return std::nullopt;
  const DType real = realTypeOf(op);
  const DType exact = areWide(codes) ? DType::F64 : real;
  const Expression x = op.x().cast(real);
  const Expression steps = (x / quantizationParameter(op, kScale, real)).apply("round").cast(exact);
  return (op.has(kZeroPoint) ? steps + quantizationParameter(op, kZeroPoint, exact) : steps)
      .saturated(codes);
}

/// The axes along which the parameters vary become one, with those between them.
Replacement mergeParameterAxes(const Original& op) {
  const Ints varying = axesOtherThanOne(parameterShape(op));
  if (varying.size() < 2 || op.attributes.has("block")) return std::nullopt;
  const Dims& shape = op.shape(kData);
  const auto first = shape.begin() + varying.front();
  const auto last = shape.begin() + varying.back() + 1;
  Dims full(shape.size(), 1);
  std::copy(first, last, full.begin() + varying.front());
  ValueIds parameters;
  for (int i = kScale; i <= kZeroPoint && op.has(i); ++i) {
    Expression values = op.operand(i);
    if (product(op.shape(i)) != product(full))
      values = values.apply("expand", {}, {{"shape", full}});
    parameters.push_back(values.reshaped({product(full), 1}));
  }
  return op.x()
      .reshaped({product({shape.begin(), first}), product(full), product({last, shape.end()})})
      .apply(op.def->name, parameters, op.attributes)
      .reshaped(shape);
}

bool isCopyOfInput(const Graph& graph, ValueId value) {
  while (graph[value].producer != NodeId::None) {
    const Node& node = graph[graph[value].producer];
    if (node.def->copiedOperands != 1) return false;
    value = node.operands[0];
  }
  return contains(graph.body().arguments, value);
}

// For a kernel that casts its steps to 32 bits before it saturates them, so that a vast number
// wraps. An input that is quantized as it comes has been calibrated, and is left alone.
Replacement clipBeforeQuantize(const Original& op) {
  const std::optional<Quantization> parameters = quantizationOf(op);
  const Graph& graph = op.builder.graph();
  if (!parameters || isCopyOfInput(graph, op.x())) return std::nullopt;
  const double scale = parameters->scales[0];
  if (magnitudeBound(graph, op.x()) < 0x1p30 * scale) return std::nullopt;
  const double reach = std::min(0x1p8 * scale, largestFinite(DType::F32));
  return op.again(op.x().apply("clip", {op.x().number(-reach), op.x().number(reach)}),
                  op.attributes);
}

Replacement lowerDynamicQuantize(const Original& op) {
  const Expression x = op.x();
  const auto extreme = [&](const char* kind) {
    return x.apply("reduce", {}, {{"kind", kind}, {"axes", countUp(0, x.rank())}})
        .apply(kind, {x.number(0)});
  };
  const Expression low = extreme("min");
  const Expression range = extreme("max") - low;
  const Expression scale = where(range > 0, range / x.number(UINT8_MAX), x.number(1));
  const Expression zero = (-low / scale).apply("round");
  return ValueIds{((x / scale).apply("round") + zero).saturated(DType::U8), scale,
                  zero.saturated(DType::U8)};
}

}  // namespace

Dims parameterShape(const Op& op) {
  Dims shape = broadcastShapes(Dims(op.rank(kData), 1), op.shape(kScale));
  if (op.has(kZeroPoint)) shape = broadcastShapes(shape, op.shape(kZeroPoint));
  // Either of two symbols may be 1, but both broadcast to the data.
  for (int axis = 0; axis < op.rank(kData); ++axis) {
    if (shape[axis].isUnknown())
      shape[axis] = ceilDiv(op.shape(kData)[axis], op.dims("block")[axis]);
  }
  return shape;
}

Ints axesOtherThanOne(const Dims& perAxis) {
  Ints axes = countUp(0, std::ssize(perAxis));
  std::erase_if(axes, [&](int64_t axis) { return perAxis[axis] == 1; });
  return axes;
}

Decompositions quantizeDecompositions() {
  return {
      {"quantize-constant", {"quantize"}, {"constant"}, quantizeConstant},
      {"quantize-by-arithmetic", {"quantize"}, {"scale"}, quantizeByArithmetic},
      // Once a norm is in steps, its bound can no longer be seen.
      {.name = "quantize-after-clip",
       .ops = {"quantize"},
       .lifts = {"range"},
       .apply = clipBeforeQuantize,
       .lastStage = Stage::BeforeLayout},
      {"dequantize-signed-codes", {"dequantize"}, {"codes"}, dequantizeSignedCodes},
      {"dequantize-by-arithmetic", {"dequantize"}, {"scale"}, dequantizeByArithmetic},
      {"quantize-along-one-axis", {"quantize", "dequantize"}, {"axes"}, mergeParameterAxes},
      {"dynamic_quantize", {"dynamic_quantize"}, {"op"}, lowerDynamicQuantize},
  };
}

}  // namespace reaxis::legalization
