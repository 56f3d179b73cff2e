#include "core/ir/arenas.h"

#include <algorithm>

namespace reaxis {

/// Returns the new id of each entry.
template <class Id, class T>
std::vector<Id> Arenas::closeGaps(Graph::Arena<T>& arena, const std::vector<bool>& isLive) {
  std::vector<Id> ids(arena.size(), Id::None);
  size_t count = 0;
  for (size_t old = 0; old < ids.size(); ++old) {
    if (!isLive[old]) continue;
    if (count != old) arena.at(count, "entry") = std::move(arena.at(old, "entry"));
    ids[old] = static_cast<Id>(count++);
  }
  while (arena.size() > count) arena.removeLast();
  return ids;
}

void Arenas::compact(Graph& graph) {
  if (graph.keepsPast_) return;
  std::vector<RegionId> regions = {RegionId::Body};
  std::vector<bool> isLiveNode(graph.nodeCount());
  std::vector<bool> isLiveValue(graph.valueCount());
  size_t liveNodes = 0;
  graph.forEachNode([&](NodeId id) {
    ++liveNodes;
    isLiveNode[indexOf(id)] = true;
    for (ValueId result : graph[id].results) isLiveValue[indexOf(result)] = true;
    regions.insert(regions.end(), graph[id].regions.begin(), graph[id].regions.end());
  });
  if (8 * liveNodes > 7 * graph.nodeCount()) return;
  std::vector<bool> isLiveRegion(graph.regionCount());
  for (RegionId region : regions) {
    isLiveRegion[indexOf(region)] = true;
    for (ValueId argument : graph[region].arguments) isLiveValue[indexOf(argument)] = true;
  }

  const std::vector<NodeId> nodeIds = closeGaps<NodeId>(graph.nodes_, isLiveNode);
  const std::vector<ValueId> valueIds = closeGaps<ValueId>(graph.values_, isLiveValue);
  const auto renumber = [&](ValueIds& values) {
    for (ValueId& value : values) value = value == ValueId::None ? value : valueIds[indexOf(value)];
  };
  for (size_t i = 0; i < graph.regionCount(); ++i) {
    Region& region = graph[static_cast<RegionId>(i)];
    if (!isLiveRegion[i]) region = {};
    renumber(region.arguments);
    renumber(region.results);
    for (NodeId& id : region.nodes) {
      id = nodeIds[indexOf(id)];
      renumber(graph[id].operands);
      renumber(graph[id].results);
      for (ValueId result : graph[id].results) graph[result].producer = id;
    }
  }
  graph.outgrown_.clear();
}

void Arenas::dropNewestNode(Graph& graph) {
  const size_t results = graph[static_cast<NodeId>(graph.nodeCount() - 1)].results.size();
  for (size_t i = 0; i < results; ++i) graph.values_.removeLast();
  graph.nodes_.removeLast();
}

}  // namespace reaxis
