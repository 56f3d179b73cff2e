#include "frontends/tflite/export/exporter.h"
#include "frontends/tflite/export/storage.h"
#include "frontends/tflite/facts.h"
#include "frontends/tflite/flatbuffer.h"
#include "frontends/tflite/interface.h"
#include "frontends/tflite/names.h"
#include "frontends/tflite/operations.h"
#include "frontends/tflite/tflite.h"

namespace reaxis {
namespace {

using namespace tflite;

void store(Subgraph& subgraph, const Graph& graph, const TfliteOptions& options) {
  removeUnused(subgraph);
  if (options.float16Weights || cameWithFloat16Weights(graph))
    halveWeights(subgraph, options.float16Weights);
  for (Operator& op : subgraph.operators) op.version = versionOf(subgraph, op);
}

}  // namespace

void writeTflite(const Graph& graph, const Writable& output, const TfliteOptions& options) {
  Model model = exportEntries(graph, [&](const Graph& entry, const Subgraph& ports) {
    Model written = exportGraph(entry, ports);
    for (Subgraph& subgraph : written.subgraphs) store(subgraph, graph, options);
    return written;
  });
  if (!rememberedShell(graph)) addMetadata(model, options.metadata);
  for (Subgraph& subgraph : model.subgraphs) guardSharedMemory(subgraph);
  nameTensors(model);
  noteOldestRuntime(model);
  if (options.inspect) options.inspect(programOf(model));
  output.write([&](const Writable::Append& append) {
    const auto write = [&](std::span<const std::byte> bytes) {
      append({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    };
    encode(model, write, kLargestFlatBuffer, append.expect);
  });
}

}  // namespace reaxis
