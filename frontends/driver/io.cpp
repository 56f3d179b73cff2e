#include "reaxis/io.h"

#include "core/support/check.h"
#include "frontends/driver/entry_points.h"
#include "frontends/driver/formats.h"
#include "frontends/driver/judged_write.h"
#include "frontends/driver/pipeline.h"
#include "frontends/driver/ports.h"

namespace reaxis {

Graph loadFrom(const Readable& model, const LoadOptions& options) {
  OpRules rules(options.opRules);
  return aboutFile(model.name(), [&] {
    Graph graph = inputFormat(model.name()).read(model, options, rules);
    rules.report(model.name());
    if (options.freezeInitializers) freezeDefaults(graph);
    return graph;
  });
}

Graph load(const std::filesystem::path& path, const LoadOptions& options) {
  return loadFrom(Readable::file(path), options);
}

Graph loadBytes(std::string_view model, const LoadOptions& options) {
  return loadFrom(modelInMemory(model), options);
}

void saveTo(const Graph& graph, const Writable& output, const SaveOptions& options) {
  const Format format = outputFormat(output.name(), options);
  aboutFile(output.name(), [&] {
    verify(graph);
    Graph finished = graph;
    for (const Pass& pass : finishingPasses(format, false)) pass.run(finished);
    writeJudged(finished, format, output, options);
  });
}

void save(const Graph& graph, const std::filesystem::path& path, const SaveOptions& options) {
  saveTo(graph, Writable::file(path), options);
}

std::string saveBytes(const Graph& graph, const std::string& format, const SaveOptions& options) {
  std::string bytes;
  saveTo(graph, resultInMemory(bytes, format), options);
  return bytes;
}

}  // namespace reaxis
