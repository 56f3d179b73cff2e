#include "reaxis/io.h"

#include "core/support/check.h"
#include "frontends/driver/formats.h"
#include "frontends/driver/ports.h"

namespace reaxis {
namespace {

/// Makes every Error from `body` start with the file's path, once.
template <class Body>
auto aboutFile(const std::filesystem::path& path, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(path.string() + ':')) throw;
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace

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
  const Format& format = outputFormat(path, options);
  aboutFile(path, [&] { format.write(graph, path, options); });
}

}  // namespace reaxis
