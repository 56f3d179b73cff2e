// What a node will cost once legalize is done with it. A limit that only sends a node to the CPU is
// worth lifting only if the parts fare better, so the parts are tried before they are taken.
#pragma once

#include <optional>

#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {

struct Outlook {
  double time = 0;
  /// Whether the back end runs all of it.
  bool fits = true;
  /// How many of its ops do more than copy elements.
  int computations = 0;
  /// Whether it would run all of it in other element types.
  bool fitsButForTypes = true;
};

class Planner {
 public:
  /// `sizeOf` is as in Target::Proposal.
  Planner(const Target& target, Stage stage, std::function<double(const Dim&)> sizeOf)
      : target_(target), stage_(stage), sizeOf_(std::move(sizeOf)) {}

  /// For the limits that have `fallsBack`: the cheapest decomposition of this stage that is better
  /// than the node, or else null. Neither function leaves a node in the builder's region.
  const Decomposition* bestFor(Builder& builder, const Node& node,
                               const std::vector<Target::Limit>& limits);
  Outlook outlookOf(Builder& builder, const Node& node);
  /// Among the decompositions that compete to lift the format's limits. Null if none suits the
  /// node, or if the format can hold it and it is cheaper.
  const Decomposition* cheapestCompetitor(Builder& builder, const Node& node,
                                          const std::vector<Target::Limit>& limits);

 private:
  struct Choice {
    const Decomposition* decomposition;
    Outlook outlook;
  };

  Outlook ofNode(Builder& builder, const Node& node, int depth);
  std::optional<Outlook> ofParts(const Decomposition& decomposition, Builder& builder,
                                 const Node& node, int depth);
  Choice choose(Builder& builder, const Node& node, const std::vector<Target::Limit>& limits,
                int depth, Stage latest);
  /// Of the nodes of the builder's region from `first` on, with the bodies of their loops.
  double timeWithLoops(Builder& builder, size_t first);
  Target::Price priceOf(const Graph& graph, const Node& node) const;

  const Target& target_;
  Stage stage_;
  std::function<double(const Dim&)> sizeOf_;
  int nodesLeft_ = 0;
};

/// Whether the node is an activation that the kernel before it will apply, so that the back end
/// never sees it. `hasOneReader` is asked about each value between the two.
bool willBeFused(const Target& target, const Graph& graph, const Node& node,
                 const std::function<bool(ValueId)>& hasOneReader);

/// The target's price, or that of the op's parts where legalize would replace it. Nothing if the
/// target forbids the proposal.
std::optional<Target::Price> priceOnceLegal(const Target& target, const Target::Proposal& proposal);

}  // namespace reaxis::legalization
