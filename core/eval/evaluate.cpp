#include "reaxis/evaluate.h"

#include <algorithm>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/ir/references.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "core/tensor/noise.h"

namespace reaxis {
namespace {

class Evaluator {
 public:
  Evaluator(const Graph& graph, const ValueObserver& observe)
      : graph_(graph),
        observe_(observe),
        data_(graph.valueCount()),
        lastReader_(graph.valueCount(), NodeId::None) {
    for (NodeId id : graph.body().nodes) {
      const auto noteReads = [&](NodeId reader) {
        for (ValueId operand : graph[reader].operands) {
          if (operand != ValueId::None) lastReader_[indexOf(operand)] = id;
        }
        for (RegionId region : graph[reader].regions) {
          for (ValueId result : graph[region].results) lastReader_[indexOf(result)] = id;
        }
      };
      noteReads(id);
      for (RegionId region : graph[id].regions) graph.forEachNode(noteReads, region);
    }
    for (ValueId result : graph.body().results) lastReader_[indexOf(result)] = NodeId::None;
  }

  std::vector<Tensor> run(RegionId id, const std::vector<Tensor>& arguments) {
    const Region& region = graph_[id];
    // A loop's body binds its own symbols anew in each iteration.
    const SymbolSizes outerSizes = sizes_;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const ValueId argument = region.arguments.at(i);
      withContext([&] { return fmt::format("input `{}`", graph_[argument].name); },
                  [&] { define(argument, arguments[i]); });
    }
    for (NodeId node : region.nodes) {
      withContext([&] { return describe(graph_, graph_[node]); }, [&] { runNode(node); });
    }
    std::vector<Tensor> results;
    for (ValueId result : region.results) results.push_back(data_[indexOf(result)].value());
    sizes_ = outerSizes;
    return results;
  }

 private:
  void runNode(NodeId id) {
    const Node& node = graph_[id];
    Op op = graph_.op(node);
    for (int i = 0; i < op.operandCount(); ++i) {
      if (op.has(i)) op.operands[i] = operandOf(data_[indexOf(node.operands[i])].value());
    }
    op.attributes = withChangedDims(node, [&](Dims dims) { return resolved(std::move(dims)); });
    for (size_t i = 0; i < node.regions.size(); ++i) {
      for (Type& type : op.regions[i].arguments) type.shape = resolved(type.shape);
      for (Type& type : op.regions[i].results) type.shape = resolved(type.shape);
      op.regions[i].run = [this, region = node.regions[i]](const std::vector<Tensor>& arguments) {
        return run(region, arguments);
      };
    }
    const std::vector<Tensor> results = evaluateOp(std::move(op));
    for (size_t i = 0; i < node.results.size(); ++i) define(node.results[i], results.at(i));
    for (ValueId operand : node.operands) {
      if (operand != ValueId::None && lastReader_[indexOf(operand)] == id)
        data_[indexOf(operand)].reset();
    }
  }

  /// Binds the symbols that `id` defines, and holds the data to the rest of its type.
  void define(ValueId id, const Tensor& data) {
    const Type& type = graph_[id].type;
    bool fits = (type.dtype == DType::Unknown || type.dtype == data.dtype()) &&
                (!type.ranked || type.rank() == data.rank());
    for (int axis = 0; fits && axis < type.rank(); ++axis) {
      const int64_t extent = data.shape()[axis];
      if (const std::string* symbol = type.shape[axis].symbolName())
        sizes_.emplace(*symbol, extent);
      fits = extent <= type.shape[axis].upperBound().value_or(extent);
    }
    if (!fits || (type.ranked && resolved(type.shape) != toDims(data.shape()))) {
      fail("expected {}, found {}", type, data.type());
    }
    data_[indexOf(id)] = data;
    if (observe_) observe_(id, data);
  }

  Dims resolved(Dims dims) const {
    for (Dim& dim : dims) {
      if (dim.isStatic()) continue;
      dim = dim.substitute([&](const std::string& symbol) {
        const auto found = sizes_.find(symbol);
        return found == sizes_.end() ? std::nullopt : std::optional<Dim>(found->second);
      });
    }
    return dims;
  }

  const Graph& graph_;
  const ValueObserver& observe_;
  std::vector<std::optional<Tensor>> data_;
  /// The node of the body after which a value's data can go.
  std::vector<NodeId> lastReader_;
  SymbolSizes sizes_;
};

}  // namespace

std::vector<Tensor> evaluate(const Graph& graph, const NamedTensors& inputs,
                             const ValueObserver& observe) {
  checkReferences(graph);
  std::vector<Tensor> arguments;
  Strings names;
  for (const Port& port : graph.inputs) {
    const auto given = inputs.find(port.name);
    check(given != inputs.end() || port.fallback, "no data for input `{}`", port.name);
    arguments.push_back(given != inputs.end() ? given->second : *port.fallback);
    names.push_back(port.name);
  }
  for (const auto& [name, data] : inputs) {
    check(std::ranges::find(names, name) != names.end(),
          "no input is named `{}`; the inputs are: {}", name, fmt::join(names, ", "));
  }
  return Evaluator(graph, observe).run(RegionId::Body, arguments);
}

NamedTensors seededInputs(const Graph& graph, uint64_t seed, const SymbolSizes& sizes,
                          int64_t otherSize) {
  checkReferences(graph);
  NamedTensors inputs;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Port& port = graph.inputs[i];
    if (port.fallback) continue;
    const Type& type = graph[graph.body().arguments[i]].type;
    check(type.ranked && isComputable(type.dtype), "cannot make up data for input `{}` of type {}",
          port.name, type);
    Ints shape;
    for (const Dim& extent : type.shape) {
      const Dim size = extent.substitute([&](const std::string& symbol) -> std::optional<Dim> {
        if (sizes.contains(symbol)) return sizes.at(symbol);
        return std::min(otherSize, extent.upperBound().value_or(otherSize));
      });
      shape.push_back(size.value());
    }
    withContext([&] { return fmt::format("input `{}`", port.name); },
                [&] {
                  checkType({type.dtype, toDims(shape)});
                });
    inputs.emplace(port.name,
                   noise(type.dtype, shape, seedOfInput(seed, i), usualNoiseRange(type.dtype)));
  }
  return inputs;
}

}  // namespace reaxis
