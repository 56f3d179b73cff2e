// A profile may prefer what one decomposition gives, and also what another makes of that, in a
// circle. So legalize remembers which choices have led to each node, and repeats none of them.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>

#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {

class Lineage {
 public:
  explicit Lineage(const Graph& graph) : graph_(graph) {}

  /// False if the node comes from this decomposition of an equal op, or from very many choices.
  bool allows(const Node& node, const Decomposition& decomposition) const;
  /// `parts` replace the node. `chosen` is null if the back end had no say in that.
  void handOn(const Node& node, const Decomposition* chosen, std::span<const NodeId> parts);

 private:
  struct Choice {
    const Decomposition* decomposition;
    Op op;
    std::shared_ptr<const Choice> earlier;
  };

  std::shared_ptr<const Choice> lastChoiceFor(const Node& node) const;

  const Graph& graph_;
  std::unordered_map<NodeId, std::shared_ptr<const Choice>> lastChoices_;
};

}  // namespace reaxis::legalization
