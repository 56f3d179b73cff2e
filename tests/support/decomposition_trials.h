// Small graphs on which a decomposition is compared with the evaluator of the op that it replaces.
#pragma once

#include <string>
#include <vector>

#include "reaxis/evaluate.h"
#include "reaxis/pass.h"

namespace reaxis {

struct DecompositionTrial {
  /// The name of the op that makes the graph's results.
  std::string op;
  /// Names the node and its form, for messages.
  std::string subject;
  Graph graph;
  std::vector<NamedTensors> inputs;
  /// If so, the graph is that one node, and its inputs are named "operand0" and so on.
  bool takesSpecialValues = false;
};

/// For each node of a graph's body, one trial with the nodes before it and their symbolic extents,
/// and some of the node alone with fixed extents and in other layouts. They cover `sizes`, and a
/// few more at which the graph can run.
std::vector<DecompositionTrial> trialsOfEachNode(const Graph& graph,
                                                 std::vector<SymbolSizes> sizes);

struct TrialOutcome {
  bool applied = false;
  /// Empty if the pass kept the values.
  std::string fault;
};

/// Runs `pass` on the trial's graph and compares the values. Some trials also put a NaN and each
/// infinity into each operand in turn, except `finiteOperands`. These must reach no further.
TrialOutcome runTrial(const DecompositionTrial& trial, const Pass& pass,
                      const Strings& finiteOperands = {});

}  // namespace reaxis
