// The test that ties an op's axis rule and attribute kinds to its evaluation.
#pragma once

#include <map>
#include <string>

#include "reaxis/evaluate.h"

namespace reaxis {

/// Runs `graph`, and checks for each node that putting it into another layout and running it gives
/// the same values as running it and putting the results into that layout. Keep the tensors small.
///
/// Each operand and result is tried in every order of its axes up to rank 4, in a sample of orders
/// beyond, and with each axis split by each divisor. A spatial op is tried under its named layouts.
///
/// Returns, by op name, how many different forms the rules allowed; an op without a rule has none.
/// Throws Error, naming the node, for the first form that is wrong.
std::map<std::string, int> checkLayoutEquivalence(const Graph& graph, const NamedTensors& inputs);

}  // namespace reaxis
