#include "reaxis/io.h"

#include "core/support/check.h"
#include "frontends/driver/formats.h"
#include "frontends/driver/judged_write.h"
#include "frontends/driver/pipeline.h"
#include "frontends/driver/ports.h"

namespace reaxis {

Graph load(const std::filesystem::path& path, const LoadOptions& options) {
  OpRules rules(options.opRules);
  return aboutFile(path, [&] {
    Graph graph = inputFormat(path).read(path, options, rules);
    rules.report(path);
    if (options.freezeInitializers) freezeDefaults(graph);
    return graph;
  });
}

void save(const Graph& graph, const std::filesystem::path& path, const SaveOptions& options) {
  const Format format = outputFormat(path, options);
  aboutFile(path, [&] {
    Graph finished = graph;
    for (const Pass& pass : finishingPasses(format, false)) pass.run(finished);
    writeJudged(finished, format, path, options);
  });
}

}  // namespace reaxis
