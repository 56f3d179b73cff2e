// Compares the price of new nodes with that of the nodes which they replace, and notes the gains.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "passes/legalize/outlook.h"
#include "reaxis/convert_layout.h"

namespace reaxis::restructuring {

class Ledger {
 public:
  Ledger(const Graph& graph, const LayoutOptions& options, std::vector<ChosenForm>& chosen);

  /// Once it is legal. Views are free, since layouts have yet to be chosen.
  double timeOf(Builder& builder, const Node& node);
  /// Of an op that is already in its final layout.
  double timeOf(const Op& op) const;
  /// Of the nodes that `builder` has added since it had `first`. Infinite unless the back end runs
  /// them all, apart from any that is a `mayFallBack`.
  double timeSince(Builder& builder, size_t first, std::string_view mayFallBack = "");

  /// If `after` is clearly less than `before`, notes that the rewrite `name` is taken at `node`.
  bool accept(const char* name, const Graph& graph, const Node& node, double before, double after);

 private:
  const Target& target_;
  std::function<double(const Dim&)> sizeOf_;
  legalization::Planner planner_;
  std::vector<ChosenForm>& chosen_;
};

inline size_t nodeCountOf(const Builder& builder) {
  return builder.graph()[builder.region()].nodes.size();
}

}  // namespace reaxis::restructuring
