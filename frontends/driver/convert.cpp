#include "frontends/driver/convert.h"

#include "core/layout/named_layout.h"
#include "core/support/check.h"
#include "frontends/common/files.h"
#include "frontends/common/usage_error.h"
#include "frontends/driver/ports.h"
#include "frontends/driver/verification.h"
#include "passes/cleanup/symbols.h"
#include "passes/layout/pins.h"
#include "passes/simplify/simplify_for.h"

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
      blameFlag("--" + kind + "-layout", [&] { portNamed(ports, wish.name, kind); });
    }
  };
  checkPorts(options.layout.inputs, graph.inputs, "input");
  checkPorts(options.layout.outputs, graph.outputs, "output");
  blameFlag("--dim", [&] { checkFixedSizes(graph, options.dims); });
  blameFlag("--assume", [&] { checkAssumedSizes(graph, options.layout.assumedSizes); });
}

void runPasses(Graph& graph, const std::vector<Pass>& passes, const ConvertOptions& options) {
  PassManager manager;
  for (const PassObserver& observer : options.observers) manager.observe(observer);
  manager.observe({[&](const Pass& pass, const Graph&) { announce(options, pass.name); }});
  for (const Pass& pass : passes) manager.add(pass);
  manager.run(graph);
}

std::vector<Pass> conversionPasses(const Format& format, const LayoutOptions& layout,
                                   const std::shared_ptr<LayoutReport>& report) {
  const std::vector<Pass> cleanUp = {foldConstants(), simplifyFor(layout), eliminateDeadCode()};
  std::vector<Pass> passes = cleanUp;
  passes.insert(passes.end(), format.lowering.begin(), format.lowering.end());
  passes.push_back(convertLayout(layout, report));
  passes.insert(passes.end(), cleanUp.begin(), cleanUp.end());
  return passes;
}

double saveVerified(const Verification& verification, const Graph& graph,
                    const std::filesystem::path& output, const ConvertOptions& options,
                    const LayoutReport& report) {
  StagedOutputs staged;
  save(graph, output, options.save);
  announce(options, "verifying " + output.string());
  const auto compare = [&] {
    return verification.run(load(output, {.allowExternalLinks = true}), report.changedPorts);
  };
  const double largestError =
      withContext([&] { return output.string() + ": not written"; }, compare);
  announce(options, "finishing " + output.string());
  staged.publish();
  return largestError;
}

}  // namespace

ConvertOptions checkedOptions(ConvertOptions options, const Format& format) {
  LayoutOptions& layout = options.layout;
  if (layout.to.empty()) layout.to = format.ownLayout;
  layout.to = blameFlag("--to", [&] { return dataLayout(layout.to); });
  blameFlag("--input-layout", [&] { normalize(layout.inputs); });
  blameFlag("--output-layout", [&] { normalize(layout.outputs); });
  blameFlag("--layout", [&] {
    layout.perOp = normalized(layout.perOp);
    layout::checkOptions(layout);
  });
  return options;
}

void announce(const ConvertOptions& options, const std::string& step) {
  if (options.progress) options.progress(step);
}

bool fixExtents(Graph& graph, const ConvertOptions& options) {
  if (options.dims.empty() && options.inputShapes.empty()) return false;
  SymbolSizes sizes = options.dims;
  blameFlag("--input-shape", [&] {
    for (const auto& [name, shape] : options.inputShapes) bindInputShape(graph, name, shape, sizes);
  });
  runPasses(graph, {settleShapes(graph, sizes, options.inputShapes)}, options);
  return true;
}

LayoutOptions layoutOptionsFor(const Graph& graph, const Format& format,
                               const ConvertOptions& options) {
  LayoutOptions layout = options.layout;
  if (!layout.target && format.target) layout.target = format.target(graph);
  return layout;
}

ConvertSummary convertGraph(Graph& graph, const Format& format, const ConvertOptions& options) {
  checkNames(graph, options);
  const bool fixesExtents = fixExtents(graph, options);
  const LayoutOptions layout = layoutOptionsFor(graph, format, options);
  const auto report = std::make_shared<LayoutReport>();
  const Movement before = measureMovement(graph, layout.assumedSizes);
  runPasses(graph, conversionPasses(format, layout, report), options);
  if (fixesExtents) declareStaticExtents(graph);
  report->notes.insert(report->notes.end(), format.notes.begin(), format.notes.end());
  return {layout.to, before, measureMovement(graph, layout.assumedSizes), *report};
}

ConvertSummary convertAndSave(Graph& graph, const Format& format,
                              const std::filesystem::path& output, const ConvertOptions& options) {
  if (options.verify && isStandardStream(output)) {
    throw UsageError("--verify: expected an output file to read back, found -");
  }
  if (!options.verify && !options.inputs.empty())
    throw UsageError("--input: only --verify runs the model, so give that too");
  std::optional<Verification> verification;
  if (options.verify) verification.emplace(graph, options);
  ConvertSummary summary = convertGraph(graph, format, options);
  announce(options, "writing " + output.string());
  if (verification) {
    summary.largestError = saveVerified(*verification, graph, output, options, summary.report);
  } else {
    save(graph, output, options.save);
  }
  return summary;
}

Graph loadFor(const std::filesystem::path& path, const Format& format, LoadOptions options) {
  options.forSameFormat = inputFormat(path).extension == format.extension;
  return load(path, options);
}

ConvertSummary convert(const std::filesystem::path& input, const std::filesystem::path& output,
                       const ConvertOptions& options) {
  const Format& format = conversionFormat(input, output, options.save);
  const ConvertOptions checked = checkedOptions(options, format);
  announce(options, "reading " + input.string());
  ConvertSummary summary;
  watchingSources([&] {
    Graph graph = loadFor(input, format, options.load);
    summary = convertAndSave(graph, format, output, checked);
  });
  return summary;
}

}  // namespace reaxis
