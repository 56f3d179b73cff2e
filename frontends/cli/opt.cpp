// reaxis opt: any passes on any model.
#include "core/support/check.h"
#include "frontends/cli/commands.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/convert.h"
#include "passes/profile/profile_target.h"
#include "passes/registry/pipeline_syntax.h"
#include "reaxis/text.h"

namespace reaxis::cli {
namespace {

void listPasses() {
  for (const PassInfo& pass : registeredPasses()) {
    fmt::print("{:20}{}\n", pass.name + ' ', pass.summary);
    for (const auto& [option, help] : pass.options) fmt::print("    {:16}{}\n", option + '=', help);
  }
}

}  // namespace

void optCommand(const OptFlags& flags) {
  if (flags.listPasses) return listPasses();
  if (flags.input.empty()) throw UsageError({"expected a model, or - for standard input"});
  // Bad flags are reported before a large model is read.
  const std::string output = flags.output.empty() ? "-" : flags.output;
  SaveOptions saving = flags.save;
  PassOptions defaults;
  if (!saving.target.empty()) {
    blameOption({Setting::Target}, [&] { targetNamed(saving.target); });
    defaults.emplace_back("target", saving.target);
  }
  // Text IR and pictures can show the graph of any target.
  if (!outputFormat(output, {}).target.create) saving.target.clear();
  outputFormat(output, saving);
  PassManager manager;
  for (const std::string& pipeline : flags.pipelines) {
    for (Pass& pass : blameOption({"--passes"}, [&] { return parsePipeline(pipeline, defaults); }))
      manager.add(std::move(pass));
  }
  PassPrinter printer(flags.dumps);
  ConvertOptions options = parseConversion(
      {.inputShapes = flags.inputShapes, .load = flags.load, .interface = flags.interface});
  options.progress = nullptr;
  options.observers = {printer.observer()};

  Graph graph = load(flags.input, loadOptionsOf(options));
  changeInterface(graph, options);
  fixExtents(graph, options);
  manager.observe(printer.observer()).run(graph);
  printer.printTimings();
  if (flags.output.empty()) return fmt::print("{}", dump(graph));
  save(graph, flags.output, saving);
}

}  // namespace reaxis::cli
