// Taking back the memory of what a graph no longer uses. Programs may hold ids across passes, so
// this is only for a graph that no caller sees.
#pragma once

#include "reaxis/graph.h"

namespace reaxis {

class Arenas {
 public:
  /// From now on the graph keeps no journal, and compact() works on it.
  static void forgetPast(Graph& graph) { graph.keepsPast_ = false; }

  /// Drops the nodes and values that no region lists, if they are many, and renumbers the rest.
  /// Their ids keep their order, so that no later pass decides otherwise.
  static void compact(Graph& graph);

  /// Drops the newest node, whose results are the newest values, and which no region lists.
  static void dropNewestNode(Graph& graph);

 private:
  template <class Id, class T>
  static std::vector<Id> closeGaps(Graph::Arena<T>& arena, const std::vector<bool>& isLive);
};

}  // namespace reaxis
