// InterfaceOptions as passes. They come before all others, so that the rest of a conversion, and
// its verification, take the changed model for the source.
#pragma once

#include <map>
#include <string>

#include "core/tensor/noise.h"
#include "reaxis/io.h"

namespace reaxis {

struct InterfaceChange {
  /// For the summary.
  Strings notes;
  /// By input: the numbers that its caller will give, where they are not the usual noise.
  std::map<std::string, NoiseRange> ranges;
  /// The outputs that were floats and are integers, which rounding may move by one.
  Strings roundedOutputs;
};

/// `options.load`, for a model that changeInterface is to get.
LoadOptions loadOptionsOf(const ConvertOptions& options);

/// Applies `options.interface` and any new static extents, and makes the other options speak of the
/// graph as it then is. Throws UsageError for options that do not fit the graph.
InterfaceChange changeInterface(Graph& graph, ConvertOptions& options);

}  // namespace reaxis
