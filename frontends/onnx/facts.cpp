// A model's metadata, which is its doc_string and its metadata_props, and its inventory.
#include <boost/algorithm/hex.hpp>
#include <set>

#include "core/support/check.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/external_data.h"
#include "frontends/onnx/facts.h"
#include "frontends/onnx/onnx.h"

namespace reaxis {
namespace onnx {
namespace {

/// A property holds text, so other bytes are hexadecimal digits under a name that starts so.
constexpr std::string_view kHexPrefix = "reaxis.hex.";

int64_t storedBytes(const Tensor& data) { return packedSize(data.dtype(), data.size()); }

void tallyNodes(const std::vector<NodeForm>& nodes, Inventory& inventory);

void tallyGraph(const GraphForm& graph, Inventory& inventory) {
  for (const Initializer& initializer : graph.initializers) {
    inventory.weightBytes +=
        initializer.data ? storedBytes(*initializer.data) : std::ssize(initializer.rest);
  }
  tallyNodes(graph.nodes, inventory);
}

void tallyNodes(const std::vector<NodeForm>& nodes, Inventory& inventory) {
  for (const NodeForm& node : nodes) {
    ++inventory.operators[qualifiedKind(node)];
    for (const auto& [name, value] : node.attributes) {
      if (const auto* data = value.getIf<Tensor>()) inventory.weightBytes += storedBytes(*data);
    }
    for (const Subgraph& subgraph : node.subgraphs) tallyGraph(subgraph.graph, inventory);
  }
}

}  // namespace

void addMetadata(Model& model, const ModelMetadata& metadata) {
  ModelMetadata properties = {printable(metadata.description)};
  std::set<std::string> taken;
  for (auto [name, bytes] : metadata.entries) {
    if (!isText(name)) name = printable(name);
    if (!isText(bytes)) {
      name.insert(0, kHexPrefix);
      bytes = boost::algorithm::hex_lower(bytes);
    }
    // ONNX wants each name once, and TFLite does not.
    while (!taken.insert(name).second) name += '_';
    properties.entries.emplace_back(name, bytes);
  }
  addProperties(model, properties);
}

}  // namespace onnx

ModelMetadata onnxMetadataOf(const Graph& graph) {
  ModelMetadata metadata = onnx::propertiesOf(onnx::loadEnvelope(graph).value_or(onnx::Model()));
  for (auto& [name, bytes] : metadata.entries) {
    if (!name.starts_with(onnx::kHexPrefix) || bytes.size() % 2 != 0 ||
        bytes.find_first_not_of("0123456789abcdef") != std::string::npos) {
      continue;
    }
    name.erase(0, onnx::kHexPrefix.size());
    bytes = boost::algorithm::unhex(bytes);
  }
  return metadata;
}

Inventory onnxInventoryOf(const Readable& source, bool allowExternalLinks) {
  onnx::ExternalReader external(source, allowExternalLinks);
  const onnx::Model model = onnx::decodeModel(
      source.contents(), [&](const onnx::ExternalPlace& place) { return external.load(place); });
  Inventory inventory;
  onnx::tallyGraph(model.graph, inventory);
  return inventory;
}

}  // namespace reaxis
