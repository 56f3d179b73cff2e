// Finds out what goes wrong if one side of a transpose takes the layout of the other.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "passes/layout/plan.h"

namespace reaxis::layout {

/// One use of one site.
struct SiteUse {
  size_t site;
  int port;
};

struct Obstacle {
  enum Kind : uint8_t {
    Refuses,  ///< The site has no candidate with the layout.
    Charges,  ///< It has one, at a price.
    IsTorn,   ///< It has one, but its other operands then lead back to the transpose.
    Slows,    ///< It has one, but the next transpose then has a penalty on the target.
  };

  Kind kind;
  SiteUse use;
  /// The layout of the buffer that is asked of the use.
  LayoutId layout;
  /// What it would cost to go on regardless.
  double bytes = 0;
  const Candidate* candidate = nullptr;
};

class Tracer {
 public:
  Tracer(const Graph& graph, const Plan& plan, Context& context);

  /// The layout in which the result of a transpose, or of later steps, is read.
  LayoutId destinationOf(ValueId view) const { return destinations_[indexOf(view)]; }
  /// The uses of a buffer that are in `layout`, in the order of the graph.
  const std::vector<SiteUse>& usesIn(ValueId root, LayoutId layout) const;

  /// Moves the uses of a buffer from one layout to another, then their neighbours, nearest first,
  /// until that has cost more than the transpose or has reached `limit` uses. Returns the largest
  /// of those costs.
  std::optional<Obstacle> trace(ValueId root, LayoutId from, LayoutId to, size_t limit) const;

 private:
  class Search;
  /// A buffer in one layout. Its uses move together, or else need a transpose between them.
  using Copy = std::pair<ValueId, LayoutId>;

  /// Nothing for an omitted operand, and for a constant, which takes any layout.
  std::optional<Copy> copyOf(const Use& use) const;

  const Graph& graph_;
  const Plan& plan_;
  Context& context_;
  std::map<Copy, std::vector<SiteUse>> uses_;
  std::vector<LayoutId> destinations_;
};

}  // namespace reaxis::layout
