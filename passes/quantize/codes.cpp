#include "passes/quantize/codes.h"

#include "core/ir/op_hooks.h"
#include "passes/fuse/grouping.h"
#include "passes/target/limits.h"

namespace reaxis {
namespace {

/// The operands of a quantize or dequantize of `x`. The constants are added by `outer`.
ValueIds withParameters(Builder& outer, ValueId x, const Quantization& parameters, DType codes) {
  Ints shape;
  if (parameters.scales.size() > 1) {
    shape.resize(outer.type(x).rank() - parameters.axis, 1);
    shape[0] = std::ssize(parameters.scales);
  }
  return {x, outer.constant(Tensor::of(DType::F32, shape, parameters.scales)),
          outer.constant(Tensor::of(codes, shape, parameters.zeroPoints))};
}

ValueId dequantizeIn(Builder& inner, Builder& outer, const Codes& codes) {
  const DType dtype = outer.type(codes.value).dtype;
  return inner.add("dequantize", withParameters(outer, codes.value, codes.parameters, dtype));
}

}  // namespace

std::optional<Codes> codesOf(const Graph& graph, ValueId real) {
  const Node* dequantize = graph.producer(real, "dequantize");
  if (dequantize == nullptr || graph[dequantize->operands[0]].type.dtype != DType::I8)
    return std::nullopt;
  const std::optional<Quantization> parameters = quantizationOf(graph.op(*dequantize));
  if (!parameters) return std::nullopt;
  return Codes{dequantize->operands[0], *parameters};
}

ValueId addDequantize(Builder& builder, const Codes& codes) {
  return dequantizeIn(builder, builder, codes);
}

Codes addQuantize(Builder& builder, ValueId real, const Quantization& parameters, DType dtype) {
  const Graph& graph = builder.graph();
  const ValueId codes = builder.add("quantize", withParameters(builder, real, parameters, dtype));
  const Op op = withWeights(graph, graph[graph[codes].producer]);
  if (!op.operands[0].data) return {codes, parameters};
  return {builder.constant(evaluateOp(op).at(0), graph[real].name), parameters};
}

ValueIds addIntegerKernel(Builder& builder, const FloatKernel& kernel,
                          const std::vector<std::optional<Codes>>& operands,
                          const Quantization& result) {
  return addFused(builder, kernel.main->origin, [&](Builder& inner) {
    Node main = *kernel.main;
    main.operands.resize(operands.size(), ValueId::None);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (operands[i]) main.operands[i] = dequantizeIn(inner, builder, *operands[i]);
    }
    ValueIds results = addAgainOn(inner, main, main.operands[0]);
    if (kernel.activation != nullptr) results = addAgainOn(inner, *kernel.activation, results[0]);
    for (ValueId& real : results)
      real = inner.add("quantize", withParameters(builder, real, result, DType::I8));
    return results;
  });
}

Codes addRequantize(Builder& builder, const Codes& codes, const Quantization& parameters,
                    DType dtype) {
  if (parameters == codes.parameters && dtype == builder.type(codes.value).dtype) return codes;
  const ValueIds results = addFused(builder, {}, [&](Builder& inner) {
    const ValueId real = dequantizeIn(inner, builder, codes);
    return ValueIds{inner.add("quantize", withParameters(builder, real, parameters, dtype))};
  });
  return {results[0], parameters};
}

}  // namespace reaxis
