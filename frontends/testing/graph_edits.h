// Ways to make a graph smaller or simpler. They change what it computes.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "reaxis/graph.h"

namespace reaxis {

/// It may leave loose ends, which editedGraph ties up.
using GraphEdit = std::function<void(Graph&)>;

struct EditKind {
  /// Such as "removing nodes".
  std::string_view doing;
  /// The edits of this kind that suit the graph. None of them can be repeated for ever.
  std::vector<GraphEdit> (*list)(const Graph&);
  /// Whether neighbours in that list can be made at once.
  bool combines = true;
};

/// Those that gain the most come first.
std::span<const EditKind> editKinds();

/// A value that loses its node becomes an input, and one that loses its readers an output. Throws
/// Error if the result is no valid graph.
Graph editedGraph(const Graph& graph, std::span<const GraphEdit> edits);

/// In all regions, and without the constants.
size_t countOps(const Graph& graph);

}  // namespace reaxis
