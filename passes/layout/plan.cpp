#include "passes/layout/plan.h"

#include <boost/container/small_vector.hpp>
#include <cmath>

#include "core/ir/op_hooks.h"
#include "passes/layout/conversion.h"

namespace reaxis::layout {
namespace {

using solver::Cost;

/// What any op costs, so that of two ways to move as many bytes the one with fewer ops wins.
constexpr double kBytesPerOp = 4;

/// Less than a byte, but more than rearranging a few ops: a convolution keeps its activation next
/// to it, for the runtime to fuse.
constexpr Cost kBreaksFusion = 16;

solver::Steps candidateAllowance(size_t sites) {
  return 150'000'000 + 90'000 * static_cast<solver::Steps>(sites);
}

// The cap keeps sums over any graph below solver::kInfinite.
constexpr double kMostBytes = 0x1p46 / kCostPerByte;

Cost costOfBytes(double bytes) { return std::llround(std::min(bytes, kMostBytes) * kCostPerByte); }

class Pricer {
 public:
  Pricer(const Graph& graph, Context& context, const Buffers& buffers)
      : graph_(graph), context_(context), buffers_(buffers) {}

  solver::Problem problemOf(const Sites& sites) {
    solver::Problem problem;
    std::vector<int> bufferOf(graph_.valueCount(), -1);
    ValueIds roots;
    problem.candidates.reserve(sites.all.size());
    problem.buffers.reserve(sites.all.size());
    for (const Site& site : sites.all) {
      const int variable = problem.variableCount();
      std::vector<Cost>& costs = problem.candidates.emplace_back();
      costs.reserve(site.candidates.size());
      const double least = leastPenalty(site);
      for (const Candidate& candidate : site.candidates)
        costs.push_back(costOf(site, candidate, least));
      for (size_t i = 0; i < site.uses.size(); ++i) {
        const ValueId value = site.uses[i].value;
        if (value == ValueId::None || buffers_.isConstant(value)) continue;
        int& number = bufferOf[indexOf(buffers_[value].root)];
        if (number < 0) {
          number = static_cast<int>(roots.size());
          roots.push_back(buffers_[value].root);
          problem.buffers.emplace_back();
        }
        solver::Buffer& buffer = problem.buffers[number];
        solver::Access& access = i < site.reads ? buffer.readers.emplace_back() : buffer.writer;
        access.variable = variable;
        access.layouts.reserve(site.candidates.size());
        for (const Candidate& candidate : site.candidates)
          access.layouts.push_back(candidate.layouts[i]);
      }
    }
    for (size_t i = 0; i < roots.size(); ++i) priceConversions(problem.buffers[i], roots[i]);
    return problem;
  }

  /// Nothing if the graph may not stay as it is.
  std::optional<Cost> currentCost(const Sites& sites) {
    Cost cost = 0;
    for (const Site& site : sites.all) {
      const auto asIs = std::ranges::find_if(site.candidates, &Candidate::isAsItStands);
      if (asIs == site.candidates.end()) return std::nullopt;
      cost = solver::plus(cost, costOf(site, *asIs, leastPenalty(site)));
    }
    for (const auto& [id, region] : buffers_.nodes()) {
      const Node& node = graph_[id];
      if (!buffers_.isView(node) || !movesData(graph_, node) ||
          buffers_.isConstant(node.results[0]))
        continue;
      if (graph_[node.results[0]].type.rank() > context_.target.maxTransposeRank())
        return std::nullopt;
      const View& view = buffers_[node.results[0]];
      const LayoutId from = buffers_[node.operands[0]].layout;
      cost = solver::plus(cost, conversionCost(rateOf(view.root, region), from, view.layout));
    }
    return cost;
  }

 private:
  static double penaltyOf(const Site& site, const Candidate& candidate) {
    if (candidate.option == nullptr) return 0;
    const double own = candidate.option->penaltyBytes;
    return candidate.isForm() ? own + penaltyOf(site, site.candidates[0]) : own;
  }

  static double leastPenalty(const Site& site) {
    double least = INFINITY;
    for (const Candidate& candidate : site.candidates)
      least = std::min(least, penaltyOf(site, candidate));
    return least;
  }

  Cost costOf(const Site& site, const Candidate& candidate, double least) const {
    // What all candidates cost would only blur the margins that are taken from the total.
    return costOfBytes((penaltyOf(site, candidate) - least) * buffers_[site.region].runs) +
           (candidate.option != nullptr ? candidate.option->changes : 0);
  }

  /// What all conversions of one buffer in one region have in common.
  struct Rate {
    DType dtype;
    /// Over all runs, and capped, so that a discount on them never exceeds `perTranspose`.
    double bytes;
    Cost perTranspose;
  };

  Rate rateOf(ValueId root, RegionId region) const {
    const NodeId writer = graph_[root].producer;
    const bool followsSpatialOp = writer != NodeId::None && isSpatial(*graph_[writer].def);
    const double bytes = context_.sizes.bytes(graph_[root].type);
    const double runs = buffers_[region].runs;
    return {graph_[root].type.dtype, std::min(bytes * runs, kMostBytes),
            costOfBytes((bytes + kBytesPerOp) * runs) + (followsSpatialOp ? kBreaksFusion : 0)};
  }

