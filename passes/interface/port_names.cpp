#include "passes/interface/port_names.h"

#include <algorithm>
#include <map>

#include "core/support/check.h"
#include "core/support/nearest.h"
#include "passes/interface/interface.h"

namespace reaxis {
namespace {

/// Each renamed port's name, followed by its name in the source.
constexpr const char* kRenamedAttribute = "names.renamed";
constexpr size_t kMostListedPorts = 12;
constexpr size_t kNearestNames = 5;

std::map<std::string, std::string> pairsIn(const Graph& graph, std::string_view attribute) {
  const Attribute* stored = graph.attributes.find(attribute);
  const Strings* names = stored != nullptr ? stored->getIf<Strings>() : nullptr;
  std::map<std::string, std::string> pairs;
  for (size_t i = 0; names != nullptr && i + 1 < names->size(); i += 2)
    pairs.emplace((*names)[i], (*names)[i + 1]);
  return pairs;
}

using NameTable = std::map<std::string, std::vector<NamedValue>>;

/// Where things share a name, a port wins over a value, and a value over a node.
NameTable namesIn(const Graph& graph) {
  NameTable table;
  const auto enter = [&](const std::string& name, ValueId value) {
    table.try_emplace(name, std::vector<NamedValue>{{name, value}});
  };
  const Region& body = graph.body();
  for (size_t i = 0; i < graph.inputs.size(); ++i) enter(graph.inputs[i].name, body.arguments[i]);
  for (size_t i = 0; i < graph.outputs.size(); ++i) enter(graph.outputs[i].name, body.results[i]);
  for (NodeId id : body.nodes) {
    for (ValueId result : graph[id].results) enter(graph[result].name, result);
  }
  table.erase("");
  for (const auto& [alias, name] : pairsIn(graph, kAliasesAttribute)) {
    if (table.contains(name)) enter(alias, table[name][0].value);
  }
  for (NodeId id : body.nodes) {
    std::vector<NamedValue> results;
    for (ValueId result : graph[id].results) {
      if (!graph[result].name.empty()) results.push_back({graph[result].name, result});
    }
    if (!results.empty()) table.try_emplace(graph[id].origin.name, std::move(results));
  }
  table.erase("");
  return table;
}

[[noreturn]] void refuseName(const Graph& graph, const std::string& typed, const NameTable& table) {
  for (NodeId id : graph.body().nodes) {
    for (RegionId region : graph[id].regions) {
      const auto checkOutside = [&](NodeId inner) {
        for (ValueId result : graph[inner].results) {
          check(typed.empty() || graph[result].name != typed,
                "`{}` lies inside {}, where a model cannot be cut", typed,
                describe(graph, graph[id]));
        }
      };
      graph.forEachNode(checkOutside, region);
    }
  }
  Strings names;
  for (const auto& [name, values] : table) names.push_back(name);
  fail("no value is named `{}`; the nearest names are: {}", typed,
       fmt::join(nearestNames(typed, names, kNearestNames), ", "));
}

bool applyNames(Graph& graph, const std::map<std::string, std::string>& names) {
  std::vector<Port> all = graph.inputs;
  all.insert(all.end(), graph.outputs.begin(), graph.outputs.end());
  for (const auto& [old, now] : names) {
    if (!hasPortNamed(all, old)) portNamed(all, old, "port");
    check(!now.empty(), "expected a new name for `{}`, found none", old);
  }
  std::map<std::string, std::string> oldNames;
  for (const Port& port : all) {
    const std::string& now = names.contains(port.name) ? names.at(port.name) : port.name;
    const std::string& other = oldNames.emplace(now, port.name).first->second;
    check(other == port.name, "`{}` and `{}` cannot both be called `{}`", other, port.name, now);
  }
  Strings renamed;
  for (const auto& [now, old] : oldNames) {
    const std::string source = sourceNameOf(graph, old);
    if (source != now) renamed.insert(renamed.end(), {now, source});
  }
  graph.attributes.erase(kRenamedAttribute);
  if (!renamed.empty()) graph.attributes.set(kRenamedAttribute, renamed);

  const auto apply = [&](std::vector<Port>& ports, const ValueIds& values) {
    for (size_t i = 0; i < ports.size(); ++i) {
      const auto entry = names.find(ports[i].name);
      if (entry == names.end()) continue;
      if (graph[values[i]].name == entry->first) graph[values[i]].name = entry->second;
      ports[i].name = entry->second;
    }
  };
  apply(graph.inputs, graph.body().arguments);
  apply(graph.outputs, graph.body().results);
  return !names.empty();
}

}  // namespace

size_t portNamed(const std::vector<Port>& ports, const std::string& name, std::string_view kind) {
  Strings names;
  for (const Port& port : ports) {
    if (port.name == name) return names.size();
    names.push_back(port.name);
  }
  if (names.size() > kMostListedPorts) {
    fail("no {} is named `{}`; the nearest names are: {}", kind, name,
         fmt::join(nearestNames(name, names, kNearestNames), ", "));
  }
  if (names.empty()) names = {"none"};
  fail("no {0} is named `{1}`; the {0}s are: {2}", kind, name, fmt::join(names, ", "));
}

bool hasPortNamed(const std::vector<Port>& ports, const std::string& name) {
  return std::ranges::find(ports, name, &Port::name) != ports.end();
}

std::string sourceNameOf(const Graph& graph, const std::string& port) {
  const auto renamed = pairsIn(graph, kRenamedAttribute);
  return renamed.contains(port) ? renamed.at(port) : port;
}

std::vector<NamedValue> valuesNamed(const Graph& graph, const std::string& typed) {
  const NameTable table = namesIn(graph);
  if (table.contains(typed)) return table.at(typed);
  std::vector<NamedValue> values;
  for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = typed.find(',', start);
    const std::string part = typed.substr(start, end - start);
    if (!table.contains(part)) refuseName(graph, part, table);
    values.insert(values.end(), table.at(part).begin(), table.at(part).end());
  }
  return values;
}

Pass renamePorts(std::map<std::string, std::string> names) {
  return {"rename", [names = std::move(names)](Graph& graph) { return applyNames(graph, names); }};
}

}  // namespace reaxis
