#include "frontends/onnx/emit.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "frontends/onnx/codec.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/omitted_ports.h"
#include "passes/interface/port_names.h"

namespace reaxis::onnx {
namespace {

bool isInitializer(const Node& node) {
  return node.is("constant")
             ? node.origin.kind != "Constant"
             : node.origin.kind == kRawInitializer || node.origin.kind == kSparseInitializer;
}

/// `stored` with what the IR knows of the type, since the value's layout may have changed.
ValueInfo retyped(ValueInfo stored, const Type& type) {
  Type now = type.ranked ? labelsOf(type) : stored.type;
  now.dtype = type.dtype != DType::Unknown ? type.dtype : stored.type.dtype;
  if (now.dtype == DType::Unknown || now == stored.type) return stored;
  stored.type = std::move(now);
  stored.isTypeInRest = false;
  return stored;
}

/// Gives each value a name of its own, across all subgraphs. The same graph always gets the same
/// names, whether or not those that are made up here have been read back from a file.
class Names {
 public:
  explicit Names(const Graph& graph) : graph_(graph), names_(graph.valueCount()) {
    taken_.reserve(graph.body().nodes.size());
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
      check(claim(graph.body().arguments[i], graph.inputs[i].name),
            "expected a name of its own for each input, found '{}'", graph.inputs[i].name);
    }
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      if (!claim(source(graph.body().results[i]), graph.outputs[i].name))
        reserve(graph.outputs[i].name);
    }
    graph.forEachNode([&](NodeId id) {
      for (RegionId region : graph[id].regions) {
        for (ValueId argument : graph[region].arguments) claim(argument, graph[argument].name);
      }
      if (graph[id].is("assume_rank")) return;
      for (ValueId result : graph[id].results) claim(result, graph[result].name);
    });
  }

  /// The value itself, since ONNX needs no node to give it a rank.
  ValueId source(ValueId value) const {
    while (const Node* node = graph_.producer(value, "assume_rank")) value = node->operands[0];
    return value;
  }

  const std::string& of(ValueId value) {
    const std::string*& name = names_[indexOf(source(value))];
    if (name == nullptr) name = &fresh();
    return *name;
  }

  /// `wanted` if that is free.
  const std::string& fresh(std::string wanted = {}) {
    std::string& name = own_.emplace_back(std::move(wanted));
    while (!reserve(name)) name = fmt::format("reaxis_{}", madeUp_++);
    return name;
  }

 private:
  bool reserve(const std::string& name) { return !name.empty() && taken_.insert(name).second; }

  bool claim(ValueId value, const std::string& name) {
    if (names_[indexOf(value)] != nullptr || !reserve(name)) return false;
    names_[indexOf(value)] = &name;
    return true;
  }

  const Graph& graph_;
  /// These two refer to the graph's names, or else to own ones.
  std::vector<const std::string*> names_;
  std::unordered_set<std::string_view> taken_;
  std::deque<std::string> own_;
  int64_t madeUp_ = 0;
};

class Emitter {
 public:
  Emitter(const Graph& graph, bool fromOnnx, const std::vector<bool>& wasOpaque)
      : graph_(graph),
        fromOnnx_(fromOnnx),
        wasOpaque_(wasOpaque),
        names_(graph),
        homes_(graph.valueCount()) {}

