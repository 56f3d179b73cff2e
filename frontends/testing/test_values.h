// Small inputs for a graph under test, and the comparison of its outputs.
#pragma once

#include <string>
#include <vector>

#include "core/tensor/compare.h"
#include "reaxis/evaluate.h"

namespace reaxis {

/// Seeded noise. Symbols that `sizes` does not name get small sizes that differ from each other.
NamedTensors testInputs(const Graph& graph, SymbolSizes sizes = {}, uint64_t seed = 0);

/// How `found` differs from `expected` beyond rounding, or "" if it does not.
std::string valueDifference(const std::vector<Tensor>& expected, const std::vector<Tensor>& found,
                            const Tolerance& tolerance = {});

}  // namespace reaxis