  Cost conversionCost(const Rate& rate, LayoutId from, LayoutId to) {
    const StepsPrice steps = priceSteps(context_, from, to, rate.dtype);
    return steps.count * rate.perTranspose + costOfBytes(steps.penalty * rate.bytes);
  }

  /// Renumbers the buffer's layouts from 0.
  void priceConversions(solver::Buffer& buffer, ValueId root) {
    boost::container::small_vector<LayoutId, 16> layouts;
    const auto renumber = [&](solver::Access& access) {
      for (int& layout : access.layouts) {
        const auto number = std::find(layouts.begin(), layouts.end(), layout) - layouts.begin();
        if (number == std::ssize(layouts)) layouts.push_back(layout);
        layout = static_cast<int>(number);
      }
    };
    renumber(buffer.writer);
    buffer.conversions.resize(layouts.size());
    std::ranges::for_each(buffer.readers, renumber);

    // A conversion is hoisted out of loops, so it runs as often as the writer.
    const Rate rate = rateOf(root, buffers_[root].region);
    for (size_t written = 0; written < buffer.conversions.size(); ++written) {
      std::vector<Cost>& row = buffer.conversions[written];
      row.reserve(layouts.size());
      for (LayoutId to : layouts) row.push_back(conversionCost(rate, layouts[written], to));
    }
  }

  const Graph& graph_;
  Context& context_;
  const Buffers& buffers_;
};

std::vector<Plan::Form> formsChosen(const Sites& sites, const solver::Problem& problem,
                                    solver::Choices choices) {
  std::vector<std::set<const solver::Buffer*>> buffersOf(sites.all.size());
  for (const solver::Buffer& buffer : problem.buffers) {
    solver::forEachAccess(buffer, [&](const solver::Access& access) {
      if (access.variable != solver::Access::kFixed && sites.all[access.variable].forms != nullptr)
        buffersOf[access.variable].insert(&buffer);
    });
  }
  std::vector<Plan::Form> forms;
  for (size_t site = 0; site < sites.all.size(); ++site) {
    const auto& candidates = sites.all[site].candidates;
    const int chosen = choices[site];
    if (!candidates[chosen].isForm()) continue;
    const auto costWith = [&](int choice) {
      choices[site] = choice;
      Cost cost = problem.candidates[site][choice];
      for (const solver::Buffer* buffer : buffersOf[site]) cost += buffer->costUnder(choices);
      return cost;
    };
    Cost plain = solver::kInfinite;
    for (int choice = 0; choice < std::ssize(candidates); ++choice) {
      if (!candidates[choice].isForm()) plain = std::min(plain, costWith(choice));
    }
    forms.push_back({site, std::max<Cost>(plain - costWith(chosen), 0)});
  }
  return forms;
}

}  // namespace

Plan::Plan(const Graph& graph, Context& context, Menus& menus,
           const std::vector<PortChange>& portChanges, FormMenus* formMenus) {
  // A layout that a site must have may not be one of the buffer that it reads. Then a transpose on
  // the way has to stay, and starts a buffer of its own.
  for (size_t kept = SIZE_MAX; kept != keptTransposes_.size();) {
    kept = keptTransposes_.size();
    buffers_.emplace(graph, context.table, context.sizes, keptTransposes_);
    sites_ = findSites(graph, context, menus, *buffers_, portChanges, keptTransposes_);
  }
  if (formMenus != nullptr) formMenus->addTo(sites_, graph, *buffers_);
  solver::Budget forCandidates(candidateAllowance(sites_.all.size()));
  spreadCandidates(sites_, graph, *buffers_, context.table, forCandidates);
  lacksCandidates_ = forCandidates.left() == 0;

  Pricer pricer(graph, context, *buffers_);
  solver::Budget forSolving(solver::allowanceFor(static_cast<int>(sites_.all.size())));
  solution_ = solver::solve(pricer.problemOf(sites_), forSolving);
  for (size_t site = 0; site < sites_.all.size() && forms_.empty(); ++site) {
    if (chosen(site).isForm())
      forms_ = formsChosen(sites_, pricer.problemOf(sites_), solution_.choices);
  }
  currentCost_ = pricer.currentCost(sites_);
  context.work += forCandidates.spent() + forSolving.spent();
}

bool Plan::improves() const {
  // Another try at an inexact search often finds a little, so without a margin the rounds would go
  // on, and a second conversion would change the graph again.
  constexpr Cost kDoubtPerMargin = 16;
  const Cost doubt = solution_.cost - (lacksCandidates_ ? 0 : solution_.lowerBound);
  return !currentCost_ || solution_.cost + doubt / kDoubtPerMargin < *currentCost_;
}

solver::Steps planAllowance(size_t sites) {
  return candidateAllowance(sites) + solver::allowanceFor(static_cast<int>(sites));
}

}  // namespace reaxis::layout
