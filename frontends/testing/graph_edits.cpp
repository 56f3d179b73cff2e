#include "frontends/testing/graph_edits.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/rewrite/walk.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/tensor/strided.h"
#include "frontends/syntax/tensor_data.h"
#include "passes/cleanup/symbols.h"

namespace reaxis {
namespace {

using GraphEdits = std::vector<GraphEdit>;
using ValueSet = std::set<ValueId>;

/// The sizes to try for an extent.
constexpr std::array<int64_t, 9> kSmallSizes = {1, 2, 3, 4, 8, 16, 32, 64, 128};

std::vector<RegionId> regionsOf(const Graph& graph) {
  std::vector<RegionId> regions = {RegionId::Body};
  graph.forEachNode([&](NodeId id) {
    regions.insert(regions.end(), graph[id].regions.begin(), graph[id].regions.end());
  });
  return regions;
}

struct PlacedNode {
  RegionId region;
  NodeId id;
};

/// All but the constants, those of each region from the last to the first.
std::vector<PlacedNode> opsOf(const Graph& graph) {
  std::vector<PlacedNode> ops;
  for (RegionId region : regionsOf(graph)) {
    for (auto id = graph[region].nodes.rbegin(); id != graph[region].nodes.rend(); ++id) {
      if (!isConstant(graph[*id])) ops.push_back({region, *id});
    }
  }
  return ops;
}

ValueIds constantsOf(const Graph& graph) {
  ValueIds constants;
  graph.forEachNode([&](NodeId id) {
    if (isConstant(graph[id])) constants.push_back(graph[id].results[0]);
  });
  return constants;
}

/// What nodes read and regions yield.
ValueSet readValues(const Graph& graph) {
  ValueSet read;
  graph.forEachNode([&](NodeId id) {
    read.insert(graph[id].operands.begin(), graph[id].operands.end());
    for (RegionId inner : graph[id].regions)
      read.insert(graph[inner].results.begin(), graph[inner].results.end());
  });
  read.erase(ValueId::None);
  return read;
}

ValueSet definedValues(const Graph& graph) {
  ValueSet defined;
  for (RegionId region : regionsOf(graph)) {
    defined.insert(graph[region].arguments.begin(), graph[region].arguments.end());
    for (NodeId id : graph[region].nodes)
      defined.insert(graph[id].results.begin(), graph[id].results.end());
  }
  return defined;
}

void removePort(ValueIds& values, std::vector<Port>& ports, size_t position) {
  values.erase(values.begin() + static_cast<ptrdiff_t>(position));
  ports.erase(ports.begin() + static_cast<ptrdiff_t>(position));
}

void setConstant(Graph& graph, ValueId constant, const Tensor& data) {
  graph[graph[constant].producer].attributes.set("value", data);
}

GraphEdits nodeRemovals(const Graph& graph) {
  GraphEdits edits;
  for (const PlacedNode op : opsOf(graph))
    edits.emplace_back([op](Graph& g) { std::erase(g[op.region].nodes, op.id); });
  return edits;
}

void bypass(Graph& graph, PlacedNode op, size_t operand) {
  const ValueId from = graph[op.id].results[0];
  const ValueId to = graph[op.id].operands[operand];
  std::erase(graph[op.region].nodes, op.id);
  for (RegionId region : regionsOf(graph)) {
    std::ranges::replace(graph[region].results, from, to);
    for (NodeId id : graph[region].nodes) std::ranges::replace(graph[id].operands, from, to);
  }
}

/// An operand stands in for a result of its type, so the nodes on both sides stay joined.
GraphEdits bypasses(const Graph& graph) {
  GraphEdits edits;
  for (const PlacedNode op : opsOf(graph)) {
    const Node& node = graph[op.id];
    const auto found = std::ranges::find_if(node.operands, [&](ValueId operand) {
      return operand != ValueId::None && graph.constant(operand) == nullptr &&
             node.results.size() == 1 && graph[operand].type == graph[node.results[0]].type;
    });
    if (found == node.operands.end()) continue;
    const size_t operand = found - node.operands.begin();
    edits.emplace_back([op, operand](Graph& g) { bypass(g, op, operand); });
  }
  return edits;
}

/// The nodes of a branch or a loop's body take the place of the node around them.
GraphEdits unwrappings(const Graph& graph) {
  GraphEdits edits;
  for (NodeId id : graph.body().nodes) {
    for (RegionId inner : graph[id].regions) {
      edits.emplace_back([id, inner](Graph& g) {
        std::vector<NodeId>& nodes = g.body().nodes;
        nodes.insert(nodes.erase(std::ranges::find(nodes, id)), g[inner].nodes.begin(),
                     g[inner].nodes.end());
      });
    }
  }
  return edits;
}

/// From the last on, so that each leaves the positions of the others as they are.
GraphEdits outputRemovals(const Graph& graph) {
  GraphEdits edits;
  for (size_t i = graph.outputs.size() > 1 ? graph.outputs.size() : 0; i-- > 0;) {
    edits.emplace_back([i](Graph& g) {
      if (g.outputs.size() > 1) removePort(g.body().results, g.outputs, i);
    });
  }
  return edits;
}

GraphEdits inputRemovals(const Graph& graph) {
  GraphEdits edits;
  const ValueSet read = readValues(graph);
  for (size_t i = graph.inputs.size(); i-- > 0;) {
    const ValueId input = graph.body().arguments[i];
    if (read.contains(input) || contains(graph.body().results, input)) continue;
    edits.emplace_back([i](Graph& g) { removePort(g.body().arguments, g.inputs, i); });
  }
  return edits;
}

GraphEdits symbolFixings(const Graph& graph) {
  GraphEdits edits;
  std::set<std::string> seen;
  for (ValueId input : graph.body().arguments) {
    for (const Dim& extent : graph[input].type.shape) {
      const std::string* symbol = extent.symbolName();
      if (symbol == nullptr || !seen.insert(*symbol).second) continue;
      for (const int64_t size : kSmallSizes) {
        if (size > extent.upperBound().value_or(size)) break;
        edits.emplace_back([name = *symbol, size](Graph& g) {
          inferAllTypes(g, {{name, size}});
          declareStaticExtents(g);
        });
      }
    }
  }
  return edits;
}

/// Extents that must agree are equal, so all that are `from` shrink together.
void shrinkExtent(Graph& graph, int64_t from, int64_t to) {
  const auto shrunk = [&](auto extents) {
    std::replace(extents.begin(), extents.end(), from, to);
    return extents;
  };
  const auto cropped = [&](const Tensor& data) {
    if (!contains(data.shape(), from)) return data;
    return copyStrided(data, {shrunk(data.shape()), rowMajorStrides(data.shape())});
  };
  for (RegionId region : regionsOf(graph)) {
    for (ValueId value : graph[region].arguments)
      graph[value].type.shape = shrunk(graph[value].type.shape);
  }
  for (ValueId constant : constantsOf(graph))
    setConstant(graph, constant, cropped(*graph.constant(constant)));
  for (const PlacedNode op : opsOf(graph)) {
    Node& node = graph[op.id];
    for (const AttributeDef& def : node.def->attributes) {
      const Attribute* value = node.attributes.find(def.name);
      if (value == nullptr) continue;
      if (def.kind == AttributeKind::Dims)
        node.attributes.set(def.name, shrunk(value->get<Dims>()));
      if (def.kind == AttributeKind::Int && *value == Attribute(from))
        node.attributes.set(def.name, to);
    }
  }
  for (Port& port : graph.inputs) {
    if (port.fallback) port.fallback = cropped(*port.fallback);
    port.declared.reset();
  }
  for (Port& port : graph.outputs) port.declared.reset();
}

GraphEdits extentShrinkings(const Graph& graph) {
  std::set<int64_t, std::greater<>> extents;
  for (const ValueIds& values : {graph.body().arguments, constantsOf(graph)}) {
    for (ValueId value : values) {
      for (const Dim& extent : graph[value].type.shape) {
        if (extent.isStatic()) extents.insert(extent.value());
      }
    }
  }
  GraphEdits edits;
  for (const int64_t from : extents) {
    for (const int64_t to : kSmallSizes) {
      if (to < from) edits.emplace_back([from, to](Graph& g) { shrinkExtent(g, from, to); });
    }
  }
  return edits;
}

/// Text IR has a short spelling for a constant that repeats one element.
GraphEdits constantLevellings(const Graph& graph) {
  GraphEdits edits;
  for (ValueId constant : constantsOf(graph)) {
    const Tensor& data = *graph.constant(constant);
    if (data.size() <= text::kMaxShownElements || text::repeatsOneElement(data)) continue;
    edits.emplace_back([constant, data](Graph& g) {
      setConstant(g, constant, copyStrided(data, {data.shape(), Ints(data.rank(), 0)}));
    });
  }
  return edits;
}

/// What the source file said of the model and of the nodes that have a definition.
GraphEdits metadataRemovals(const Graph& graph) {
  GraphEdits edits;
  for (const Attributes::Entry& entry : graph.attributes)
    edits.emplace_back([name = entry.first](Graph& g) { g.attributes.erase(name); });
  graph.forEachNode([&](NodeId id) {
    if (isOpaque(*graph[id].def) || graph[id].origin == Origin{}) return;
    edits.emplace_back([id](Graph& g) { g[id].origin = {}; });
  });
  return edits;
}

Port newPort(const Graph& graph, ValueId value, const std::string& role) {
  const std::string base = graph[value].name.empty() ? role : graph[value].name;
  const auto isTaken = [&](const std::string& name) {
    const auto hasName = [&](const Port& port) { return port.name == name; };
    return std::ranges::any_of(graph.inputs, hasName) ||
           std::ranges::any_of(graph.outputs, hasName);
  };
  std::string name = base;
  for (int number = 2; isTaken(name); ++number) name = fmt::format("{}_{}", base, number);
  return {name};
}

void tieLooseEnds(Graph& graph, const ValueSet& readBefore) {
  Region& body = graph.body();
  const ValueSet read = readValues(graph);
  const ValueSet defined = definedValues(graph);
  for (size_t i = body.results.size(); i-- > 0;) {
    if (!defined.contains(body.results[i])) removePort(body.results, graph.outputs, i);
  }
  for (ValueId value : read) {
    if (defined.contains(value)) continue;
    graph.inputs.push_back(newPort(graph, value, "input"));
    graph[value] = {graph[value].type, graph.inputs.back().name};
    body.arguments.push_back(value);
  }
  const auto isUnused = [&](ValueId value) {
    return !read.contains(value) && !contains(body.results, value);
  };
  const auto addOutput = [&](ValueId value) {
    graph.outputs.push_back(newPort(graph, value, "output"));
    body.results.push_back(value);
  };
  for (RegionId region : regionsOf(graph)) {
    std::erase_if(graph[region].nodes, [&](NodeId id) {
      return isConstant(graph[id]) && isUnused(graph[id].results[0]);
    });
  }
  for (NodeId id : body.nodes) {
    for (ValueId result : graph[id].results) {
      if (readBefore.contains(result) && isUnused(result)) addOutput(result);
    }
  }
  // Runtimes refuse a model without outputs.
  const ValueIds& last = body.nodes.empty() ? body.arguments : graph[body.nodes.back()].results;
  if (body.results.empty() && !last.empty()) addOutput(last[0]);
}

}  // namespace

std::span<const EditKind> editKinds() {
  static constexpr std::array<EditKind, 9> kKinds = {
      {{"removing nodes", nodeRemovals},
       {"bypassing nodes", bypasses},
       {"unwrapping regions", unwrappings, false},
       {"removing outputs", outputRemovals},
       {"removing inputs", inputRemovals},
       {"fixing dynamic extents", symbolFixings, false},
       {"shrinking extents", extentShrinkings, false},
       {"levelling constants", constantLevellings},
       {"removing metadata", metadataRemovals}}};
  return kKinds;
}

Graph editedGraph(const Graph& graph, std::span<const GraphEdit> edits) {
  Graph edited = graph;
  for (const GraphEdit& edit : edits) edit(edited);
  tieLooseEnds(edited, readValues(graph));
  inferAllTypes(edited);
  verify(edited);
  for (size_t i = 0; i < edited.inputs.size(); ++i) {
    if (const std::optional<Tensor>& fallback = edited.inputs[i].fallback)
      checkFallback(edited[edited.body().arguments[i]].type, *fallback);
  }
  return edited;
}

size_t countOps(const Graph& graph) { return opsOf(graph).size(); }

}  // namespace reaxis
