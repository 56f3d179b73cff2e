#include "frontends/driver/convert.h"

#include "core/ir/arenas.h"
#include "core/layout/named_layout.h"
#include "core/support/check.h"
#include "frontends/common/files.h"
#include "frontends/common/kept_domain.h"
#include "frontends/common/option_error.h"
#include "frontends/common/state_ports.h"
#include "frontends/driver/entry_points.h"
#include "frontends/driver/judged_write.h"
#include "frontends/driver/pipeline.h"
#include "frontends/driver/ports.h"
#include "frontends/driver/verification.h"
#include "frontends/onnx/definitions.h"
#include "passes/cleanup/symbols.h"
#include "passes/cleanup/valid_sizes.h"
#include "passes/layout/pins.h"
#include "passes/legalize/assumptions.h"
#include "passes/profile/profile.h"
#include "passes/quantize/float_work.h"
#include "passes/target/refusals.h"

namespace reaxis {
namespace {

std::string dataLayout(const std::string& name) { return NamedLayout(name, "NC").name(); }

std::map<std::string, OpLayouts> normalized(const std::map<std::string, OpLayouts>& perOp) {
  std::map<std::string, OpLayouts> result;
  for (const auto& [op, layouts] : perOp) {
    result[lowerCase(op)] = {
        dataLayout(layouts.data),
        layouts.kernel.empty() ? "" : NamedLayout(layouts.kernel, "OI").name()};
  }
  return result;
}

void normalize(std::vector<PortLayout>& wishes) {
  for (PortLayout& wish : wishes) {
    wish.layout = lowerCase(wish.layout) == "auto" ? "auto" : dataLayout(wish.layout);
  }
}

void checkNames(const Graph& graph, const ConvertOptions& options) {
  const auto checkPorts = [](const std::vector<PortLayout>& wishes, const std::vector<Port>& ports,
                             const std::string& kind) {
    for (const PortLayout& wish : wishes) {
      if (wish.name.empty()) continue;
      blameOption({kind == "input" ? Setting::InputLayout : Setting::OutputLayout},
                  [&] { portNamed(ports, wish.name, kind); });
    }
  };
  checkPorts(options.layout.inputs, graph.inputs, "input");
  checkPorts(options.layout.outputs, graph.outputs, "output");
  blameOption({Setting::Dim}, [&] { checkFixedSizes(graph, options.dims); });
  blameOption({Setting::Assume}, [&] { checkAssumedSizes(graph, options.layout.assumedSizes); });
}

/// How many parts of a refused graph can be written once its inputs' extents are fixed.
int partsThatSizesSettle(Graph graph, const SymbolSizes& sizes, int refused, const Format& format,
                         const ConvertOptions& options) {
  try {
    convertGraph(graph, format, {.layout = {.to = options.layout.to}, .dims = sizes});
    runPasses(graph, finishingPasses(format), {});
    format.write(graph, Writable::nowhere(), options.save, nullptr);
    return refused;
  } catch (const RefusedModel& rest) {
    return refused - rest.parts();
  } catch (const Error&) {
    return 0;
  }
}

/// A line for the end of a refusal, if fixed sizes would help.
Phrase hintAtSizes(const Graph& graph, int refused, const Format& format,
                   const ConvertOptions& options) {
  const SymbolSizes valid = findValidSizes(graph, {}, options.layout.assumedSizes);
  SymbolSizes sizes;
  for (ValueId input : graph.body().arguments) {
    for (const Dim& extent : graph[input].type.shape) {
      const std::string* symbol = extent.symbolName();
      if (symbol != nullptr && valid.contains(*symbol)) sizes.emplace(*symbol, valid.at(*symbol));
    }
  }
  const int settled =
      sizes.empty() ? 0 : partsThatSizesSettle(graph, sizes, refused, format, options);
  if (settled <= 0) return {};
  Strings names;
  for (const auto& [name, size] : sizes) names.push_back(name);
  return {settled == refused ? "\nall" : fmt::format("\n{} of them", settled),
          " can be written once ", Setting::Dim,
          fmt::format(" fixes the sizes of: {}", fmt::join(names, ", "))};
}

/// It differs from the format that was converted for if the output is a picture.
Format writtenFormat(const Format& format, const Writable& output, const SaveOptions& options) {
  const bool isSame =
      output.isNowhere() || lowerCase(output.name().extension().string()) == format.extension;
  return isSame ? format : outputFormat(output.name(), options);
}

/// Adds to the summary what only the finished graph tells. `source` is for the decisions.
void finishAndWrite(Graph& graph, const Graph& source, const Format& format, const Writable& output,
                    const ConvertOptions& options, ConvertSummary& summary) {
  const Format written = writtenFormat(format, output, options.save);
  aboutFile(output.name(), [&] {
    try {
      runPasses(graph, finishingPasses(written), options);
      if (options.decisions) summary.decisions = findDecisions(source, graph, summary.report);
      if (const auto note = written.fusing.empty() ? std::nullopt : describeFloatWork(graph))
        summary.report.notes.push_back(*note);
      if (const auto note = describeAssumptions(graph)) summary.report.notes.push_back(*note);
      announce(options, "writing " + output.name().string());
      summary.fit = writeJudged(graph, written, output, options.save);
    } catch (const RefusedModel& refusal) {
      Phrase message = hintAtSizes(graph, refusal.parts(), format, options);
      message.emplace(message.begin(), refusal.what());
      throw OptionError(std::move(message));
    }
  });
}

/// Whether anything of the caller's sees the graph, and so may keep the ids of its nodes.
bool showsGraph(const ConvertOptions& options) {
  return options.decisions || !options.observers.empty() || !options.beforeLayout.empty() ||
         !options.afterLayout.empty() || options.layout.perNode || options.layout.target;
}

void saveVerified(const Verification& verification, Graph& graph, const Graph& source,
                  const Format& format, const Writable& output, const ConvertOptions& options,
                  ConvertSummary& summary) {
  // What was kept unread from the source is left unread in the result too.
  const bool hasKeptOps = std::ranges::any_of(
      graph.body().nodes, [&](NodeId id) { return graph[id].origin.domain == kKeptDomain; });
  StagedOutputs staged;
  finishAndWrite(graph, source, format, output, options, summary);
  announce(options, "verifying " + output.name().string());
  const auto compare = [&] {
    if (output.isNowhere()) return verification.run(graph, summary.report.changedPorts);
    LoadOptions reading = {.allowExternalLinks = true};
    reading.forSameFormat = hasKeptOps;
    return verification.run(loadFrom(output.written(), reading), summary.report.changedPorts);
  };
  summary.largestError =
      withContext([&] { return output.name().string() + ": not written"; }, compare);
  announce(options, "finishing " + output.name().string());
  staged.publish();
}

}  // namespace

ConvertOptions checkedOptions(ConvertOptions options, const Format& format) {
  LayoutOptions& layout = options.layout;
  const bool isAuto = lowerCase(layout.to) == layout::kAnyLayout;
  const bool hasOffers = format.target.profile && format.target.profile->offersLayouts;
  const bool mayChoose = (hasOffers || (isAuto && layout.target)) && !format.runsOnlyChannelsLast;
  if (isAuto || layout.to.empty()) {
    layout.to = mayChoose ? std::string(layout::kAnyLayout) : format.ownLayout;
  } else {
    layout.to = blameOption({Setting::To}, [&] { return dataLayout(layout.to); });
  }
  blameOption({Setting::InputLayout}, [&] { normalize(layout.inputs); });
  blameOption({Setting::OutputLayout}, [&] { normalize(layout.outputs); });
  blameOption({Setting::Layout}, [&] {
    layout.perOp = normalized(layout.perOp);
    layout::checkOptions(layout);
  });
  return options;
}

void announce(const ConvertOptions& options, const std::string& step) {
  if (options.progress) options.progress(step);
}

void runPasses(Graph& graph, const std::vector<Pass>& passes, const ConvertOptions& options) {
  PassManager manager;
  for (const PassObserver& observer : options.observers) manager.observe(observer);
  manager.observe({[&](const Pass& pass, const Graph&) { announce(options, pass.name); }});
  for (const Pass& pass : passes) manager.add(pass);
  manager.run(graph);
}

bool fixExtents(Graph& graph, const ConvertOptions& options) {
  if (options.dims.empty() && options.inputShapes.empty()) return false;
  SymbolSizes sizes = options.dims;
  blameOption({Setting::InputShape}, [&] {
    for (const auto& [name, shape] : options.inputShapes) bindInputShape(graph, name, shape, sizes);
  });
  runPasses(graph, {settleShapes(graph, sizes, options.inputShapes)}, options);
  return true;
}

ConvertSummary convertGraph(Graph& graph, const Format& format, const ConvertOptions& options,
                            const InterfaceChange& change) {
  checkNames(graph, options);
  const bool fixesExtents = fixExtents(graph, options);
  const LayoutOptions& layout = options.layout;
  const auto report = std::make_shared<LayoutReport>();
  const Movement before = measureMovement(graph, layout.assumedSizes);
  runPasses(graph, conversionPasses(graph, format, options, report), options);
  if (fixesExtents) declareStaticExtents(graph);
  report->notes.insert(report->notes.begin(), change.notes.begin(), change.notes.end());
  std::ranges::copy(describeStatePorts(graph), std::back_inserter(report->notes));
  std::ranges::copy(onnx::caveatsOfDefinitions(graph), std::back_inserter(report->notes));
  report->notes.insert(report->notes.end(), format.notes.begin(), format.notes.end());
  return {layout.to, before, measureMovement(graph, layout.assumedSizes), *report};
}

ConvertSummary convertAndSave(Graph& graph, const Format& format, const Writable& output,
                              const ConvertOptions& options, const InterfaceChange& change,
                              Graph* converted) {
  if (options.verify && isStandardStream(output.name())) {
    throw UsageError({Setting::Verify, ": expected an output file to read back, found -"});
  }
  if (!options.verify && !options.inputs.empty())
    throw UsageError(
        {Setting::Input, ": only ", Setting::Verify, " runs the model, so give that too"});
  std::optional<Verification> verification;
  if (options.verify) verification.emplace(graph, options, change);
  const Graph source = options.decisions ? graph : Graph();
  ConvertSummary summary = convertGraph(graph, format, options, change);
  if (converted != nullptr) *converted = graph;
  if (verification) {
    saveVerified(*verification, graph, source, format, output, options, summary);
  } else {
    finishAndWrite(graph, source, format, output, options, summary);
  }
  return summary;
}

Graph loadFor(const Readable& model, const Format& format, LoadOptions options) {
  options.forSameFormat = inputFormat(model.name()).extension == format.extension;
  return loadFrom(model, options);
}

ConvertSummary convertInto(const Readable& model, const Writable& output,
                           const ConvertOptions& options) {
  const Format format = conversionFormat(model.name(), output.name(), options.save);
  ConvertOptions checked = checkedOptions(options, format);
  announce(options, "reading " + model.name().string());
  ConvertSummary summary;
  watchingSources([&] {
    Graph graph = loadFor(model, format, loadOptionsOf(checked));
    const InterfaceChange change = changeInterface(graph, checked);
    if (!showsGraph(checked)) Arenas::forgetPast(graph);
    summary = convertAndSave(graph, format, output, checked, change);
  });
  return summary;
}

ConvertSummary convert(const std::filesystem::path& input, const std::filesystem::path& output,
                       const ConvertOptions& options) {
  return convertInto(Readable::file(input), Writable::file(output), options);
}

ConvertedBytes convertBytes(std::string_view model, const std::string& format,
                            const ConvertOptions& options) {
  ConvertedBytes result;
  result.summary = convertInto(modelInMemory(model), resultInMemory(result.bytes, format), options);
  return result;
}

ConvertSummary convertGraph(Graph& graph, const ConvertOptions& options) {
  const std::string name = formatNameOfTarget(options.save.target);
  const Format format = formatNamed(name.empty() ? "rx" : name, options.save);
  ConvertOptions checked = checkedOptions(options, format);
  verify(graph);
  Graph result = graph;
  if (options.load.freezeInitializers) freezeDefaults(result);
  const InterfaceChange change = changeInterface(result, checked);
  ConvertSummary summary = convertAndSave(result, format, Writable::nowhere(), checked, change);
  graph = std::move(result);
  return summary;
}

}  // namespace reaxis
