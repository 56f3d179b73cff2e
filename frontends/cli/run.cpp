// reaxis run: a model on the reference evaluator.
#include <algorithm>
#include <set>

#include "core/support/check.h"
#include "core/support/quoting.h"
#include "core/tensor/strided.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/files.h"
#include "frontends/common/npy.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/formats.h"
#include "frontends/driver/made_up_inputs.h"
#include "frontends/driver/ports.h"
#include "frontends/onnx/definitions.h"
#include "frontends/syntax/tensor_data.h"
#include "passes/cleanup/symbols.h"

namespace reaxis::cli {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxPrinted = 256;
constexpr int64_t kPreviewed = 8;

/// NAME=FILE, or FILE for a graph with one input. Both may hold '=', so the names decide.
std::pair<std::string, std::string> splitInput(const Graph& graph, const std::string& text) {
  for (const Port& port : graph.inputs) {
    if (text.starts_with(port.name + '=')) return {port.name, text.substr(port.name.size() + 1)};
  }
  const size_t equals = text.find('=');
  if (equals != std::string::npos) portNamed(graph.inputs, text.substr(0, equals), "input");
  check(graph.inputs.size() == 1, "expected NAME=FILE.npy, found '{}'", text);
  return {graph.inputs[0].name, text};
}

std::string valuesText(const Tensor& data) {
  if (!isComputable(data.dtype())) return text::elementsText(data);
  if (data.size() <= kMaxPrinted) return text::elementListText(data);
  std::string start = text::elementListText(copyStrided(data, {{kPreviewed}, {1}}));
  return start.insert(start.size() - 1, ", ...");
}

/// A model's names never choose the folder, and never name two outputs alike.
std::vector<fs::path> outputPaths(const Graph& graph, const fs::path& output) {
  std::error_code ignored;
  if (lowerCase(output.extension().string()) == ".npy" || fs::is_other(output, ignored)) {
    if (graph.outputs.size() == 1) return {output};
    throw UsageError(
        {Setting::Output, fmt::format(": expected a folder for the model's {} outputs, found {}",
                                      graph.outputs.size(), output.string())});
  }
  std::vector<fs::path> paths;
  std::set<std::string> taken;
  for (const Port& port : graph.outputs) {
    std::string name = port.name.empty() ? "output" : port.name.substr(0, 200);
    std::ranges::replace_if(name, std::not_fn(isWordCharacter), '_');
    if (!taken.insert(name).second) name += fmt::format("-{}", paths.size());
    paths.push_back(output / (name + ".npy"));
  }
  return paths;
}

void saveOutput(const Tensor& data, const fs::path& path) {
  // If this fails, so does the writing, which says why.
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  writeNpy(data, path);
}

}  // namespace

NamedTensors inputData(const Graph& graph, const DataFlags& flags,
                       const std::map<std::string, NoiseRange>& ranges) {
  const SymbolSizes sizes = parseSizes(Setting::Dim, flags.dims);
  blameOption({Setting::Dim}, [&] { checkFixedSizes(graph, sizes); });
  NamedTensors given = flags.arrays;
  for (const auto& array : given)
    blameOption({Setting::Input}, [&] { portNamed(graph.inputs, array.first, "input"); });
  for (const std::string& text : flags.inputs) {
    const auto [name, file] =
        blameOption({Setting::Input}, [&] { return splitInput(graph, text); });
    if (!given.emplace(name, readNpy(Readable::file(file))).second) {
      throw UsageError({Setting::Input, fmt::format(": '{}' is given twice", name)});
    }
  }
  return completedInputs(graph, std::move(given), sizes, flags.seed, {}, ranges);
}

void runCommand(const RunFlags& flags) {
  Graph graph = load(flags.model, flags.load);
  onnx::expandDefinitions().run(graph);
  const bool saves = !flags.output.empty();
  const std::vector<fs::path> paths = saves ? outputPaths(graph, flags.output) : decltype(paths){};
  for (const fs::path& path : paths) {
    // So that no output is replaced before another is refused.
    std::error_code ignored;
    if (fs::exists(path, ignored)) checkWritable(path);
  }
  showProgress("running " + flags.model);
  const std::vector<Tensor> results = evaluate(graph, inputData(graph, flags.data));
  clearProgress();
  for (size_t i = 0; i < results.size(); ++i) {
    Type type = results[i].type();
    type.axisNames = graph[graph.body().results[i]].type.axisNames;
    if (saves) saveOutput(results[i], paths[i]);
    fmt::print("{}: {} {}\n", quotedIfNeeded(graph.outputs[i].name), type,
               saves ? "in " + paths[i].string() : valuesText(results[i]));
  }
}

}  // namespace reaxis::cli
