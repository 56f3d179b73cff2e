// Runtimes fuse dequantize, an op and quantize only if they touch, so reshapes move to the side
// where the codes are.
#include <algorithm>
#include <cmath>

#include "passes/simplify/rules.h"

namespace reaxis {
namespace {

/// The shape that lets a parameter of a value of shape `from` serve it in the shape `to`: it has
/// one entry, or it lies along an axis that both have, with as many elements outside it.
std::optional<Dims> reshapedParameter(const Dims& parameter, const Dims& from, const Dims& to) {
  if (product(parameter) == 1) return parameter.size() <= to.size() ? parameter : Dims{};
  const auto along = std::ranges::find(parameter, product(parameter));
  if (along == parameter.end() || !along->isStatic()) return std::nullopt;
  const Dim outside = product({from.begin(), from.end() - (parameter.end() - along)});
  for (auto axis = to.begin(); axis != to.end(); ++axis) {
    if (*axis != *along || product({to.begin(), axis}) != outside) continue;
    Dims shape(to.end() - axis, 1);
    shape[0] = *along;
    return shape;
  }
  return std::nullopt;
}

/// The shapes of a quantize's or dequantize's parameters for data of the shape `to`, if giving
/// them those takes no node.
std::optional<std::vector<Dims>> parameterShapes(const Graph& graph, const Node& node,
                                                 const Dims& to) {
  if (node.attributes.has("block")) return std::nullopt;
  std::vector<Dims> shapes;
  for (size_t i = 1; i < node.operands.size(); ++i) {
    const Dims& own = graph[node.operands[i]].type.shape;
    const auto shape = reshapedParameter(own, graph[node.operands[0]].type.shape, to);
    if (!shape || (*shape != own && graph.constant(node.operands[i]) == nullptr))
      return std::nullopt;
    shapes.push_back(*shape);
  }
  return shapes;
}

ValueId addOn(Builder& builder, const Node& node, ValueId x, const std::vector<Dims>& shapes) {
  ValueIds operands = {x};
  for (const Dims& shape : shapes)
    operands.push_back(builder.reshape(node.operands[operands.size()], shape));
  return addLike(builder, node, operands, node.attributes);
}

bool sameParameters(const Graph& graph, const Node& a, const Node& b) {
  return graph.op(a).dims("block") == graph.op(b).dims("block") &&
         std::equal(a.operands.begin() + 1, a.operands.end(), b.operands.begin() + 1,
                    b.operands.end(), [&](ValueId x, ValueId y) {
                      return x == y ||
                             (graph.constant(x) != nullptr && graph.constant(y) != nullptr &&
                              *graph.constant(x) == *graph.constant(y));
                    });
}

/// Whether every code comes back from its real value: f32 has bits to spare for 16-bit codes, if
/// the scale keeps the product far from overflow and from the subnormals.
bool keepsEveryCode(const Op& dequantize) {
  const DType code = dequantize.type(0).dtype;
  if (!isInteger(code) || bitWidth(code) > 16 || dequantize.results[0].dtype != DType::F32 ||
      dequantize.type(1).dtype != DType::F32 || !dequantize.operands[1].data) {
    return false;
  }
  return std::ranges::all_of(dequantize.data(1).values<double>(),
                             [](double scale) { return scale > 1e-30 && scale < 1e30; });
}

}  // namespace

Replacement dropRequantize(const Match& match) {
  Builder& builder = match.builder();
  const Graph& graph = match.graph();
  const Node& node = match.node();
  const Node* first = match.producer(0, "dequantize");
  if (first == nullptr || builder.type(first->operands[0]) != builder.type(node.results[0]) ||
      !sameParameters(graph, *first, node) || !keepsEveryCode(graph.op(*first))) {
    return std::nullopt;
  }
  return ValueIds{first->operands[0]};
}

Replacement reshapeBeforeDequantize(const Match& match) {
  Builder& builder = match.builder();
  const Graph& graph = match.graph();
  const Node& node = match.node();
  if (node.operands.size() > 1) return std::nullopt;
  const Node* dequantize = match.producer(0, "dequantize");
  if (dequantize == nullptr) return std::nullopt;
  const Dims& shape = builder.type(node.results[0]).shape;
  const auto shapes = parameterShapes(graph, *dequantize, shape);
  if (!shapes) return std::nullopt;
  const ValueId codes = dequantize->operands[0];
  const ValueId reshaped = graph.constant(codes) != nullptr
                               ? builder.reshape(codes, shape)
                               : addLike(builder, node, {codes}, node.attributes);
  return ValueIds{addOn(builder, *dequantize, reshaped, *shapes)};
}

Replacement reshapeAfterQuantize(const Match& match) {
  Builder& builder = match.builder();
  const Graph& graph = match.graph();
  const Node& node = match.node();
  const Node* reshape = knownReshape(graph, node.operands[0]);
  if (reshape == nullptr || graph[reshape->operands[0]].producer == NodeId::None)
    return std::nullopt;
  const ValueId source = reshape->operands[0];
  const auto shapes = parameterShapes(graph, node, builder.type(source).shape);
  if (!shapes) return std::nullopt;
  return ValueIds{
      addLike(builder, *reshape, {addOn(builder, node, source, *shapes)}, reshape->attributes)};
}

}  // namespace reaxis
