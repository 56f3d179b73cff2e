#include "frontends/onnx/importer.h"

#include <algorithm>

#include "core/ir/node_types.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/codec.h"
#include "frontends/onnx/custom_ops.h"
#include "frontends/onnx/definitions.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/node_order.h"
#include "frontends/onnx/omitted_ports.h"
#include "frontends/onnx/opaque_types.h"
#include "frontends/onnx/own_spellings.h"
#include "passes/interface/port_names.h"

namespace reaxis::onnx {
namespace {

constexpr int kOldestFullOpset = 7;
constexpr int kOldestOpset = 5;

/// Whether the op meant in `opset` what the mappings take it to mean.
bool isKnownIn(int opset, const std::string& kind) {
  static const Strings kUnchangedSinceOldest = {
      "AveragePool",       "Concat",        "Constant",  "Conv",    "ConvTranspose", "Flatten",
      "GlobalAveragePool", "GlobalMaxPool", "LeakyRelu", "MaxPool", "Relu",          "Reshape",
      "Sigmoid",           "Tanh",          "Transpose"};
  if (opset > kNewestKnownOpset || opset < kOldestOpset) return false;
  return opset >= kOldestFullOpset || contains(kUnchangedSinceOldest, kind);
}

/// Exporters write placeholders, or one name for several axes, where they mean "anything".
Type inputType(const Type& declared) {
  Type type = declared;
  for (Dim& extent : type.shape) {
    const std::string* name = extent.symbolName();
    const bool isFact = name == nullptr ? provedAtMost(0, extent)
                                        : !name->starts_with('?') &&
                                              !contains(Strings{"-1", "None", "*"}, *name) &&
                                              std::ranges::count(declared.shape, extent) == 1;
    if (!isFact) extent = Dim::unknown();
  }
  checkType(type);
  return type;
}

void declare(Port& port, const Type& declared, const Type& actual) {
  if (declared != labelsOf(actual)) port.declared = declared;
}

int64_t countNodes(const Model& model) {
  int64_t count = 0;
  const auto visit = [&](const NodeForm& /*node*/) { ++count; };
  forEachNode(model.graph.nodes, visit);
  for (const Function& function : model.functions) forEachNode(function.nodes, visit);
  return count;
}

}  // namespace

void ModelImporter::Scope::define(const std::string& name, ValueId value) {
  check(values.emplace(name, value).second, "value `{}` is defined twice", name);
}

ValueId ModelImporter::Scope::find(const std::string& name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent) {
    if (const auto found = scope->values.find(name); found != scope->values.end())
      return found->second;
  }
  fail("value `{}` is not defined", name);
}

Type ModelImporter::Scope::declaredType(const std::string& name) {
  if (source != nullptr && declared.empty()) {
    for (const ValueInfo& info : source->outputs) declared.emplace(info.name, &info.type);
    for (const ValueInfo& info : source->valueInfos) declared.emplace(info.name, &info.type);
  }
  const auto found = declared.find(name);
  return found == declared.end() ? Type::unranked() : *found->second;
}

bool ModelImporter::Scope::isRead(const std::string& name) {
  if (source == nullptr) return true;
  if (read.empty()) {
    for (const ValueInfo& output : source->outputs) read.insert(output.name);
    forEachNode(source->nodes, [&](const NodeForm& node) {
      for (std::string_view input : namesReadBy(node)) read.insert(input);
    });
  }
  return read.contains(name);
}

