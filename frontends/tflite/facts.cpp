// A model's metadata, which is its description, its named buffers and its appended archive, and its
// inventory.
#include "frontends/tflite/facts.h"

#include <set>

#include "core/support/permutation.h"
#include "frontends/common/files.h"
#include "frontends/tflite/archive.h"
#include "frontends/tflite/flatbuffer.h"
#include "frontends/tflite/interface.h"
#include "frontends/tflite/tflite.h"

namespace reaxis {
namespace tflite {
namespace {

constexpr std::string_view kArchiveName = "appended.zip";
/// Before the name of an entry from another format that a runtime would take for one of its own.
constexpr std::string_view kForeignPrefix = "foreign.";

/// Such an entry describes one file to the runtime, and says nothing to users.
bool isForRuntime(std::string_view name) {
  constexpr std::array<std::string_view, 7> kNames = {
      "buffer_location",          "CONVERSION_METADATA",        "keep_stablehlo_constant",
      "min_runtime_version",      "model_control_dependencies", "OfflineMemoryAllocation",
      "reduced_precision_support"};
  return contains(kNames, name);
}

std::string bytesIn(const Tensor& list) { return std::string(MappedFile{list.bytes()}.text()); }

Tensor byteList(const std::string& bytes) {
  return Tensor::build(DType::U8, {std::ssize(bytes)}, [&](std::span<std::byte> out) {
    std::ranges::copy(std::as_bytes(std::span(bytes)), out.begin());
  });
}

}  // namespace

void addMetadata(Model& model, const ModelMetadata& metadata) {
  if (!metadata.description.empty()) model.description = metadata.description;
  for (const auto& [name, bytes] : metadata.entries) {
    const Tensor data = byteList(bytes);
    if (name == kArchiveName && findArchive(data.bytes())) {
      model.archive = data;
    } else {
      model.metadata.push_back(
          {std::string(isForRuntime(name) ? kForeignPrefix : "") + name, data});
    }
  }
}

}  // namespace tflite

ModelMetadata tfliteMetadataOf(const Graph& graph) {
  using namespace tflite;
  const Model shell = rememberedShell(graph).value_or(Model());
  ModelMetadata metadata = {shell.description == kOwnDescription ? "" : shell.description};
  for (const auto& [name, data] : shell.metadata) {
    const bool isForeign =
        name.starts_with(kForeignPrefix) && isForRuntime(name.substr(kForeignPrefix.size()));
    if (!isForRuntime(name))
      metadata.entries.emplace_back(name.substr(isForeign ? kForeignPrefix.size() : 0),
                                    bytesIn(data));
  }
  if (shell.archive) metadata.entries.emplace_back(kArchiveName, bytesIn(*shell.archive));
  return metadata;
}

Inventory tfliteInventoryOf(const Readable& source) {
  const tflite::Model model = tflite::decode(source.contents());
  Inventory inventory;
  std::set<const std::byte*> buffers;
  for (const tflite::Subgraph& subgraph : model.subgraphs) {
    for (const tflite::Operator& op : subgraph.operators)
      ++inventory.operators[op.code == "CUSTOM" ? op.customCode : op.code];
    for (const tflite::TensorInfo& tensor : subgraph.tensors) {
      if (tensor.data && buffers.insert(tensor.data->bytes().data()).second)
        inventory.weightBytes += tensor.data->byteSize();
    }
  }
  return inventory;
}

}  // namespace reaxis
