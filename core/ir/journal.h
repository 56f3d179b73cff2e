// What became of the values that passes replaced. A graph keeps this, so that a caller can find a
// value of the source again. The old values stay in the arena, and so do their nodes.
#pragma once

#include "core/layout/layout.h"
#include "reaxis/graph.h"

namespace reaxis {

struct Graph::Order : Layout {};

class Journal {
 public:
  using Order = Graph::Order;
  using Move = Graph::Move;

  /// `to` holds the elements of `from`: in that order, or else in the same one.
  static void note(Graph& graph, ValueId from, ValueId to,
                   std::shared_ptr<const Order> order = nullptr) {
    if (from != to && graph.keepsPast_) graph.moves_.push_back({from, to, std::move(order)});
  }

  /// The oldest first.
  static const std::vector<Move>& of(const Graph& graph) { return graph.moves_; }
};

}  // namespace reaxis
