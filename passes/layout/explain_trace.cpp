#include "passes/layout/explain_trace.h"

#include <algorithm>
#include <deque>
#include <set>
#include <tuple>

#include "passes/layout/conversion.h"

namespace reaxis::layout {
namespace {

double penaltyOf(const Candidate& candidate) {
  return candidate.option == nullptr ? 0 : candidate.option->penaltyBytes;
}

double presentPenalty(const Site& site) {
  for (const Candidate& candidate : site.candidates) {
    if (candidate.option != nullptr && candidate.option->changes == 0) return penaltyOf(candidate);
  }
  return 0;
}

}  // namespace

class Tracer::Search {
 public:
  Search(const Tracer& tracer, ValueId root) : tracer_(tracer), root_(root) {}

  std::optional<Obstacle> run(LayoutId from, LayoutId to, size_t limit) {
    layouts_[{root_, to}] = to;
    move({root_, from}, to, std::nullopt);
    for (; !queue_.empty() && spent_ < bytesOf(root_) && limit > 0; --limit) {
      Wave& wave = queue_.front();
      visit(*wave.next++, wave.copy, wave.join);
      if (wave.next == wave.end) queue_.pop_front();
    }
    return worst_;
  }

 private:
  /// The uses of a copy that are still to be moved.
  struct Wave {
    Copy copy;
    std::vector<SiteUse>::const_iterator next, end;
    /// The first op on the way here that tied one of its operands to another.
    std::optional<SiteUse> join;
  };

  double bytesOf(ValueId root) const {
    return tracer_.context_.sizes.bytes(tracer_.graph_[root].type);
  }

  void move(Copy copy, LayoutId layout, std::optional<SiteUse> join) {
    layouts_[copy] = layout;
    const std::vector<SiteUse>& uses = tracer_.usesIn(copy.first, copy.second);
    if (!uses.empty()) queue_.push_back({copy, uses.begin(), uses.end(), join});
  }

  void note(const Obstacle& obstacle) {
    spent_ += obstacle.bytes;
    if (!worst_ || obstacle.bytes > worst_->bytes) worst_ = obstacle;
  }

  void visit(SiteUse use, Copy copy, std::optional<SiteUse> earlierJoin) {
    if (moved_.contains(use.site)) return;
    const Site& site = tracer_.plan_.sites().all[use.site];
    const LayoutId layout = layouts_.at(copy);
    const Candidate* candidate = gentlest(site, use.port, layout);
    if (candidate == nullptr) {
      // One transpose would serve all uses that refuse.
      if (refused_.insert(copy).second) note({Obstacle::Refuses, use, layout, bytesOf(copy.first)});
      return;
    }
    moved_.insert(use.site);
    if (const double price = penaltyOf(*candidate) - presentPenalty(site); price > 0)
      note({Obstacle::Charges, use, layout, price, candidate});
    for (size_t port = 0; port < site.uses.size(); ++port) {
      const std::optional<Copy> other = tracer_.copyOf(site.uses[port]);
      if (!other) continue;
      const LayoutId next = candidate->layouts[port];
      const bool joins = port < site.reads && static_cast<size_t>(use.port) < site.reads;
      const std::optional<SiteUse> join = !earlierJoin && joins ? use : earlierJoin;
      if (contradicts(*other, next)) {
        // Away from the transpose, another path may only have been unlucky in its candidates.
        note({Obstacle::IsTorn, join.value_or(use), layout,
              other->first == root_ ? bytesOf(root_) : 0});
      } else if (!layouts_.contains(*other) && tracer_.usesIn(other->first, next).empty()) {
        move(*other, next, join);
        if (const double price = addedPenalty(*other, next); price > 0)
          note({Obstacle::Slows, use, layout, price});
      }
    }
  }

  /// What the target adds to the transposes between a copy and the others, if it takes `layout`.
  double addedPenalty(Copy copy, LayoutId layout) const {
    const auto penalty = [&](LayoutId from, LayoutId to) {
      return priceSteps(tracer_.context_, from, to, tracer_.graph_[copy.first].type.dtype).penalty;
    };
    double added = 0;
    for (auto other = tracer_.uses_.lower_bound({copy.first, kRowMajor});
         other != tracer_.uses_.end() && other->first.first == copy.first; ++other) {
      const LayoutId fixed = other->first.second;
      if (!layouts_.contains(other->first))
        added += penalty(fixed, layout) - penalty(fixed, copy.second);
    }
    return added * bytesOf(copy.first);
  }

  bool contradicts(Copy copy, LayoutId layout) const {
    const auto settled = layouts_.find(copy);
    return settled != layouts_.end() && settled->second != layout;
  }

  /// Of the candidates with `port` in `layout`, the one that disturbs the rest least.
  const Candidate* gentlest(const Site& site, int port, LayoutId layout) const {
    const Candidate* best = nullptr;
    std::tuple<int, double, int> least;
    for (const Candidate& candidate : site.candidates) {
      if (candidate.layouts[port] != layout) continue;
      int contradictions = 0;
      int changes = 0;
      for (size_t i = 0; i < site.uses.size(); ++i) {
        const std::optional<Copy> copy = tracer_.copyOf(site.uses[i]);
        if (!copy) continue;
        contradictions += contradicts(*copy, candidate.layouts[i]) ? 1 : 0;
        changes += tracer_.usesIn(copy->first, candidate.layouts[i]).empty() ? 1 : 0;
      }
      const std::tuple disturbance(contradictions, penaltyOf(candidate), changes);
      if (best != nullptr && disturbance >= least) continue;
      best = &candidate;
      least = disturbance;
    }
    return best;
  }

  const Tracer& tracer_;
  ValueId root_;
  /// The new layout of each copy that the search has reached.
  std::map<Copy, LayoutId> layouts_;
  std::deque<Wave> queue_;
  std::set<size_t> moved_;
  std::set<Copy> refused_;
  double spent_ = 0;
  std::optional<Obstacle> worst_;
};

Tracer::Tracer(const Graph& graph, const Plan& plan, Context& context)
    : graph_(graph), plan_(plan), context_(context), destinations_(graph.valueCount(), kRowMajor) {
  const std::vector<Site>& sites = plan.sites().all;
  for (size_t site = 0; site < sites.size(); ++site) {
    for (int port = 0; port < std::ssize(sites[site].uses); ++port) {
      const std::optional<Copy> copy = copyOf(sites[site].uses[port]);
      if (!copy) continue;
      uses_[*copy].push_back({site, port});
      for (ValueId view = sites[site].uses[port].value;
           view != copy->first && destinationOf(view) == kRowMajor;
           view = graph[graph[view].producer].operands[0]) {
        const LayoutId own = plan.buffers()[view].layout;
        if (own == kRowMajor) break;
        destinations_[indexOf(view)] = copy->second;
      }
    }
  }
}

std::optional<Tracer::Copy> Tracer::copyOf(const Use& use) const {
  if (use.value == ValueId::None || plan_.buffers().isConstant(use.value)) return std::nullopt;
  const View& view = plan_.buffers()[use.value];
  return Copy{view.root, view.layout};
}

const std::vector<SiteUse>& Tracer::usesIn(ValueId root, LayoutId layout) const {
  static const std::vector<SiteUse> kNone;
  const auto found = uses_.find({root, layout});
  return found == uses_.end() ? kNone : found->second;
}

std::optional<Obstacle> Tracer::trace(ValueId root, LayoutId from, LayoutId to,
                                      size_t limit) const {
  return Search(*this, root).run(from, to, limit);
}

}  // namespace reaxis::layout