  GraphForm body(const GraphForm& shell) {
    GraphForm form{.name = graph_.name.empty() ? "main" : graph_.name, .rest = shell.rest};
    declareInputs(shell, form);
    emitNodes(graph_.body(), shell, form);
    const auto stored = byName(shell.outputs);
    std::unordered_map<std::string_view, ValueId> written;
    for (size_t i = 0; i < graph_.inputs.size(); ++i)
      written.emplace(graph_.inputs[i].name, graph_.body().arguments[i]);
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      const Port& port = graph_.outputs[i];
      const ValueId value = graph_.body().results[i];
      const auto [first, isNew] = written.emplace(port.name, names_.source(value));
      check(!port.name.empty() && first->second == names_.source(value),
            "expected a name of its own for each output, found '{}'", port.name);
      if (isNew && read(value) != port.name) addIdentity(form, value, port.name);
      form.outputs.push_back(declaration(port, graph_[value].type, stored));
    }
    return form;
  }

 private:
  using InfosByName = std::unordered_map<std::string_view, const ValueInfo*>;

  static InfosByName byName(const std::vector<ValueInfo>& infos) {
    InfosByName map;
    for (const ValueInfo& info : infos) map.emplace(info.name, &info);
    return map;
  }

  ValueInfo declaration(const Port& port, const Type& type, const InfosByName& stored) const {
    const auto found = stored.find(sourceNameOf(graph_, port.name));
    return {port.name, port.declared.value_or(labelsOf(type)),
            found == stored.end() ? "" : found->second->rest};
  }

  void declareInputs(const GraphForm& shell, GraphForm& form) {
    const auto stored = byName(shell.inputs);
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      const Port& port = graph_.inputs[i];
      const Type& type = graph_[graph_.body().arguments[i]].type;
      form.inputs.push_back(declaration(port, type, stored));
      if (port.fallback)
        form.initializers.push_back({port.name, port.fallback->type(), port.fallback});
    }
    for (Initializer fallback : shell.initializers) {
      const auto port = std::ranges::find(graph_.inputs, fallback.name, [&](const Port& input) {
        return sourceNameOf(graph_, input.name);
      });
      if (port == graph_.inputs.end()) continue;
      fallback.name = port->name;
      form.initializers.push_back(std::move(fallback));
    }
  }

  GraphForm subgraph(const Region& region, bool keepTypes) {
    GraphForm shell = graphFromBytes(extraOf(region.origin));
    shell.inputs.resize(region.arguments.size());
    shell.outputs.resize(region.results.size());
    const auto declare = [&](ValueInfo info, ValueId value, const std::string& name) {
      info.name = name;
      return keepTypes ? info : retyped(info, graph_[value].type);
    };
    GraphForm form{.name = region.origin.name.empty() ? region.origin.kind : region.origin.name,
                   .rest = shell.rest};
    for (size_t i = 0; i < region.arguments.size(); ++i)
      form.inputs.push_back(
          declare(shell.inputs[i], region.arguments[i], names_.of(region.arguments[i])));
    emitNodes(region, shell, form);
    // Runtimes want each output of a subgraph to come from a node of its own.
    std::unordered_set<std::string> unlisted;
    for (const NodeForm& node : form.nodes) {
      if (node.kind != "Constant") unlisted.insert(node.outputs.begin(), node.outputs.end());
    }
    for (size_t i = 0; i < region.results.size(); ++i) {
      std::string name = read(region.results[i]);
      if (unlisted.erase(name) == 0)
        addIdentity(form, region.results[i], name = names_.fresh(shell.outputs[i].name));
      form.outputs.push_back(declare(shell.outputs[i], region.results[i], name));
    }
    return form;
  }

  void emitNodes(const Region& region, const GraphForm& shell, GraphForm& form) {
    std::unordered_set<std::string_view> nodeNames;
    std::unordered_map<std::string_view, ValueId> values;
    form.nodes.reserve(region.nodes.size() + region.results.size());
    for (NodeId id : region.nodes) {
      const Node& node = graph_[id];
      if (isInitializer(node)) {
        homes_[indexOf(node.results.at(0))] = &form;
      } else if (!node.is("assume_rank")) {
        NodeForm emitted =
            withContext([&] { return describe(graph_, node); }, [&] { return emitNode(id); });
        // Runtimes refuse two nodes of one name, which inlining a function twice would give.
        if (nodeNames.insert(node.origin.name).second) emitted.name = node.origin.name;
        form.nodes.push_back(std::move(emitted));
      }
      for (ValueId result : node.results) {
        if (!shell.valueInfos.empty() && !graph_[result].name.empty() &&
            names_.of(result) == graph_[result].name)
          values.emplace(graph_[result].name, result);
      }
    }
    for (const ValueInfo& info : shell.valueInfos) {
      const auto found = values.find(info.name);
      if (found == values.end()) continue;
      const Value& value = graph_[found->second];
      form.valueInfos.push_back(keepsTypes(value.producer) ? info : retyped(info, value.type));
    }
  }

  NodeForm emitNode(NodeId id) {
    const Node& node = graph_[id];
    // Lowering leaves a node whose spelling would need an extent that no value has.
    if (!isOpaque(*node.def) && !node.is("constant"))
      fail("{}: it cannot be written with extents that are not known", describe(graph_, node));
    NodeForm form{.domain = node.origin.domain,
                  .kind = node.origin.kind,
                  .attributes = node.attributes,
                  .rest = extraOf(node.origin)};
    form.attributes.erase(kOmittedAttribute);
    form.inputs.reserve(node.operands.size());
    for (ValueId operand : node.operands)
      form.inputs.push_back(operand == ValueId::None ? "" : read(operand));
    for (RegionId region : node.regions) {
      check(!graph_[region].origin.kind.empty(),
            "expected the name of an attribute for each region");
      form.subgraphs.push_back(
          {graph_[region].origin.kind, subgraph(graph_[region], keepsTypes(id))});
    }
    for (size_t i = 0; i < node.results.size(); ++i)
      form.outputs.push_back(isOmitted(node, i) ? "" : names_.of(node.results[i]));
    return form;
  }

  /// The value's name. Initializers are listed as they are first read, an order that stays the same
  /// when the file is converted again.
  const std::string& read(ValueId value) {
    value = names_.source(value);
    const std::string& name = names_.of(value);
    if (GraphForm* home = std::exchange(homes_[indexOf(value)], nullptr)) {
      const Origin& origin = graph_[graph_[value].producer].origin;
      const Tensor* data = graph_.constant(value);
      home->initializers.push_back({name, graph_[value].type,
                                    data == nullptr ? std::nullopt : std::optional(*data),
                                    origin.kind == kSparseInitializer,
                                    data == nullptr || origin.kind.empty() ? extraOf(origin) : ""});
    }
    return name;
  }

  void addIdentity(GraphForm& form, ValueId value, const std::string& name) {
    form.nodes.push_back({.kind = "Identity", .inputs = {read(value)}, .outputs = {name}});
  }

  std::string extraOf(const Origin& origin) const { return fromOnnx_ ? origin.extra : ""; }
  bool keepsTypes(NodeId id) const {
    return fromOnnx_ && indexOf(id) < wasOpaque_.size() && wasOpaque_[indexOf(id)];
  }

  const Graph& graph_;
  bool fromOnnx_;
  const std::vector<bool>& wasOpaque_;
  Names names_;
  /// For an initializer that is still to be listed, the graph that it belongs to.
  std::vector<GraphForm*> homes_;
};

}  // namespace

GraphForm emitGraph(const Graph& graph, const GraphForm* shell,
                    const std::vector<bool>& wasOpaque) {
  Emitter emitter(graph, shell != nullptr, wasOpaque);
  return shell == nullptr ? emitter.body({}) : emitter.body(*shell);
}

}  // namespace reaxis::onnx
