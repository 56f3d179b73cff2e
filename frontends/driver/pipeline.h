// The passes of a conversion, in their order:
//
//     clean up -> recognise -> legalize -> choose layouts -> clean up | legalize -> fuse -> check
#pragma once

#include <memory>
#include <vector>

#include "frontends/driver/formats.h"

namespace reaxis {

/// Up to the bar. The graph then has its layouts, and is what summaries and reports speak of.
/// `options.layout.target` is the caller's own target, if there is one beside the format's.
std::vector<Pass> conversionPasses(const Graph& graph, const Format& format,
                                   const ConvertOptions& options,
                                   const std::shared_ptr<LayoutReport>& report);

/// From the bar on. They leave what the format's writer can translate op by op, or throw
/// RefusedModel. `isConverted` says whether the graph has been through conversionPasses.
std::vector<Pass> finishingPasses(const Format& format, bool isConverted = true);

/// With the format's target, unless the options have one.
LayoutOptions withTarget(LayoutOptions layout, const Graph& graph, const Format& format);

}  // namespace reaxis
