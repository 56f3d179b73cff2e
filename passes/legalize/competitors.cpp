// The choice by price among the spellings of an op that repeats its work: its own operator, a loop,
// or the steps one after the other.
#include <set>
#include <span>

#include "core/ir/op_traits.h"
#include "passes/legalize/outlook.h"
#include "passes/target/limits.h"

namespace reaxis::legalization {
namespace {

/// A runtime packs a copy of the weights for each operator that reads them, and a product's price
/// is that of weights in the last cache. The copies of unrolled steps may not fit there.
double timeBeyondTheCache(const Graph& graph, std::span<const NodeId> nodes) {
  constexpr double kBytesInCache = 4 << 20;
  constexpr double kTimePerByte = 1.0 / 32;
  double bytes = 0;
  std::set<ValueId> seen;
  for (NodeId id : nodes) {
    if (!graph[id].is("matmul")) continue;
    const ValueId weights = graph[id].operands[1];
    const Tensor* data = graph.constant(weights);
    if (data != nullptr && !seen.insert(weights).second)
      bytes += static_cast<double>(data->byteSize());
  }
  return std::max(0.0, bytes - kBytesInCache) * kTimePerByte;
}

}  // namespace

double Planner::timeWithLoops(Builder& builder, size_t first) {
  Graph& graph = builder.graph();
  double time = 0;
  for (size_t i = first; i < graph[builder.region()].nodes.size(); ++i) {
    const Node& node = graph[graph[builder.region()].nodes[i]];
    const auto tripCount = traitsOf(*node.def).tripCount;
    if (tripCount == nullptr) {
      time += outlookOf(builder, node).time;
      continue;
    }
    Builder body(graph, node.regions[0]);
    time +=
        sizeOf_(tripCount(graph.op(node))) * (priceOf(graph, node).time + timeWithLoops(body, 0));
  }
  return time;
}

const Decomposition* Planner::cheapestCompetitor(Builder& builder, const Node& node,
                                                 const std::vector<Target::Limit>& limits) {
  Graph& graph = builder.graph();
  const Strings broken = namesOf(limits, false);
  const Decomposition* best = nullptr;
  double bestTime = 0;
  for (const Decomposition* decomposition :
       decompositionsLifting(broken, stage_, stage_, graph, node)) {
    if (!decomposition->competes) continue;
    std::vector<NodeId>& nodes = graph[builder.region()].nodes;
    const size_t first = nodes.size();
    if (decompose(*decomposition, builder, node)) {
      double time = timeWithLoops(builder, first);
      time += timeBeyondTheCache(graph, std::span(nodes).subspan(first));
      if (best == nullptr || time < bestTime) {
        best = decomposition;
        bestTime = time;
      }
    }
    nodes.resize(first);
  }
  if (best == nullptr) return nullptr;
  const bool isHeld = std::ranges::all_of(
      limits, [](const Target::Limit& limit) { return limit.fallsBack || limit.reason.empty(); });
  return isHeld && priceOf(graph, node).time < bestTime ? nullptr : best;
}

}  // namespace reaxis::legalization
