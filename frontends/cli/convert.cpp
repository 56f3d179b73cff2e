// reaxis convert: its flags as options, and its summary.
#include "core/support/check.h"
#include "core/support/quoting.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/npy.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/formats.h"
#include "frontends/report/fit_wording.h"
#include "frontends/report/form_wording.h"
#include "frontends/report/json.h"
#include "passes/layout/movement.h"
#include "passes/registry/option_syntax.h"
#include "passes/registry/pipeline_syntax.h"

namespace reaxis::cli {
namespace {

/// [NAME=]FILE. Both may hold '=', so the longest ending that names a file decides.
std::pair<std::string, std::string> splitAtFile(const std::string& text) {
  std::error_code ignored;
  for (size_t start = 0;;) {
    const size_t next = text.find('=', start);
    if (next == std::string::npos || std::filesystem::exists(text.substr(start), ignored))
      return {text.substr(0, start == 0 ? 0 : start - 1), text.substr(start)};
    start = next + 1;
  }
}

/// The values of a flag that each give a name and something for it.
template <class Parse>
auto parseByName(Setting setting, const Strings& values, Parse&& parse) {
  return blameOption({setting}, [&] {
    std::map<std::string, decltype(parse("").second)> parsed;
    for (const std::string& value : values) {
      const auto [entry, isNew] = parsed.insert(parse(value));
      check(isNew, "'{}' is given twice", entry->first);
    }
    return parsed;
  });
}

std::vector<PortLayout> parsePortLayouts(const Strings& values) {
  std::vector<PortLayout> wishes;
  for (const std::string& value : values) wishes.push_back(parsePortLayout(value));
  return wishes;
}

/// A pass with the option `target` gets the conversion's, as in `opt`.
std::vector<Pass> parsePasses(Setting setting, const Strings& pipelines, const SaveOptions& save) {
  PassOptions defaults;
  if (!save.target.empty()) defaults.emplace_back("target", save.target);
  std::vector<Pass> passes;
  for (const std::string& pipeline : pipelines) {
    for (Pass& pass : blameOption({setting}, [&] { return parsePipeline(pipeline, defaults); }))
      passes.push_back(std::move(pass));
  }
  return passes;
}

InterfaceOptions parseInterface(const InterfaceFlags& flags) {
  return {.startAt = flags.startAt,
          .stopAt = flags.stopAt,
          .renames = parseByName(Setting::Rename, flags.renames, parseRename),
          .inputTypes = parseByName(Setting::InputType, flags.inputTypes, parsePortType),
          .outputTypes = parseByName(Setting::OutputType, flags.outputTypes, parsePortType),
          .reversedChannels = flags.reversedChannels,
          .means = parseByName(Setting::Mean, flags.means, parseNumbers),
          .deviations = parseByName(Setting::Std, flags.deviations, parseNumbers)};
}

void printSummary(const ConvertSummary& summary, const std::string& output) {
  std::FILE* stream = isStandardStream(output) ? stderr : stdout;
  fmt::print(stream, "wrote {} in {}\n", output, summary.layout);
  fmt::print(stream, "transposes:  {} -> {}\n", summary.before.transposes,
             summary.after.transposes);
  fmt::print(stream, "bytes moved: {} -> {}\n", bytesText(summary.before.bytes),
             bytesText(summary.after.bytes));
  if (!summary.report.forms.empty())
    fmt::print(stream, "forms:       {}\n", report::formsText(summary.report.forms));
  if (summary.largestError) {
    fmt::print(stream, "verified:    largest error {:.3g}\n", *summary.largestError);
  }
  if (summary.fit) fmt::print(stream, "target:      {}\n", report::fitText(*summary.fit));
  for (const std::string& note : summary.report.notes) {
    fmt::print(stream, "note: {}\n", printable(note));
  }
}

}  // namespace

SymbolSizes parseSizes(Setting setting, const Strings& values) {
  return parseByName(setting, values, parseSymbolSize);
}

NamedTensors readInputs(const Strings& values) {
  NamedTensors inputs;
  for (const auto& [name, file] : parseByName(Setting::Input, values, splitAtFile))
    inputs.emplace(name, readNpy(Readable::file(file)));
  return inputs;
}

ConvertOptions parseConversion(const ConversionFlags& flags) {
  return {.layout = {.to = flags.to,
                     .perOp = parseByName(Setting::Layout, flags.layouts, parseOpLayouts),
                     .inputs = parsePortLayouts(flags.inputLayouts),
                     .outputs = parsePortLayouts(flags.outputLayouts),
                     .assumedSizes = parseSizes(Setting::Assume, flags.assumed),
                     .forms = !flags.noForms,
                     .padChannels = flags.padChannels},
          .dims = parseSizes(Setting::Dim, flags.dims),
          .inputShapes = parseByName(Setting::InputShape, flags.inputShapes, parseInputShape),
          .load = flags.load,
          .save = flags.save,
          .progress = showProgress,
          .beforeLayout = parsePasses(Setting::BeforeLayout, flags.beforeLayout, flags.save),
          .afterLayout = parsePasses(Setting::AfterLayout, flags.afterLayout, flags.save),
          .interface = parseInterface(flags.interface)};
}

void convertCommand(const ConvertFlags& flags) {
  if (flags.output.empty()) throw UsageError({Setting::Output, ": expected a file name"});
  if (flags.report.json && isStandardStream(flags.output))
    throw UsageError({"--json: standard output is taken by the model"});
  ConvertOptions options = parseConversion(flags.conversion);
  const bool dumps = flags.dumps != DumpFlags{};
  PassPrinter printer(flags.dumps,
                      dumps ? conversionFormat(flags.input, flags.output, options.save) : Format{});
  options.verify = flags.verify;
  options.inputs = readInputs(flags.inputs);
  if (dumps) options.observers.push_back(printer.observer());
  // The result would land in the middle of the line of progress.
  if (isStandardStream(flags.output)) options.progress = nullptr;
  const Explanation done =
      flags.report.json || !flags.report.page.empty()
          ? explain(flags.input, {options, "", flags.output, flags.report.page})
          : Explanation{convert(flags.input, flags.output, options)};
  clearProgress();
  printer.printTimings();
  if (flags.report.json) return fmt::print("{}", report::explanationJson(done));
  printSummary(done.summary, flags.output);
}

}  // namespace reaxis::cli
