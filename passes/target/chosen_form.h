#pragma once

#include <string>

#include "reaxis/convert_layout.h"

namespace reaxis {

/// The report's entry for a node that is about to be replaced. `saved` is in the target's unit.
ChosenForm chosenForm(std::string form, const Graph& graph, const Node& node, const Target& target,
                      double saved);

}  // namespace reaxis
