#include <spdlog/spdlog.h>

#include <unordered_set>

#include "core/check.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/external_data.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/onnx.h"
#include "passes/cleanup.h"

namespace reaxis {
namespace onnx {
namespace {

/// What a file that is no ONNX model looks like, or "".
std::string_view lookalike(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 4096);
  const auto has = [&](std::string_view text) { return head.find(text) != std::string_view::npos; };
  const auto hasAt = [&](size_t offset, std::string_view text) {
    return head.size() > offset && head.substr(offset).starts_with(text);
  };
  if (head.empty()) return "an empty file";
  if (head.starts_with("version https://git-lfs"))
    return "a Git LFS pointer; `git lfs pull` fetches the model";
  if (head.starts_with("PK\3\4"))
    return has("data.pkl") || has("/data/")
               ? "a PyTorch checkpoint; export it with torch.onnx.export"
               : "a zip archive, such as a PyTorch checkpoint or a Keras model";
  if (head[0] == '\x80')
    return "a pickle, such as a PyTorch checkpoint; export it with torch.onnx.export";
  if (head.starts_with("\x89HDF")) return "an HDF5 file, such as a Keras model";
  if (hasAt(4, "TFL3")) return "a TFLite model";
  if (hasAt(4, "ORTM")) return "a model in ONNX Runtime's own format";
  if (hasAt(8, "{\"")) return "a safetensors file, which holds only weights";
  if (head.starts_with("\x08\x01\x12") && has("serve"))
    return "a TensorFlow SavedModel; convert it with tf2onnx";
  if (head[0] == '\n' && (has("Placeholder") || has("\x12\x05"
                                                    "Const")))
    return "a TensorFlow graph; convert it with tf2onnx";
  if (has("ir_version:")) return "ONNX's text syntax; onnx.parser.parse_model makes a model of it";
  if (has("<html") || has("<!DOCTYPE")) return "a web page";
  return "";
}

Model decodeFile(const MappedFile& file, ExternalReader& external) {
  try {
    return decodeModel(file, [&](const ExternalPlace& place) { return external.load(place); });
  } catch (const Error&) {
    const std::string_view other = lookalike(file.text());
    check(other.empty(), "expected an ONNX model, found what looks like {}", other);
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

Graph importModel(const Model& model, OpRules& rules, bool freezeInitializers) {
  // Before IR version 3 there were no opset imports.
  const std::optional<int64_t> opset =
      model.irVersion < 3 ? versionOf(model.opsets, "").value_or(1) : versionOf(model.opsets, "");
  check(opset.value_or(1) >= 1, "expected an opset of 1 or more, found {}", opset.value_or(1));
  for (const bool trustValueInfo : {true, false}) {
    Graph graph;
    if (opset) graph.attributes.set(kOpsetAttribute, *opset);
    ModelImporter importer(model, graph, rules, trustValueInfo);
    try {
      importer.run(freezeInitializers);
      return graph;
    } catch (const Error&) {
      if (!importer.usedValueInfo()) throw;
    }
  }
  throw InternalError("value_info was used although it is not trusted");
}

Graph readModel(const MappedFile& file, const std::filesystem::path& path, OpRules& rules,
                const OnnxReadOptions& options) {
  ExternalReader external(path, options.allowExternalLinks);
  Model model = decodeFile(file, external);
  Graph graph = importModel(model, rules, options.freezeInitializers);
  removeDeadNodes(graph);
  if (external.wasUsed()) graph.attributes.set(kExternalDataAttribute, true);
  storeEnvelope(graph, envelopeOf(std::move(model)));
  if (const int opset = fixedOpset(graph).value_or(0); opset > kNewestKnownOpset) {
    spdlog::warn("{}: opset {} is newer than {}, so its ops are left as they are", path.string(),
                 opset, kNewestKnownOpset);
  }
  return graph;
}

}  // namespace
}  // namespace onnx

Graph readOnnx(const std::filesystem::path& path, OpRules& rules, const OnnxReadOptions& options) {
  const MappedFile file = mapFile(path);
  return withContext([&] { return path.string(); },
                     [&] { return onnx::readModel(file, path, rules, options); });
}

}  // namespace reaxis
