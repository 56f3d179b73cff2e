#include "passes/restructure/trial.h"

#include <set>

#include "core/rewrite/dead_nodes.h"

namespace reaxis::restructuring {
namespace {

std::set<NodeId> nodesOf(const Graph& graph) {
  std::set<NodeId> nodes;
  graph.forEachNode([&](NodeId id) { nodes.insert(id); });
  return nodes;
}

}  // namespace

bool keepIfFaster(const char* name, NodeId at, Graph& graph, Graph trial, Ledger& ledger,
                  const std::function<double(Builder&, NodeId)>& timeOf) {
  removeDeadNodes(trial);
  const std::set<NodeId> before = nodesOf(graph);
  const std::set<NodeId> after = nodesOf(trial);
  const auto timeOfOwn = [&](Graph& own, const std::set<NodeId>& nodes,
                             const std::set<NodeId>& others) {
    Builder builder(own);
    double time = 0;
    for (NodeId id : nodes) time += others.contains(id) ? 0 : timeOf(builder, id);
    return time;
  };
  const double lost = timeOfOwn(graph, before, after);
  if (!ledger.accept(name, graph, graph[at], lost, timeOfOwn(trial, after, before))) return false;
  graph = std::move(trial);
  return true;
}

}  // namespace reaxis::restructuring
