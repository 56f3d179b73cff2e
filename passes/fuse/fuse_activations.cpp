#include "passes/fuse/fuse.h"
#include "passes/fuse/grouping.h"
#include "passes/target/kernels.h"
#include "reaxis/rewrite.h"

namespace reaxis {
namespace {

Replacement fuseActivation(const Match& match, const FusingTarget& target) {
  const Graph& graph = match.graph();
  const Node& activation = match.node();
  // From the activation back to its host.
  std::vector<const Node*> chain;
  for (ValueId value = match.operand(0); chain.empty() || chain.back()->def->isView;
       value = chain.back()->operands[0]) {
    const NodeId producer = graph[value].producer;
    if (producer == NodeId::None || graph[producer].operands.empty() ||
        !match.hasOneReader(value) || !match.isInSameRegion(value)) {
      return std::nullopt;
    }
    chain.push_back(&graph[producer]);
  }
  const Node& host = *chain.back();
  if (!target.takesActivation(graph, host, activation)) return std::nullopt;
  ValueIds results = addFused(match.builder(), host.origin, [&](Builder& inner) {
    Node copy = activation;
    copy.operands[0] = addAgainOn(inner, host, host.operands[0])[0];
    // Its limits may have had more axes than the host's result has.
    for (size_t i = 1; i < copy.operands.size(); ++i)
      copy.operands[i] = match.builder().reshape(copy.operands[i], {});
    return inner.insert(std::move(copy));
  });
  for (auto view = chain.rbegin() + 1; view != chain.rend(); ++view)
    results = addAgainOn(match.builder(), **view, results[0]);
  return results;
}

}  // namespace

Pass fuseActivations(NamedTarget named) {
  return {"fuse-activations", [named = std::move(named)](Graph& graph) {
            const auto target = std::dynamic_pointer_cast<const FusingTarget>(named.create(graph));
            const auto fuse = [&](const Match& match) { return fuseActivation(match, *target); };
            return target && applyRewrites(graph, {{"fuse-activation", {"relu", "clip"}, fuse}});
          }};
}

}  // namespace reaxis
