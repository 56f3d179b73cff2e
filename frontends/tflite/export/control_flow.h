// IF and WHILE. Subgraphs see nothing around them, so what a region reads from outside becomes a
// further input.
#pragma once

#include <functional>

#include "frontends/tflite/export/exporter.h"

namespace reaxis::tflite {

TensorIds writeIf(RegionExporter& outer, const Node& node);
/// For `loop` and `scan`.
TensorIds writeLoop(RegionExporter& outer, const Node& node);

/// Fills a subgraph of a WHILE and adds its outputs, given the tensors of the state in it.
using WriteSubgraph = std::function<void(RegionExporter&, const TensorIds& state)>;

/// Gives the state after the last iteration. `types` hold for the state in every iteration.
TensorIds writeWhile(RegionExporter& outer, const TensorIds& state, const std::vector<Type>& types,
                     const WriteSubgraph& writeCondition, const WriteSubgraph& writeBody);

/// `stack` with `rows` written over its own from the scalar `first` on.
TensorId withRowsAt(Emitter& out, TensorId stack, TensorId rows, TensorId first);

}  // namespace reaxis::tflite
