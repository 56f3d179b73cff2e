// cut takes a region out of a graph.
#include <algorithm>
#include <set>

#include "core/ir/node_types.h"
#include "core/rewrite/dead_nodes.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/interface/interface.h"
#include "passes/interface/port_names.h"
#include "passes/interface/retrace.h"

namespace reaxis {
namespace {

using ValueSet = std::set<ValueId>;

/// The node's operands, and all that its regions read.
ValueIds valuesReadBy(const Graph& graph, const Node& node) {
  ValueIds read = node.operands;
  std::erase(read, ValueId::None);
  for (RegionId region : node.regions) {
    read.insert(read.end(), graph[region].results.begin(), graph[region].results.end());
    for (NodeId id : graph[region].nodes) {
      const ValueIds inner = valuesReadBy(graph, graph[id]);
      read.insert(read.end(), inner.begin(), inner.end());
    }
  }
  return read;
}

bool readsAny(const Graph& graph, const Node& node, const ValueSet& values) {
  return std::ranges::any_of(valuesReadBy(graph, node),
                             [&](ValueId value) { return values.contains(value); });
}

/// `values`, and those of the body that are computed from any of them.
ValueSet withDescendants(const Graph& graph, ValueSet values) {
  for (NodeId id : graph.body().nodes) {
    if (readsAny(graph, graph[id], values))
      values.insert(graph[id].results.begin(), graph[id].results.end());
  }
  return values;
}

/// `values`, and those of the body that any of them is computed from.
ValueSet withAncestors(const Graph& graph, ValueSet values) {
  const std::vector<NodeId>& nodes = graph.body().nodes;
  for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
    const Node& node = graph[*id];
    if (std::ranges::none_of(node.results, [&](ValueId made) { return values.contains(made); }))
      continue;
    for (ValueId read : valuesReadBy(graph, node)) values.insert(read);
  }
  return values;
}

/// Each once, in the order of `names`.
std::vector<NamedValue> endsNamed(const Graph& graph, const Strings& names) {
  std::vector<NamedValue> ends;
  for (const std::string& name : names) {
    for (const NamedValue& end : valuesNamed(graph, name)) {
      check(graph[end.value].type.dtype != DType::Unknown || hasPortNamed(graph.inputs, end.name) ||
                hasPortNamed(graph.outputs, end.name),
            "the type of `{}` is not known, so it cannot be an input or an output", end.name);
      if (std::ranges::find(ends, end.name, &NamedValue::name) == ends.end()) ends.push_back(end);
    }
  }
  return ends;
}

Port portFor(const std::vector<Port>& old, const std::string& name) {
  const auto port = std::ranges::find(old, name, &Port::name);
  return port != old.end() ? *port : Port{name};
}

template <class Predicate>
void dropInputsIf(Graph& graph, Predicate drops) {
  ValueIds& arguments = graph.body().arguments;
  for (auto i = std::ssize(arguments) - 1; i >= 0; --i) {
    if (!drops(graph.inputs[i], arguments[i])) continue;
    graph.inputs.erase(graph.inputs.begin() + i);
    arguments.erase(arguments.begin() + i);
  }
}

/// An input stays if its elements are read, or an extent that no such input has.
void dropUnreadInputs(Graph& graph) {
  ValueSet read(graph.body().results.begin(), graph.body().results.end());
  std::set<std::string> open;
  const auto note = [&](const Dim& dim) {
    dim.forEachSymbol([&](const std::string& symbol) { open.insert(symbol); });
  };
  graph.forEachNode([&](NodeId id) {
    for (ValueId value : valuesReadBy(graph, graph[id])) read.insert(value);
    forEachSymbolicDim(graph[id].attributes, note);
    for (ValueId result : graph[id].results) std::ranges::for_each(graph[result].type.shape, note);
  });
  const auto takeSymbols = [&](ValueId input) {
    size_t taken = 0;
    for (const Dim& extent : graph[input].type.shape)
      taken += extent.symbolName() != nullptr ? open.erase(*extent.symbolName()) : 0;
    return taken;
  };
  for (ValueId input : graph.body().arguments) {
    if (read.contains(input)) takeSymbols(input);
  }
  dropInputsIf(graph, [&](const Port& /*port*/, ValueId input) {
    return !read.contains(input) && takeSymbols(input) == 0;
  });
}

void setOutputs(Graph& graph, const std::vector<NamedValue>& stops) {
  const std::vector<Port> old = std::exchange(graph.outputs, {});
  graph.body().results.clear();
  for (const auto& [name, value] : stops) {
    graph.outputs.push_back(portFor(old, name));
    graph.body().results.push_back(value);
  }
}

std::string quotedNames(const Graph& graph, const ValueSet& values) {
  Strings names;
  for (ValueId id : values) {
    const Value& value = graph[id];
    const bool isNamed = !value.name.empty() || value.producer == NodeId::None;
    names.push_back(isNamed ? fmt::format("`{}`", value.name)
                            : "the result of " + describe(graph, graph[value.producer]));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

/// Names the values nearest to the region that would complete it. `lost` cannot be computed.
void checkNothingIsMissing(const Graph& graph, const ValueSet& starts, const ValueSet& lost) {
  const ValueIds& results = graph.body().results;
  const ValueSet needed = withAncestors(graph, {results.begin(), results.end()});
  const ValueSet inside = withDescendants(graph, starts);
  ValueIds read = results;
  for (NodeId id : graph.body().nodes) {
    const auto counts = [&](ValueId made) {
      return needed.contains(made) && inside.contains(made);
    };
    if (std::ranges::none_of(graph[id].results, counts)) continue;
    for (ValueId value : valuesReadBy(graph, graph[id])) read.push_back(value);
  }
  ValueSet missing;
  for (ValueId value : read) {
    if (lost.contains(value) && !inside.contains(value)) missing.insert(value);
  }
  if (missing.empty()) return;
  ValueSet sources;
  for (ValueId value : withAncestors(graph, missing)) {
    if (lost.contains(value) && graph[value].producer == NodeId::None) sources.insert(value);
  }
  fail("the outputs also need {}; start there too{}", quotedNames(graph, missing),
       sources == missing ? "" : ", or further back, at " + quotedNames(graph, sources));
}

/// An input's extents are numbers and symbols, so each formula becomes a symbol of its own.
ValueId addStart(Graph& graph, const NamedValue& start, ExtentMap& extents,
                 std::map<std::string, Dim>& symbols) {
  const Value& value = graph[start.value];
  check(!value.contents,
        "the elements of `{}` have been worked into the ops that read it, so it cannot be an input",
        start.name);
  Type type = value.type;
  for (int axis = 0; axis < type.rank(); ++axis) {
    Dim& extent = type.shape[axis];
    if (extent.isStatic() || extent.symbolName() != nullptr) continue;
    extent = symbols.emplace(toString(extent), Dim::symbol(fmt::format("{}_{}", start.name, axis)))
                 .first->second;
  }
  extents.learn(value.type, type);
  return graph.addValue({std::move(type), start.name});
}

void setInputs(Graph& graph, const std::vector<NamedValue>& starts) {
  ExtentMap extents;
  std::map<std::string, Dim> symbols;
  std::vector<Port> ports;
  ValueIds arguments;
  for (const NamedValue& start : starts) {
    ports.push_back(portFor(graph.inputs, start.name));
    arguments.push_back(addStart(graph, start, extents, symbols));
    replaceUses(graph, start.value, arguments.back());
  }
  const ValueSet fresh(arguments.begin(), arguments.end());
  ValueSet lost;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!graph.inputs[i].fallback) lost.insert(graph.body().arguments[i]);
  }
  lost = withDescendants(graph, lost);
  checkNothingIsMissing(graph, fresh, lost);

  std::erase_if(graph.body().nodes, [&](NodeId id) { return readsAny(graph, graph[id], lost); });
  // The old inputs still define their symbols here, so that no node is kept for that.
  removeDeadNodes(graph);
  const ValueIds& results = graph.body().results;
  const ValueSet needed = withAncestors(graph, {results.begin(), results.end()});
  dropInputsIf(graph, [&](const Port& /*port*/, ValueId input) { return !needed.contains(input); });
  for (ValueId input : graph.body().arguments) extents.learn(graph[input].type, graph[input].type);
  graph.inputs.insert(graph.inputs.begin(), ports.begin(), ports.end());
  graph.body().arguments.insert(graph.body().arguments.begin(), arguments.begin(), arguments.end());
  try {
    retrace(graph, std::move(extents));
  } catch (const Error& error) {
    fail("{}; fix the sizes of the source's inputs, or start at such an input too", error.what());
  }
}

bool cutOut(Graph& graph, const Strings& startNames, const Strings& stopNames) {
  const std::vector<NamedValue> starts = endsNamed(graph, startNames);
  const std::vector<NamedValue> stops = endsNamed(graph, stopNames);
  if (!stops.empty()) setOutputs(graph, stops);
  if (!starts.empty()) {
    setInputs(graph, starts);
  } else if (!stops.empty()) {
    removeDeadNodes(graph);
    dropUnreadInputs(graph);
  }
  return !starts.empty() || !stops.empty();
}

}  // namespace

Pass cut(Strings starts, Strings stops) {
  return {"cut", [starts = std::move(starts), stops = std::move(stops)](Graph& graph) {
            return cutOut(graph, starts, stops);
          }};
}

}  // namespace reaxis
