#include <spdlog/spdlog.h>

#include <unordered_set>

#include "core/support/check.h"
#include "frontends/common/lookalike.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/external_data.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/onnx.h"
#include "passes/cleanup/cleanup.h"

namespace reaxis {
namespace onnx {
namespace {

Model decodeFile(const MappedFile& file, ExternalReader& external) {
  try {
    return decodeModel(file, [&](const ExternalPlace& place) { return external.load(place); });
  } catch (const Error&) {
    refuseLookalike(file.text(), "an ONNX model");
    throw;
  }
}

/// Takes from `model` what the graph does not hold.
Model envelopeOf(Model model) {
  GraphForm shell = shellOf(model.graph);
  std::unordered_set<std::string_view> inputs;
  for (const ValueInfo& input : shell.inputs) inputs.insert(input.name);
  // The defaults of inputs that Port::fallback cannot hold.
  for (Initializer& initializer : model.graph.initializers) {
    if (!initializer.data && inputs.contains(initializer.name))
      shell.initializers.push_back(std::move(initializer));
  }
  model.graph = std::move(shell);
  return model;
}

Graph importModel(const Model& model, OpRules& rules, const OnnxReadOptions& options) {
  // Before IR version 3 there were no opset imports.
  const std::optional<int64_t> opset =
      model.irVersion < 3 ? versionOf(model.opsets, "").value_or(1) : versionOf(model.opsets, "");
  check(opset.value_or(1) >= 1, "expected an opset of 1 or more, found {}", opset.value_or(1));
  for (const bool trustValueInfo : {true, false}) {
    Graph graph;
    if (opset) graph.attributes.set(kOpsetAttribute, *opset);
    ModelImporter importer(model, graph, rules, trustValueInfo);
    try {
      importer.run(options.freezeInitializers, options.inputShapes);
      return graph;
    } catch (const Error&) {
      if (!importer.usedValueInfo()) throw;
    }
  }
  throw InternalError("value_info was used although it is not trusted");
}

Graph readModel(const MappedFile& file, const Readable& source, OpRules& rules,
                const OnnxReadOptions& options) {
  ExternalReader external(source, options.allowExternalLinks);
  Model model = decodeFile(file, external);
  Graph graph = importModel(model, rules, options);
  removeDeadNodes(graph);
  if (external.wasUsed()) graph.attributes.set(kExternalDataAttribute, true);
  storeEnvelope(graph, envelopeOf(std::move(model)));
  if (const int opset = fixedOpset(graph).value_or(0); opset > kNewestKnownOpset) {
    spdlog::warn("{}: opset {} is newer than {}, so its ops are left as they are",
                 source.name().string(), opset, kNewestKnownOpset);
  }
  return graph;
}

}  // namespace
}  // namespace onnx

Graph readOnnx(const Readable& source, OpRules& rules, const OnnxReadOptions& options) {
  const MappedFile file = source.contents();
  return withContext([&] { return source.name().string(); },
                     [&] { return onnx::readModel(file, source, rules, options); });
}

}  // namespace reaxis