ModelImporter::ModelImporter(const Model& model, Graph& graph, OpRules& rules, bool trustValueInfo)
    : model_(model),
      graph_(graph),
      rules_(rules),
      trustValueInfo_(trustValueInfo),
      opset_(fixedOpset(graph).value_or(0)),
      nodesLeft_(100'000 + 16 * countNodes(model)),
      opsets_(model.opsets) {
  for (const Function& function : model.functions) {
    const auto key = std::tuple(function.domain, function.name, function.overload);
    check(functions_.emplace(key, &function).second, "function `{}` is defined twice",
          function.name);
    if (isLayoutDomain(function.domain) &&
        versionOf(model.opsets, function.domain) == kLayoutDomainVersion)
      layoutFunctions_.emplace(&function, LayoutFunction::recognize(function));
  }
}

void ModelImporter::run(bool freezeInitializers, const InputShapes& inputShapes) {
  const GraphForm& form = model_.graph;
  graph_.name = form.name;
  Scope scope{.builder = Builder(graph_), .source = &form};
  importInputs(scope, freezeInitializers || model_.irVersion < kIrVersionWithConstants,
               inputShapes);
  importNodes(form.nodes, scope);
  if (!aliases_.empty()) graph_.attributes.set(kAliasesAttribute, aliases_);
  for (const ValueInfo& output : form.outputs) {
    const ValueId value =
        withContext([] { return "the graph's outputs"; }, [&] { return scope.find(output.name); });
    scope.builder.output(output.name, value);
    declare(graph_.outputs.back(), output.type, graph_[value].type);
  }
}

void ModelImporter::importInputs(Scope& scope, bool initializersAreConstant,
                                 const InputShapes& inputShapes) {
  std::unordered_map<std::string_view, const Initializer*> initializers;
  for (const Initializer& initializer : model_.graph.initializers) {
    check(initializers.emplace(initializer.name, &initializer).second,
          "value `{}` is defined twice", initializer.name);
  }
  for (const ValueInfo& input : model_.graph.inputs) {
    const auto fallback = initializers.find(input.name);
    if (fallback != initializers.end() && initializersAreConstant) continue;
    const auto place = [&] { return fmt::format("input `{}`", input.name); };
    const Type type = withContext(place, [&] { return inputType(input.type); });
    scope.define(input.name,
                 scope.builder.input(input.name, loosened(graph_, input.name, type, inputShapes)));
    declare(graph_.inputs.back(), input.type, type);
    if (fallback == initializers.end() || !fallback->second->data) continue;
    withContext(place, [&] { checkFallback(type, *fallback->second->data); });
    graph_.inputs.back().fallback = fallback->second->data;
  }
  for (const Initializer& initializer : model_.graph.initializers) {
    if (!scope.values.contains(initializer.name)) importInitializer(initializer, scope);
  }
}

void ModelImporter::importInitializer(const Initializer& initializer, Scope& scope) {
  const std::string_view rawKind = initializer.sparse ? kSparseInitializer : kRawInitializer;
  const ValueId value =
      initializer.data ? scope.builder.constant(*initializer.data)
                       : scope.builder.insert(
                             {.def = &opNamed("opaque"), .origin = {.kind = std::string(rawKind)}},
                             {initializer.type})[0];
  graph_[value].name = initializer.name;
  graph_[graph_[value].producer].origin.extra = initializer.rest;
  scope.define(initializer.name, value);
}

void ModelImporter::importNodes(const std::vector<NodeForm>& nodes, Scope& scope) {
  check(scope.depth <= kMaxRegionDepth, "subgraphs and calls nest deeper than {}", kMaxRegionDepth);
  scope.values.reserve(scope.values.size() + nodes.size());
  // Nearly every file lists its nodes in running order. In a subgraph a name that is found may
  // still be defined again later.
  const auto isReady = [&](const NodeForm& node) {
    return scope.parent == nullptr && node.subgraphs.empty() &&
           std::ranges::all_of(node.inputs, [&](const std::string& name) {
             return name.empty() || scope.values.contains(name);
           });
  };
  auto next = nodes.begin();
  for (; next != nodes.end() && isReady(*next); ++next) importNode(*next, scope);
  for (const NodeForm* node : runningOrder({next, nodes.end()})) importNode(*node, scope);
}

ValueIds ModelImporter::importBody(const GraphForm& form, Builder builder,
                                   const ValueIds& arguments, const Scope& outer) {
  Scope scope{builder, &outer, outer.depth + 1, &form};
  for (size_t i = 0; i < arguments.size(); ++i) scope.define(form.inputs[i].name, arguments[i]);
  for (const Initializer& initializer : form.initializers) importInitializer(initializer, scope);
  importNodes(form.nodes, scope);
  ValueIds results;
  for (const ValueInfo& output : form.outputs) {
    results.push_back(scope.find(output.name));
    check(results.back() != ValueId::None, "output `{}` is an input that the call omits",
          output.name);
  }
  return results;
}

RegionId ModelImporter::importRegion(const Subgraph& subgraph, const std::vector<Type>& arguments,
                                     const Scope& outer) {
  Builder builder(graph_, graph_.addRegion());
  Region& region = graph_[builder.region()];
  for (size_t i = 0; i < arguments.size(); ++i)
    builder.input(subgraph.graph.inputs[i].name, arguments[i]);
  region.results = importBody(subgraph.graph, builder, region.arguments, outer);
  region.origin = {.name = subgraph.graph.name,
                   .kind = subgraph.attribute,
                   .extra = toBytes(shellOf(subgraph.graph))};
  return builder.region();
}

void ModelImporter::importNode(const NodeForm& node, Scope& scope) {
  const auto place = [&] { return describe(node); };
  check(--nodesLeft_ >= 0, "nested subgraphs expand to too many nodes");
  Site site{node, {}, scope};
  withContext(place, [&] {
    check(!node.kind.empty(), "expected an op type, found none");
    check(node.references.empty(), "an attribute refers to a function's outside any function");
    site.inputs.reserve(node.inputs.size());
    for (const std::string& name : node.inputs)
      site.inputs.push_back(name.empty() ? ValueId::None : scope.find(name));
  });
  std::vector<NodeId>& added = graph_[scope.builder.region()].nodes;
  const size_t firstNewNode = added.size();
  const size_t firstNewValue = graph_.valueCount();
  std::optional<ValueIds> results;
  try {
    results = importUnderstood(site);
  } catch (const Declined&) {
    results.reset();
  } catch (const Error& error) {
    // A branch that never runs need not suit the shapes around it, and a subgraph that is broken
    // in itself fails again below.
    if (scope.depth == 0 && node.subgraphs.empty() && calledFunction(node) == nullptr) {
      std::string_view message = error.what();
      if (message.starts_with(node.kind + ": ")) message.remove_prefix(node.kind.size() + 2);
      fail("{}: {}", place(), message);
    }
  }
  withContext(place, [&] {
    if (!results) {
      added.resize(firstNewNode);
      results = importOpaque(site);
    }
    for (size_t i = 0; i < std::min(node.outputs.size(), results->size()); ++i) {
      const ValueId value = (*results)[i];
      if (node.outputs[i].empty() || value == ValueId::None) continue;
      scope.define(node.outputs[i], value);
      if (indexOf(value) >= firstNewValue) {
        graph_[value].name = node.outputs[i];
      } else if (scope.depth == 0 && graph_.constant(value) == nullptr) {
        aliases_.insert(aliases_.end(), {node.outputs[i], graph_[value].name});
      }
    }
  });
}

ValueIds ModelImporter::importUnderstood(const Site& site) {
  const NodeForm& node = site.node;
  declineUnless(!node.hasUnknownParts);
  if (const Function* function = calledFunction(node)) return importCall(site, *function);
  declineUnless(node.overload.empty());
  if (!node.subgraphs.empty()) return importControlFlow(site);
  if (const OnnxSpelling* own = ownSpellingOf(node.domain, node.kind)) {
    if (std::optional<ValueIds> results = importOwn(*own, site)) return *results;
  }
  if (node.domain == kRuntimeDomain && !mappings().imports.contains(qualifiedKind(node))) {
    declineUnless(!site.inputs.empty() && site.inputs[0] != ValueId::None);
    const int rank = graph_[site.inputs[0]].type.rank();
    declineUnless(rank >= 3 && rank <= 5);
    return importLaidOut(site, {node.kind, PortLayouts::channelsLast(rank)});
  }
  return applyMapping(mappingFor(qualifiedKind(node)), site, node.kind);
}

std::optional<ValueIds> ModelImporter::importOwn(const OnnxSpelling& spelling, const Site& site) {
  const auto lacksRank = [&](ValueId id) { return id != ValueId::None && !graph_[id].type.ranked; };
  if (std::ranges::any_of(site.inputs, lacksRank)) return std::nullopt;
  Builder& builder = site.scope.builder;
  std::vector<NodeId>& added = graph_[builder.region()].nodes;
  const size_t firstNewNode = added.size();
  std::optional<ValueIds> results = spelling.read(builder, {site.inputs, site.node.attributes});
  if (!results) added.resize(firstNewNode);
  check(!results || results->size() >= site.node.outputs.size(),
        "expected `read` to give a value for each of {} outputs", site.node.outputs.size());
  giveOrigin(site.node, builder, firstNewNode);
  return results;
}

const Importer& ModelImporter::mappingFor(const std::string& kind) const {
  const auto found = mappings().imports.find(kind);
  declineUnless(found != mappings().imports.end() && isKnownIn(opset_, kind));
  return found->second;
}

ValueIds ModelImporter::applyMapping(const Importer& importer, const Site& site,
                                     const std::string& kind) {
  const NodeForm& node = site.node;
  std::vector<bool> wanted;
  for (const std::string& name : node.outputs) {
    // Old exporters name Dropout's mask although nothing reads it.
    const bool isUnreadMask = kind == "Dropout" && !wanted.empty() && !site.scope.isRead(name);
    wanted.push_back(!name.empty() && !isUnreadMask);
  }
  const size_t firstNewNode = graph_[site.scope.builder.region()].nodes.size();
  NodeImport in(site.scope.builder, opset_, kind, site.inputs, wanted, node.attributes);
  ValueIds results = importer(in);
  declineUnless(in.readAllAttributes());
  for (size_t i = 0; i < wanted.size(); ++i)
    declineUnless(!wanted[i] || (i < results.size() && results[i] != ValueId::None));
  giveOrigin(node, site.scope.builder, firstNewNode);
  return results;
}

void ModelImporter::giveOrigin(const NodeForm& node, const Builder& builder, size_t firstNewNode) {
  const std::vector<NodeId>& added = graph_[builder.region()].nodes;
  if (added.size() == firstNewNode) return;
  size_t main = added.size() - 1;
  while (main > firstNewNode && isViewOrConstant(graph_[added[main]])) --main;
  Node& heir = graph_[isViewOrConstant(graph_[added[main]]) ? added.back() : added[main]];
  // A node that was folded leaves an initializer.
  if (heir.is("constant") && node.kind != "Constant") return;
  heir.origin = {node.name, node.domain, node.kind, node.rest};
}

ValueIds ModelImporter::importOpaque(const Site& site) {
  const NodeForm& form = site.node;
  check(opset_ != 0 || !isDefaultDomain(form.domain),
        "the model imports no opset of the default domain");
  Node node{&opNamed("opaque"),
            site.inputs,
            form.attributes,
            {form.name, form.domain, form.kind, form.rest}};
  for (const Subgraph& subgraph : form.subgraphs) {
    std::vector<Type> arguments;
    for (const ValueInfo& input : subgraph.graph.inputs)
      arguments.push_back(Type::unranked(input.type.dtype));
    node.regions.push_back(importRegion(subgraph, arguments, site.scope));
  }
  noteOmitted(node, namedPortsOf(form).results);
  std::vector<Type> declared;
  for (const std::string& output : form.outputs)
    declared.push_back(site.scope.declaredType(output));
  Builder& builder = site.scope.builder;
  if (std::optional<ValueIds> results =
          insertByRule(builder, node, declared, describe(form), rules_))
    return *results;
  return builder.insert(std::move(node), opaqueTypes(site, declared));
}

std::vector<Type> ModelImporter::opaqueTypes(const Site& site, const std::vector<Type>& declared) {
  const NodeForm& form = site.node;
  std::vector<Type> inputs;
  for (ValueId input : site.inputs)
    inputs.push_back(input == ValueId::None ? Type::unranked() : graph_[input].type);
  const bool isStandard = opset_ <= kNewestKnownOpset && calledFunction(form) == nullptr;
  if (const auto defined =
          isStandard ? definedTypes(graph_, form, site.inputs, opset_) : std::nullopt)
    return *defined;
  std::vector<Type> types = isStandard ? opaqueResultTypes(form, inputs)
                                       : std::vector(form.outputs.size(), Type::unranked());
  for (size_t i = 0; trustValueInfo_ && i < types.size(); ++i) {
    Type completed = types[i].ranked ? types[i] : withUnknownExtents(declared[i]);
    completed.dtype = types[i].dtype == DType::Unknown ? declared[i].dtype : types[i].dtype;
    usedValueInfo_ |= completed != types[i];
    types[i] = std::move(completed);
  }
  return types;
}

}  // namespace reaxis::onnx
