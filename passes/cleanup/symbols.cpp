#include "passes/cleanup/symbols.h"

#include "core/support/check.h"

namespace reaxis {
namespace {

void checkSizes(const Graph& graph, const ValueIds& values, const SymbolSizes& sizes) {
  std::map<std::string, Dim> symbols;
  Strings names;
  for (ValueId value : values) {
    for (const Dim& extent : graph[value].type.shape) {
      const std::string* name = extent.symbolName();
      if (name != nullptr && symbols.emplace(*name, extent).second) names.push_back(*name);
    }
  }
  if (names.empty()) names = {"none"};
  for (const auto& [name, size] : sizes) {
    check(symbols.contains(name), "no dynamic extent is named '{}'; the names are: {}", name,
          fmt::join(names, ", "));
    const int64_t bound = symbols.at(name).upperBound().value_or(size);
    check(size <= bound, "expected '{}' to be at most {}, found {}", name, bound, size);
  }
}

void declareStaticExtents(const Graph& graph, const ValueIds& values, std::vector<Port>& ports) {
  for (size_t i = 0; i < ports.size(); ++i) {
    std::optional<Type>& declared = ports[i].declared;
    const Type& type = graph[values[i]].type;
    if (!declared || !type.ranked) continue;
    if (!declared->ranked && type.isStatic()) declared = {declared->dtype, type.shape};
    for (int axis = 0; declared->rank() == type.rank() && axis < type.rank(); ++axis) {
      if (type.shape[axis].isStatic()) declared->shape[axis] = type.shape[axis];
    }
  }
}

}  // namespace

void checkFixedSizes(const Graph& graph, const SymbolSizes& sizes) {
  checkSizes(graph, graph.body().arguments, sizes);
}

void checkAssumedSizes(const Graph& graph, const SymbolSizes& sizes) {
  ValueIds values = graph.body().arguments;
  graph.forEachNode([&](NodeId id) {
    values.insert(values.end(), graph[id].results.begin(), graph[id].results.end());
    for (RegionId region : graph[id].regions) {
      values.insert(values.end(), graph[region].arguments.begin(), graph[region].arguments.end());
    }
  });
  checkSizes(graph, values, sizes);
}

void declareStaticExtents(Graph& graph) {
  declareStaticExtents(graph, graph.body().arguments, graph.inputs);
  declareStaticExtents(graph, graph.body().results, graph.outputs);
}

}  // namespace reaxis
