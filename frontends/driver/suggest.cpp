#include "frontends/driver/suggest.h"

#include <algorithm>
#include <set>

#include "core/layout/named_layout.h"
#include "core/support/check.h"
#include "frontends/driver/convert.h"
#include "frontends/driver/ports.h"
#include "frontends/report/wording.h"
#include "passes/layout/menu.h"
#include "passes/layout/movement.h"

namespace reaxis::report {
namespace {

/// Each trial is a whole conversion.
constexpr size_t kMaxPortTrials = 6;

struct Trial {
  Strings flags;
  std::function<void(ConvertOptions&)> apply;
};

Trial allOf(const std::vector<Trial>& trials) {
  Trial all{{}, [trials](ConvertOptions& options) {
              for (const Trial& trial : trials) trial.apply(options);
            }};
  for (const Trial& trial : trials)
    all.flags.insert(all.flags.end(), trial.flags.begin(), trial.flags.end());
  return all;
}

/// Whether a name that is shown can be typed back.
bool isTypeable(const std::string& name) {
  return !name.empty() && name[0] != '-' && legible(name) == name;
}

/// The layout of the spatial ops, unless the port has that already or they may differ.
std::string layoutToTry(const std::string& present, const std::string& to) {
  const auto plain = [](const std::string& name) {
    return NamedLayout(name, "NC").withSpatialRank(2).name();
  };
  const std::string now = present.empty() ? "NCHW" : plain(present);
  if (to != layout::kAnyLayout && now != plain(to)) return to;
  return now == "NHWC" ? "NCHW" : "NHWC";
}

std::vector<Trial> portTrials(const Graph& graph, const std::vector<layout::Conflict>& conflicts,
                              const LayoutOptions& options) {
  const Strings layouts = layout::nameLayouts(graph);
  std::vector<Trial> trials;
  std::set<Strings> seen;
  const auto consider = [&](bool isInput, size_t position) {
    const Port& port = (isInput ? graph.inputs : graph.outputs)[position];
    const ValueId value = (isInput ? graph.body().arguments : graph.body().results)[position];
    const auto wishes = isInput ? &LayoutOptions::inputs : &LayoutOptions::outputs;
    const PortLayout wish{isTypeable(port.name) ? port.name : "",
                          layoutToTry(layouts[indexOf(value)], options.to)};
    const bool isSettled = std::ranges::any_of(options.*wishes, [&](const PortLayout& given) {
      return given.name == port.name || (given.name.empty() && !layouts[indexOf(value)].empty());
    });
    const Strings flags = {isInput ? "--input-layout" : "--output-layout",
                           wish.name.empty() ? wish.layout : wish.name + '=' + wish.layout};
    if (port.fallback || isSettled || !seen.insert(flags).second) return;
    trials.push_back({flags, [=](ConvertOptions& o) { (o.layout.*wishes).push_back(wish); }});
  };
  for (const layout::Conflict& conflict : conflicts) {
    for (const layout::Culprit& culprit : conflict.culprits) {
      if (culprit.node == NodeId::None && trials.size() < kMaxPortTrials)
        consider(culprit.isInput, culprit.position);
    }
  }
  return trials;
}

/// Symbols are fixed at the sizes that the bytes were counted with, so that the two compare.
Trial staticShapeTrial(const Graph& graph, const SymbolSizes& assumed) {
  const NominalSizes sizes(graph, assumed);
  SymbolSizes dims;
  for (ValueId input : graph.body().arguments) {
    for (const Dim& extent : graph[input].type.shape) {
      const std::string* symbol = extent.symbolName();
      if (symbol != nullptr && isTypeable(*symbol))
        dims.emplace(*symbol, static_cast<int64_t>(sizes.of(extent)));
    }
  }
  Trial trial{{},
              [dims](ConvertOptions& options) { options.dims.insert(dims.begin(), dims.end()); }};
  for (const auto& [symbol, size] : dims)
    trial.flags.insert(trial.flags.end(), {"--dim", fmt::format("{}={}", symbol, size)});
  return trial;
}

std::vector<Trial> findTrials(const Source& source, const Graph& graph,
                              const std::vector<layout::Conflict>& conflicts,
                              const LayoutOptions& options) {
  std::vector<Trial> trials = portTrials(graph, conflicts, options);
  if (source.frozen) {
    trials.push_back(
        {{"--freeze-initializers"}, [](ConvertOptions& o) { o.load.freezeInitializers = true; }});
  }
  if (Trial trial = staticShapeTrial(graph, options.assumedSizes); !trial.flags.empty())
    trials.push_back(std::move(trial));
  return trials;
}

/// Nothing if the flags do not fit the model.
std::optional<Movement> movementWith(const Trial& trial, const Source& source, const Format& format,
                                     ConvertOptions options) {
  if (options.progress) options.progress("trying " + commandLine(trial.flags));
  options.progress = nullptr;
  trial.apply(options);
  Graph graph = options.load.freezeInitializers && source.frozen ? *source.frozen : source.graph;
  try {
    return convertGraph(graph, format, options).after;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Source readSource(const Readable& model, const Format& format, ConvertOptions options) {
  Source source{loadFor(model, format, loadOptionsOf(options))};
  if (std::ranges::none_of(source.graph.inputs,
                           [](const Port& p) { return p.fallback.has_value(); }))
    return source;
  // A reader understands more ops when it knows their operands, so a file is read again.
  options.load.freezeInitializers = true;
  options.observers.clear();
  try {
    Graph frozen = isStandardStream(model.name()) ? source.graph
                                                  : loadFor(model, format, loadOptionsOf(options));
    freezeDefaults(frozen);
    changeInterface(frozen, options);
    source.frozen = std::move(frozen);
  } catch (const Error&) {
    // The defaults do not fit the model, so the flag is not worth suggesting.
  }
  return source;
}

std::vector<Explanation::Suggestion> suggestFlags(const Source& source, const Graph& result,
                                                  const std::vector<layout::Conflict>& conflicts,
                                                  const Format& format, ConvertOptions options) {
  if (conflicts.empty()) return {};
  options.observers.clear();
  const Movement now = measureMovement(result, options.layout.assumedSizes);
  std::vector<Explanation::Suggestion> suggestions;
  const auto suggestIfAbove = [&](int64_t bytes, const Trial& trial) {
    const std::optional<Movement> then = movementWith(trial, source, format, options);
    if (!then || now.bytes - then->bytes <= bytes) return false;
    suggestions.push_back(
        {trial.flags, {now.transposes - then->transposes, now.bytes - then->bytes}});
    std::ranges::stable_sort(suggestions, std::greater(),
                             [](const auto& s) { return s.saved.bytes; });
    return true;
  };
  std::vector<Trial> useful;
  for (const Trial& trial : findTrials(source, result, conflicts, options.layout)) {
    if (suggestIfAbove(0, trial)) useful.push_back(trial);
  }
  if (useful.size() > 1) suggestIfAbove(suggestions[0].saved.bytes, allOf(useful));
  return suggestions;
}

}  // namespace reaxis::report
