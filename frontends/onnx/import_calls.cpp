// Calls of model-local functions, and spatial ops in other layouts than the standard's.
#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "frontends/onnx/codec.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/omitted_ports.h"

namespace reaxis::onnx {
namespace {

/// Gives each reference the call's value or the default; with neither, the attribute is absent.
void bindAttributes(std::vector<NodeForm>& nodes, const NodeForm& call, const Function& function) {
  for (NodeForm& node : nodes) {
    for (const Reference& reference : std::exchange(node.references, {})) {
      const Attribute* value = call.attributes.find(reference.target);
      if (value == nullptr) value = function.defaults.find(reference.target);
      if (value != nullptr) node.attributes.set(reference.name, *value);
    }
    for (Subgraph& subgraph : node.subgraphs) bindAttributes(subgraph.graph.nodes, call, function);
  }
}

/// `node`, which reads the channels-first `views` of `inputs`, as one that reads `inputs` and gives
/// its results in the layouts of `form`. Nothing if its Layout attributes cannot say that.
std::optional<Node> inLayouts(Node node, const LayoutFunction& form, const ValueIds& inputs,
                              const ValueIds& views) {
  PortLayouts described;
  for (const AttributeDef& attribute : node.def->attributes) {
    if (attribute.kind != AttributeKind::Layout) continue;
    const auto layout = form.layouts.operands.find(attribute.operands.at(0));
    if (layout == form.layouts.operands.end()) continue;
    node.attributes.set(attribute.name, layout->second);
    for (const int i : attribute.operands) {
      if (i >= std::ssize(node.operands) || node.operands[i] == ValueId::None) continue;
      if (i >= std::ssize(views) || node.operands[i] != views[i]) return std::nullopt;
      node.operands[i] = inputs[i];
      described.operands[i] = layout->second;
    }
    for (const int i : attribute.results) {
      if (i < std::ssize(node.results)) described.results[i] = layout->second;
    }
  }
  return described == form.layouts ? std::optional(std::move(node)) : std::nullopt;
}

}  // namespace

const Function* ModelImporter::calledFunction(const NodeForm& node) const {
  if (functions_.empty()) return nullptr;
  const auto found = functions_.find({node.domain, node.kind, node.overload});
  return found == functions_.end() ? nullptr : found->second;
}

int64_t ModelImporter::expandedSize(const Function& function, int depth) {
  constexpr int64_t kEndless = INT32_MAX;
  // A function that calls itself finds this entry.
  const auto [entry, isNew] = expandedSizes_.emplace(&function, kEndless);
  if (!isNew || depth > kMaxRegionDepth) return entry->second;
  int64_t size = 0;
  forEachNode(function.nodes, [&](const NodeForm& node) {
    const Function* callee = calledFunction(node);
    size =
        std::min(size + 1 + (callee == nullptr ? 0 : expandedSize(*callee, depth + 1)), kEndless);
  });
  return entry->second = size;
}

ValueIds ModelImporter::importCall(const Site& site, const Function& function) {
  const NodeForm& call = site.node;
  // Whether a function or the standard op of the same name runs is up to the runtime.
  declineUnless(!isDefaultDomain(call.domain) && !function.hasUnknownParts &&
                call.subgraphs.empty());
  declineUnless(call.inputs.size() <= function.inputs.size() &&
                call.outputs.size() <= function.outputs.size());
  declineUnless(expandedSize(function, 0) < nodesLeft_ / 2);
  // The body may end up in the graph, under the model's opsets.
  for (const OpsetImport& opset : function.opsets) {
    const std::optional<int64_t> version = versionOf(opsets_, opset.domain);
    declineUnless(version ? version == opset.version : !isDefaultDomain(opset.domain));
    if (!version) opsets_.push_back(opset);
  }
  const auto known = layoutFunctions_.find(&function);
  if (known == layoutFunctions_.end() || !known->second) return importAsRegion(site, function);
  for (const auto& [name, value] : call.attributes)
    declineUnless(known->second->attributes.contains(name));
  declineUnless(call.outputs.size() == function.outputs.size());
  return importLaidOut(site, *known->second);
}

// The region's origin keeps the call itself. Its inputs and outputs only show which are omitted.
ValueIds ModelImporter::importAsRegion(const Site& site, const Function& function) {
  const NodeForm& call = site.node;
  std::vector<NodeForm> body = function.nodes;
  bindAttributes(body, call, function);
  Scope scope{.builder = Builder(graph_, graph_.addRegion()), .depth = site.scope.depth + 1};
  Node node{.def = &opNamed("call"),
            .origin = {call.name, call.domain, call.kind},
            .regions = {scope.builder.region()}};
  for (size_t i = 0; i < function.inputs.size(); ++i) {
    const ValueId operand = i < site.inputs.size() ? site.inputs[i] : ValueId::None;
    const std::string& name = function.inputs[i];
    scope.define(
        name, operand == ValueId::None ? operand : scope.builder.input(name, graph_[operand].type));
    if (operand != ValueId::None) node.operands.push_back(operand);
  }
  importNodes(body, scope);
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (call.outputs[i].empty()) continue;
    const ValueId result = scope.find(function.outputs[i]);
    declineUnless(result != ValueId::None);
    scope.builder.output({}, result);
  }
  graph_[scope.builder.region()].origin.extra = toBytes(call);

  return withGaps(site.scope.builder.insert(std::move(node)), namedPortsOf(call).results);
}

ValueIds ModelImporter::importLaidOut(Site site, const LayoutFunction& form) {
  Builder& builder = site.scope.builder;
  for (const auto& [i, layout] : form.layouts.operands) {
    declineUnless(i < std::ssize(site.inputs) && site.inputs[i] != ValueId::None);
    if (!builder.type(site.inputs[i]).ranked)
      site.inputs[i] =
          builder.add("assume_rank", {site.inputs[i]}, {{"rank", form.layout(layout).rank()}});
    declineUnless(builder.type(site.inputs[i]).rank() == form.layout(layout).rank());
  }
  const auto direct = mappings().channelsLastImports.find(form.kind);
  if (direct != mappings().channelsLastImports.end() && opset_ <= kNewestKnownOpset &&
      form.isChannelsLast() &&
      form.layouts == PortLayouts::channelsLast(builder.type(site.inputs[0]).rank())) {
    return applyMapping(direct->second, site, form.kind);
  }

  Site standard = site;
  for (const auto& [i, layout] : form.layouts.operands)
    standard.inputs[i] = toChannelsFirst(builder, site.inputs[i], form.layout(layout));
  ValueIds results = applyMapping(mappingFor(form.kind), standard, form.kind);
  declineUnless(!results.empty() && results[0] != ValueId::None);
  const NodeId producer = graph_[results[0]].producer;
  if (producer != NodeId::None && isSpatial(*graph_[producer].def) &&
      graph_[producer].results == results) {
    if (std::optional<Node> fitted =
            inLayouts(graph_[producer], form, site.inputs, standard.inputs))
      return builder.insert(std::move(*fitted));
  }
  for (const auto& [i, layout] : form.layouts.results) {
    if (i >= std::ssize(results) || results[i] == ValueId::None) continue;
    declineUnless(builder.type(results[i]).rank() == form.layout(layout).spatialRank() + 2);
    results[i] = fromChannelsFirst(builder, results[i], form.layout(layout));
  }
  return results;
}

}  // namespace reaxis::onnx
