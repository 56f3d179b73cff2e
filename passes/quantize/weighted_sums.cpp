#include "passes/quantize/weighted_sums.h"

#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
#include "passes/quantize/headroom.h"
#include "passes/target/limits.h"

namespace reaxis {
namespace {

/// The bias in the steps in which the kernel sums.
Codes addIntegerBias(Builder& builder, const std::vector<float>& bias, const std::string& name,
                     Quantization sums, float dataScale) {
  sums.axis = 0;
  for (float& scale : sums.scales) scale *= dataScale;
  Floats steps;
  for (double value : bias)
    steps.push_back(std::nearbyint(value / sums.scales[steps.size() % sums.scales.size()]));
  return {builder.constant(Tensor::of(DType::I32, {std::ssize(steps)}, steps), name), sums};
}

}  // namespace

std::optional<std::vector<std::optional<Codes>>> weightedOperands(Builder& builder,
                                                                  const Node& node,
                                                                  const IntegerKernel& kernel,
                                                                  const Quantization& result) {
  const Graph& graph = builder.graph();
  const Op op = withWeights(graph, node);
  const std::optional<Codes> data = codesOf(graph, node.operands[kernel.data]);
  std::optional<Codes> weights = codesOf(graph, node.operands[kernel.weights]);
  if (!data || data->parameters.scales.size() > 1 || !weights ||
      graph.constant(weights->value) == nullptr || (op.has(kBias) && !op.operands[kBias].data)) {
    return std::nullopt;
  }
  Quantization& given = weights->parameters;
  if (given.zeroPoints != Ints(given.scales.size()) ||
      (given.scales.size() > 1 && given.axis != kernel.channelAxis)) {
    return std::nullopt;
  }
  // A convolution's kernel always has a bias.
  std::vector<float> bias;
  if (isSpatial(*op.def)) bias.resize(op.shape(kernel.weights)[kernel.channelAxis].value());
  if (op.has(kBias)) bias = op.data(kBias).values<float>();

  const float dataScale = data->parameters.scales[0];
  const std::optional<IntegerWeights> fitted =
      fitSumsTo32Bits({*graph.constant(weights->value), kernel.channelAxis, given.scales}, bias,
                      dataScale, result.scales[0]);
  if (!fitted) return std::nullopt;
  if (fitted->scales != given.scales) {
    weights->value = builder.constant(fitted->codes, graph[weights->value].name);
    given.scales = fitted->scales;
  }
  std::vector<std::optional<Codes>> operands(kBias);
  operands[kernel.data] = data;
  operands[kernel.weights] = weights;
  if (!bias.empty()) {
    const std::string name = op.has(kBias) ? graph[node.operands[kBias]].name : "";
    operands.emplace_back(addIntegerBias(builder, bias, name, given, dataScale));
  }
  return operands;
}

}  // namespace reaxis
