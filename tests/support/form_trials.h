// Holds the forms of ops to the evaluator, whatever order they are asked for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reaxis/evaluate.h"

namespace reaxis {

struct FormOutcome {
  /// How often the form answered on static extents, and on symbolic ones.
  int fixed = 0, symbolic = 0;
  /// Empty if it always kept the values.
  std::string fault;
};

/// Asks each form of each node of the graph for many orders of each port. Adds to `outcomes`, by
/// the form's name.
void tryForms(const Graph& graph, const std::vector<SymbolSizes>& sizes,
              std::map<std::string, FormOutcome>& outcomes);

}  // namespace reaxis
