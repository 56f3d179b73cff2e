// Flags that would save data movement. Each is tried, so it saves what it says.
#pragma once

#include "frontends/driver/formats.h"
#include "passes/layout/explain.h"
#include "reaxis/explain.h"

namespace reaxis::report {

struct Source {
  Graph graph;
  /// As --freeze-initializers reads it, if that flag is not given and would change anything. It
  /// has been through changeInterface.
  std::optional<Graph> frozen;
};

/// All reading is done at once, since the result may then replace the file.
Source readSource(const Readable& model, const Format& format, ConvertOptions options);

/// `result` is `source` converted for `format` with `options`, and leaves `conflicts`.
std::vector<Explanation::Suggestion> suggestFlags(const Source& source, const Graph& result,
                                                  const std::vector<layout::Conflict>& conflicts,
                                                  const Format& format, ConvertOptions options);

}  // namespace reaxis::report
