// Writing lowers the graph step by step, and puts the result into the source's envelope.
#include <algorithm>
#include <set>

#include "core/ir/arenas.h"
#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "frontends/onnx/emit.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/external_data.h"
#include "frontends/onnx/facts.h"
#include "frontends/onnx/own_spellings.h"
#include "frontends/onnx/spell_views.h"
#include "passes/cleanup/cleanup.h"

namespace reaxis {
namespace onnx {
namespace {

constexpr int64_t kIrVersionWithFunctions = 8;

/// The IR version of the release that brought the opset, and at least one with functions.
int64_t irVersionFor(int opset) {
  if (opset <= 22) return std::max<int64_t>(kIrVersionWithFunctions, (opset - 1) / 2);
  return opset >= 28 ? 14 : std::min(opset, 25) - 12;
}

int firstOpsetToTry(const Graph& graph) {
  int opset = kDefaultOpset;
  const auto note = [&](const ValueIds& values) {
    for (ValueId value : values)
      opset = std::max(opset, opsetForTransposing(graph[value].type.dtype));
  };
  note(graph.body().arguments);
  graph.forEachNode([&](NodeId id) { note(graph[id].results); });
  return opset;
}

/// Drops the source's layout functions, but for those that opaque nodes or other functions call.
void dropLayoutFunctions(const Graph& graph, std::vector<Function>& functions) {
  std::set<std::pair<std::string, std::string>> called;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    if (isLayoutDomain(node.origin.domain) && (isOpaque(*node.def) || node.is("call")))
      called.emplace(node.origin.domain, node.origin.kind);
  });
  for (const Function& function : functions) {
    forEachNode(function.nodes,
                [&](const NodeForm& node) { called.emplace(node.domain, node.kind); });
  }
  std::erase_if(functions, [&](const Function& function) {
    return isLayoutDomain(function.domain) && !called.contains({function.domain, function.name});
  });
}

/// Imports each domain that is used, and drops those of layouts that no longer are.
void importDomains(Model& model, int opset) {
  // Text IR holds both, and either may have been edited.
  const int64_t imported = versionOf(model.opsets, "").value_or(opset);
  check(imported == opset, "expected the attribute \"{}\" to be the source model's {}, found {}",
        kOpsetAttribute, imported, opset);
  std::set<std::string> used;
  forEachNode(model.graph.nodes, [&](const NodeForm& node) { used.insert(node.domain); });
  OpsetImports inFunctions;
  for (const Function& function : model.functions) {
    if (isLayoutDomain(function.domain)) used.insert({"", function.domain});
    inFunctions.insert(inFunctions.end(), function.opsets.begin(), function.opsets.end());
  }
  if (model.opsets.empty()) used.insert("");
  std::erase_if(model.opsets, [&](const OpsetImport& import) {
    return (isLayoutDomain(import.domain) || import.domain == kRuntimeDomain) &&
           !used.contains(import.domain);
  });
  static_assert(kLayoutDomainVersion == 1);
  for (const std::string& domain : used) {
    if (versionOf(model.opsets, domain) || model.irVersion < 3) continue;
    const bool followsDefault = isDefaultDomain(domain) || domain == kRuntimeDomain;
    const int64_t other =
        versionOf(inFunctions, domain).value_or(versionOfOwnDomain(domain).value_or(1));
    model.opsets.push_back({domain, followsDefault ? opset : other});
  }
}

/// Raises the IR version where the model needs it, or else lists initializers as old ones want.
void settleIrVersion(Model& model) {
  if (!model.functions.empty())
    model.irVersion = std::max(model.irVersion, kIrVersionWithFunctions);
  forEachNode(model.graph.nodes, [&](const NodeForm& node) {
    for (const Subgraph& subgraph : node.subgraphs) {
      if (!subgraph.graph.initializers.empty())
        model.irVersion = std::max(model.irVersion, kIrVersionWithConstants);
    }
  });
  if (model.irVersion >= kIrVersionWithConstants) return;
  for (const Initializer& initializer : model.graph.initializers)
    model.graph.inputs.push_back({initializer.name, initializer.type});
}

Model exportModel(Graph graph, const Opset& opset, const OnnxWriteOptions& options) {
  std::optional<Model> envelope = loadEnvelope(graph);
  const bool fromOnnx = envelope.has_value();
  Model model = fromOnnx ? std::move(*envelope) : Model{irVersionFor(opset.version)};
  if (model.irVersion < kIrVersionWithConstants) model.graph.initializers.clear();
  removeDeadNodes(graph);
  std::vector<bool> wasOpaque(graph.nodeCount());
  graph.forEachNode([&](NodeId id) { wasOpaque[indexOf(id)] = isOpaque(*graph[id].def); });
  dropLayoutFunctions(graph, model.functions);
  for (Function& function : Lowering(graph, opset, options, model.functions).run())
    model.functions.push_back(std::move(function));
  spellViews(graph, opset);
  model.graph = emitGraph(graph, fromOnnx ? &model.graph : nullptr, wasOpaque);
  settleIrVersion(model);
  importDomains(model, opset.version);
  return model;
}

Model exportAtOldestOpset(Graph graph, const OnnxWriteOptions& options) {
  if (const std::optional<int> fixed = fixedOpset(graph))
    return exportModel(std::move(graph), {*fixed, true}, options);
  for (int version = firstOpsetToTry(graph);;) {
    try {
      return exportModel(graph, {version, false}, options);
    } catch (const NeedsOpset& need) {
      version = need.version;
    }
  }
}

}  // namespace
}  // namespace onnx

void writeOnnx(Graph graph, const Writable& output, const OnnxWriteOptions& options,
               const ModelMetadata& metadata) {
  const auto place = [&] { return output.name().string(); };
  const bool isFromOnnx = onnx::hasEnvelope(graph);
  const bool hadExternalData = graph.attributes.has(onnx::kExternalDataAttribute);
  Arenas::forgetPast(graph);
  onnx::Model model =
      withContext(place, [&] { return onnx::exportAtOldestOpset(std::move(graph), options); });
  if (!isFromOnnx) onnx::addMetadata(model, metadata);
  const onnx::Encoded bytes = withContext(place, [&] { return onnx::encodeModel(model); });
  const bool isTooLarge = bytes.size() >= INT32_MAX;
  if (output.isFile() && (isTooLarge || hadExternalData))
    return onnx::writeWithExternalData(model, output.name());
  output.write([&](const Writable::Append& append) {
    check(!isTooLarge, "a model of over 2 GB needs a second file for its weights; give it a path");
    append.expect(bytes.size());
    bytes.write(append);
  });
}

}  // namespace reaxis
