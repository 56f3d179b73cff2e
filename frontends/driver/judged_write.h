// Writing a finished graph, with a look at what its back end will take.
#pragma once

#include "frontends/driver/formats.h"

namespace reaxis {

/// Nothing for a target without a profile. With `options.strict`, an operator that falls back is
/// an Error, and no file is written.
/// It may use the graph up, unless the output is nowhere.
std::optional<TargetFit> writeJudged(Graph& graph, const Format& format, const Writable& output,
                                     const SaveOptions& options);

}  // namespace reaxis
