// Why each transpose of a converted graph stays, from the candidates and costs of the solver.
#pragma once

#include <array>
#include <vector>

#include "reaxis/convert_layout.h"
#include "reaxis/kept_transpose.h"

namespace reaxis::layout {

/// Where in the graph a demand comes from.
struct Culprit {
  /// None for an input or output.
  NodeId node = NodeId::None;
  bool isInput = false;
  size_t position = 0;

  friend auto operator<=>(const Culprit&, const Culprit&) = default;
};

struct Conflict {
  NodeId node;
  KeptTranspose transpose;
  /// Of `transpose.from` and `transpose.to`.
  std::array<Culprit, 2> culprits;
};

struct Diagnosis {
  /// One for each transpose that measureMovement counts, by group; the largest group is first.
  std::vector<Conflict> conflicts;
  /// Summed over all ops, inputs and outputs.
  int64_t candidates = 0;
  /// The most that another choice among the candidates could save.
  int64_t gapBytes = 0;
  /// Whether planning took so much of its budget that the graph should not be converted again just
  /// to try other options.
  bool isCostly = false;
};

/// `graph` has been converted with `options`.
Diagnosis diagnose(const Graph& graph, LayoutOptions options);

/// For each value, a name such as "NHWC" or "NCHW8c", or "" where no spatial op shows one.
Strings nameLayouts(const Graph& graph);

}  // namespace reaxis::layout
