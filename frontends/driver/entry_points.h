// The functions of reaxis/io.h and reaxis/explain.h, for models in files and in memory alike.
#pragma once

#include "frontends/common/endpoints.h"
#include "reaxis/explain.h"

namespace reaxis {

Graph loadFrom(const Readable& model, const LoadOptions& options);
void saveTo(const Graph& graph, const Writable& output, const SaveOptions& options);
TargetFit checkTargetOf(const Readable& model, const std::string& target,
                        const LoadOptions& options);
ConvertSummary convertInto(const Readable& model, const Writable& output,
                           const ConvertOptions& options);
/// `output` takes the place of `options.output`.
Explanation explainInto(const Readable& model, const Writable& output,
                        const ExplainOptions& options);

}  // namespace reaxis
