// The passes of a conversion, apart from its files.
#pragma once

#include "frontends/driver/formats.h"
#include "frontends/driver/interface.h"

namespace reaxis {

/// `options` with the format's defaults filled in and names in their usual case. Throws UsageError
/// for what is wrong whatever the model.
ConvertOptions checkedOptions(ConvertOptions options, const Format& format);

/// Prepares a graph for `format`, with options from checkedOptions. Both have been through
/// changeInterface, which gave `change`. Throws UsageError for options that do not fit the graph.
ConvertSummary convertGraph(Graph& graph, const Format& format, const ConvertOptions& options,
                            const InterfaceChange& change = {});
/// It uses `graph` up, unless the output is nowhere. `converted`, if given, gets it as convertGraph
/// leaves it.
ConvertSummary convertAndSave(Graph& graph, const Format& format, const Writable& output,
                              const ConvertOptions& options, const InterfaceChange& change = {},
                              Graph* converted = nullptr);

/// Loads a model that is to be converted for `format`.
Graph loadFor(const Readable& model, const Format& format, LoadOptions options);

/// The first step of convertGraph. Returns whether the options fix any extent.
bool fixExtents(Graph& graph, const ConvertOptions& options);
/// With the observers and the progress of `options`.
void runPasses(Graph& graph, const std::vector<Pass>& passes, const ConvertOptions& options);
void announce(const ConvertOptions& options, const std::string& step);

}  // namespace reaxis
