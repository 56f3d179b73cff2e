#include "passes/restructure/dense_layer.h"

namespace reaxis::restructuring {
namespace {

/// The constant as a list, if it has a number for each index of `axis` of `type` and no more.
std::optional<Tensor> listAlong(const Tensor* data, const Type& type, int axis) {
  if (data == nullptr || data->rank() > type.rank()) return std::nullopt;
  const int own = axis - (type.rank() - data->rank());
  if (own < 0 || data->shape()[own] != data->size() || type.shape[axis] != data->size())
    return std::nullopt;
  return data->reshaped({data->size()});
}

}  // namespace

std::optional<DenseLayer> DenseLayer::of(const Graph& graph, const Node& node) {
  if ((!node.is("matmul") && !node.is("conv")) || graph.constant(node.operands[1]) == nullptr)
    return std::nullopt;
  const Op op = graph.op(node);
  const Type& result = op.results[0];
  const Tensor& stored = op.data(1);
  if (result.dtype != DType::F32 || stored.size() == 0 ||
      (op.has(kBias) && !op.operands[kBias].data)) {
    return std::nullopt;
  }
  if (node.is("conv")) {
    const std::optional<ConvView> conv = ConvView::of(op);
    if (!conv || !conv->isPointwise()) return std::nullopt;
    const Ints& kernel = conv->kernel.shape();
    return DenseLayer{{&node},
                      conv,
                      conv->channelAxis,
                      conv->kernel.reshaped({kernel[0], kernel[1]}),
                      op.has(kBias) ? op.operands[kBias].data : std::nullopt};
  }
  Attributes others = op.attributes;
  others.erase("transpose_b");
  if (others != Attributes() || stored.rank() != 2) return std::nullopt;
  DenseLayer layer = {{&node},
                      std::nullopt,
                      result.rank() - 1,
                      op.flag("transpose_b") ? stored : stored.transposed({1, 0})};
  if (op.has(kBias)) layer.bias = listAlong(&op.data(kBias), result, layer.axis);
  return op.has(kBias) && !layer.bias ? std::nullopt : std::optional(std::move(layer));
}

std::optional<DenseLayer> DenseLayer::making(const Match& match, ValueId value) {
  const Graph& graph = match.graph();
  const auto ownedBy = [&](ValueId result) -> std::optional<DenseLayer> {
    if (!match.isInSameRegion(result)) return std::nullopt;
    std::optional<DenseLayer> layer = of(graph, graph[graph[result].producer]);
    // Shared weights would be stored twice.
    return layer && match.hasOneReader(layer->nodes[0]->operands[1]) ? layer : std::nullopt;
  };
  const Node* add = graph.producer(value, "add");
  if (add == nullptr || add->operands.size() != 2) return ownedBy(value);
  const int constant = graph.constant(add->operands[0]) != nullptr ? 0 : 1;
  const ValueId product = add->operands[1 - constant];
  const Tensor* addend = graph.constant(add->operands[constant]);
  if (addend == nullptr || !match.hasOneReader(product)) return std::nullopt;
  std::optional<DenseLayer> layer = ownedBy(product);
  if (!layer || layer->bias) return std::nullopt;
  layer->bias = listAlong(addend, graph[product].type, layer->axis);
  layer->nodes.push_back(add);
  return layer->bias ? layer : std::nullopt;
}

ValueId DenseLayer::build(Builder& builder) const {
  const ValueId addend = bias ? builder.constant(*bias) : ValueId::None;
  if (!conv) {
    const ValueId matrix = builder.constant(weights.transposed({1, 0}));
    if (nodes.size() == 1) return builder.add("matmul", {operand(), matrix, addend});
    return builder.add("add", {builder.add("matmul", {operand(), matrix}), addend});
  }
  ConvView pointwise = *conv;
  Ints shape = weights.shape();
  shape.resize(conv->kernel.rank(), 1);
  pointwise.kernel = weights.reshaped(shape);
  return pointwise.build(builder, operand(), addend);
}

}  // namespace reaxis::restructuring
