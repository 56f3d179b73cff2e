#include "frontends/convert.h"

#include "core/check.h"
#include "core/named_layout.h"
#include "core/rewrite.h"
#include "frontends/check_models.h"
#include "frontends/files.h"
#include "frontends/ports.h"
#include "frontends/usage_error.h"
#include "passes/layout/pins.h"
#include "passes/simplify/simplify_for.h"
#include "passes/symbols.h"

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

/// Gives inputs without a rank their shapes, and returns the sizes that are left to fix.
SymbolSizes applyInputShapes(Graph& graph, const ConvertOptions& options) {
  SymbolSizes sizes = options.dims;
  for (const auto& [name, shape] : options.inputShapes) {
    bindInputShape(graph, name, shape, sizes);
    Type& type = graph[graph.body().arguments[portNamed(graph.inputs, name, "input")]].type;
    if (type.ranked) continue;
    type = {type.dtype, toDims(shape)};
    inferAllTypes(graph);
  }
  return sizes;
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

NamedTensors verificationInputs(Graph source, const ConvertOptions& options) {
  SymbolSizes sizes = applyInputShapes(source, options);
  sizes.insert(options.layout.assumedSizes.begin(), options.layout.assumedSizes.end());
  return completedInputs(source, {}, sizes, 0);
}

/// Returns the largest error; throws Error unless the file computes what `source` does.
double verifyFile(const Graph& source, const std::filesystem::path& path,
                  const ConvertOptions& options, const LayoutReport& report) {
  const Graph written = load(path, {.allowExternalLinks = true});
  const CheckResult result = checkModels(source, written, verificationInputs(source, options),
                                         {.changedPorts = report.changedPorts});
  double largestError = 0;
  for (const auto& [name, difference, vacuous] : result.outputs) {
    check(difference.mismatch.empty(), "output `{}`: {}; the first value that differs is {}", name,
          difference.mismatch, result.firstDifference);
    check(!vacuous, "output `{}` of the source has no finite element on seeded inputs", name);
    largestError = std::max(largestError, difference.largestError);
  }
  return largestError;
}

double saveVerified(const Graph& source, const Graph& graph, const std::filesystem::path& output,
                    const ConvertOptions& options, const LayoutReport& report) {
  StagedOutputs staged;
  save(graph, output, options.save);
  announce(options, "verifying " + output.string());
  const double largestError =
      withContext([&] { return output.string() + ": not written, since --verify failed"; },
                  [&] { return verifyFile(source, output, options, report); });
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
  const SymbolSizes sizes =
      blameFlag("--input-shape", [&] { return applyInputShapes(graph, options); });
  runPasses(graph, {inferShapes(sizes)}, options);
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
  const Graph source = options.verify ? graph : Graph();
  ConvertSummary summary = convertGraph(graph, format, options);
  announce(options, "writing " + output.string());
  if (options.verify) {
    summary.largestError = saveVerified(source, graph, output, options, summary.report);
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
