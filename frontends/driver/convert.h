// The passes of a conversion, apart from its files.
#pragma once

#include "frontends/driver/formats.h"

namespace reaxis {

/// `options` with the format's defaults filled in and names in their usual case. Throws UsageError
/// for what is wrong whatever the model.
ConvertOptions checkedOptions(ConvertOptions options, const Format& format);

/// Prepares a loaded graph for `format`, with options from checkedOptions. Throws UsageError for
/// options that do not fit the graph.
ConvertSummary convertGraph(Graph& graph, const Format& format, const ConvertOptions& options);
/// Leaves `graph` as it was written. `converted`, if given, gets it as convertGraph leaves it.
ConvertSummary convertAndSave(Graph& graph, const Format& format, const Writable& output,
                              const ConvertOptions& options, Graph* converted = nullptr);

/// Loads a model that is to be converted for `format`.
Graph loadFor(const Readable& model, const Format& format, LoadOptions options);

/// The first step of convertGraph. Returns whether the options fix any extent.
bool fixExtents(Graph& graph, const ConvertOptions& options);
void announce(const ConvertOptions& options, const std::string& step);

}  // namespace reaxis
