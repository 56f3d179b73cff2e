#include "frontends/driver/ports.h"

#include <algorithm>
#include <utility>

#include "core/eval/fold.h"
#include "core/ir/op_hooks.h"
#include "core/rewrite/walk.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "frontends/onnx/import_again.h"
#include "passes/cleanup/infer_shapes.h"
#include "passes/cleanup/valid_sizes.h"

namespace reaxis {

void bindInputShape(const Graph& graph, const std::string& name, const Ints& shape,
                    SymbolSizes& sizes) {
  const Type& type = graph[graph.body().arguments[portNamed(graph.inputs, name, "input")]].type;
  if (!type.ranked) return;
  const auto require = [&](bool holds) {
    check(holds, "input `{}`: expected a shape that fits {}, found {}", name, type, shape);
  };
  require(type.shape.size() == shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(!provedDifferent(type.shape[axis], shape[axis]));
    const std::string* symbol = type.shape[axis].symbolName();
    if (symbol == nullptr) continue;
    const int64_t size = sizes.emplace(*symbol, shape[axis]).first->second;
    check(size == shape[axis], "input `{}`: symbol '{}' cannot be both {} and {}", name, *symbol,
          size, shape[axis]);
  }
}

bool freezeDefaults(Graph& graph) {
  SymbolSizes sizes;
  for (const Port& port : graph.inputs) {
    if (port.fallback) bindInputShape(graph, port.name, port.fallback->shape(), sizes);
  }
  Region& body = graph.body();
  const std::vector<Port> ports = std::exchange(graph.inputs, {});
  const ValueIds arguments = std::exchange(body.arguments, {});
  std::vector<NodeId> constants;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (const std::optional<Tensor>& data = ports[i].fallback) {
      constants.push_back(graph.addNode({.def = &opNamed("constant"),
                                         .attributes = {{"value", *data}},
                                         .results = {arguments[i]}}));
    } else {
      graph.inputs.push_back(ports[i]);
      body.arguments.push_back(arguments[i]);
    }
  }
  if (constants.empty()) return false;
  body.nodes.insert(body.nodes.begin(), constants.begin(), constants.end());
  inferAllTypes(graph, {sizes.begin(), sizes.end()});
  return true;
}

Pass settleShapes(Graph& graph, SymbolSizes sizes, std::map<std::string, Ints> inputShapes) {
  const auto settle = [again = onnx::importingAgain(graph)](Builder& builder, const Node& node) {
    const bool isSmall = std::ranges::all_of(node.results, [&](ValueId result) {
      const Type& type = builder.type(result);
      return type.isStatic() && spannedElements(type.shape) <= kMaxTrackedElements;
    });
    // Conditions, axes and sizes are small, and some are computed in floats.
    const Replacement folded =
        isSmall ? foldNode(builder, node, kMaxTrackedElements * sizeof(double)) : std::nullopt;
    return folded ? folded : again(builder, node);
  };
  Pass pass = inferShapesWith(std::move(sizes), settle);
  pass.run = [infer = pass.run, shapes = std::move(inputShapes)](Graph& same) {
    for (const auto& [name, shape] : shapes) {
      Type& type = same[same.body().arguments[portNamed(same.inputs, name, "input")]].type;
      if (!type.ranked) type = {type.dtype, toDims(shape)};
    }
    return infer(same) || !shapes.empty();
  };
  return pass;
}

bool settleForcedExtents(Graph& graph) {
  if (!fixForcedExtents(graph)) return false;
  bool hasOpaqueOps = false;
  graph.forEachNode([&](NodeId id) { hasOpaqueOps |= isOpaque(*graph[id].def); });
  if (hasOpaqueOps) settleShapes(graph, {}, {}).run(graph);
  return true;
}

}  // namespace reaxis
