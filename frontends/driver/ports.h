// A graph's inputs and outputs, as users name and constrain them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "passes/interface/port_names.h"
#include "reaxis/evaluate.h"
#include "reaxis/pass.h"

namespace reaxis {

/// Adds to `sizes` what the symbols of input `name` must be for it to have this shape. Throws
/// Error if it cannot have it.
void bindInputShape(const Graph& graph, const std::string& name, const Ints& shape,
                    SymbolSizes& sizes);

/// Turns each input that has a default value into a constant. Returns whether there was any.
bool freezeDefaults(Graph& graph);

/// infer-shapes for `graph` alone, where inputs without a rank take theirs from `inputShapes`. It
/// also reads again the ops that were opaque for want of a rank or of a value that is now settled.
Pass settleShapes(Graph& graph, SymbolSizes sizes, std::map<std::string, Ints> inputShapes);

/// fixForcedExtents, after which the opaque ops are read again. Returns whether it fixed any.
bool settleForcedExtents(Graph& graph);

}  // namespace reaxis
