// Where two models part ways. Values pair up by name, and may be in different layouts.
#pragma once

#include "core/tensor/compare.h"
#include "reaxis/evaluate.h"

namespace reaxis {

struct ModelRun {
  const Graph& graph;
  const NamedTensors& inputs;
};

/// The earliest value of the first model that differs from its namesake, and from which the
/// difference spreads to one of `wrongOutputs`. It may be one of those.
ValueId firstDifference(const ModelRun& expected, const ModelRun& found,
                        const ValueIds& wrongOutputs, const Tolerance& tolerance);

}  // namespace reaxis
