// Inputs on which a graph can run, for users who give none.
#pragma once

#include <cstdint>

#include "core/tensor/noise.h"
#include "reaxis/evaluate.h"

namespace reaxis {

/// What to make up where the graph leaves the choice.
struct NoiseStyle {
  /// The size to start from for a dynamic extent other than a batch; 0 for the nominal one.
  int64_t side = 0;
  enum class Values : uint8_t { Usual, Positive, ZeroIntegers } values = Values::Usual;
};

/// `given`, and seeded noise for the other inputs. Symbols that neither `given` nor `sizes` settle
/// get sizes at which the graph is valid, and integers stay within the axes that they index.
/// `ranges` replaces the usual noise of some inputs.
NamedTensors completedInputs(const Graph& graph, NamedTensors given, SymbolSizes sizes,
                             uint64_t seed, const NoiseStyle& style = {},
                             const std::map<std::string, NoiseRange>& ranges = {});

}  // namespace reaxis
