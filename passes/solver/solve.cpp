#include <boost/container/small_vector.hpp>
#include <numeric>

#include "passes/solver/problem.h"

namespace reaxis::solver {
namespace {

/// A part of a problem that no other part affects.
struct Region {
  Problem problem;
  /// The number of each of its variables in the whole.
  std::vector<int> variables;
  std::optional<Solution> solution;

  bool isSolved() const { return solution && solution->cost == solution->lowerBound; }
};

class DisjointSets {
 public:
  explicit DisjointSets(int size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int find(int element) {
    while (parents_[element] != element) element = parents_[element] = parents_[parents_[element]];
    return element;
  }
  void unite(int a, int b) { parents_[find(a)] = find(b); }

 private:
  std::vector<int> parents_;
};

/// Variables without a choice, and buffers that no choice affects, are left out. Their cost is
/// added to `fixedCost`.
std::vector<Region> splitIntoRegions(Problem problem, Cost& fixedCost) {
  DisjointSets sets(problem.variableCount());
  std::vector<int> someVariable;
  for (const Buffer& buffer : problem.buffers) {
    int& first = someVariable.emplace_back(Access::kFixed);
    forEachAccess(buffer, [&](const Access& access) {
      if (!access.varies()) return;
      if (first == Access::kFixed) first = access.variable;
      sets.unite(access.variable, first);
    });
  }

  std::vector<Region> regions;
  std::vector<int> regionOf(problem.variableCount(), -1);
  std::vector<int> localNumber(problem.variableCount());
  for (int variable = 0; variable < problem.variableCount(); ++variable) {
    if (problem.candidates[variable].size() == 1) {
      fixedCost = plus(fixedCost, problem.candidates[variable][0]);
      continue;
    }
    int& number = regionOf[sets.find(variable)];
    if (number < 0) number = static_cast<int>(regions.size());
    Region& region = number == std::ssize(regions) ? regions.emplace_back() : regions[number];
    localNumber[variable] = region.problem.variableCount();
    region.variables.push_back(variable);
    region.problem.candidates.push_back(std::move(problem.candidates[variable]));
  }
  for (Region& region : regions) region.problem.buffers.reserve(region.variables.size() + 1);
  const Choices anyChoices(problem.variableCount());
  for (size_t i = 0; i < problem.buffers.size(); ++i) {
    if (someVariable[i] == Access::kFixed) {
      fixedCost = plus(fixedCost, problem.buffers[i].costUnder(anyChoices));
      continue;
    }
    Buffer& buffer = regions[regionOf[sets.find(someVariable[i])]].problem.buffers.emplace_back(
        std::move(problem.buffers[i]));
    forEachAccess(buffer, [&](Access& access) {
      access.variable = access.varies() ? localNumber[access.variable] : Access::kFixed;
      if (access.variable == Access::kFixed) access.layouts.resize(1);
    });
  }
  return regions;
}

Cost boundedSum(Cost a, Cost b) { return std::clamp(a + b, -kInfinite, kInfinite); }

/// The variables on which two assignments differ fall into groups that share no buffer. `best`
/// takes from `other` each group that is cheaper there.
void takeBetterParts(const Problem& problem, const Choices& other, Solution& best) {
  DisjointSets groups(problem.variableCount());
  std::vector<Cost> savings;
  savings.reserve(other.size());
  for (int v = 0; v < problem.variableCount(); ++v)
    savings.push_back(problem.candidates[v][best.choices[v]] - problem.candidates[v][other[v]]);
  for (const Buffer& buffer : problem.buffers) {
    int first = Access::kFixed;
    forEachAccess(buffer, [&](const Access& access) {
      if (access.layoutUnder(best.choices) == access.layoutUnder(other)) return;
      if (first == Access::kFixed) first = access.variable;
      groups.unite(access.variable, first);
    });
    if (first != Access::kFixed)
      savings[first] =
          boundedSum(savings[first], buffer.costUnder(best.choices) - buffer.costUnder(other));
  }
  for (int v = 0; v < problem.variableCount(); ++v) {
    if (const int group = groups.find(v); group != v)
      savings[group] = boundedSum(savings[group], savings[v]);
  }
  for (int v = 0; v < problem.variableCount(); ++v) {
    if (savings[groups.find(v)] > 0) best.choices[v] = other[v];
  }
  best.cost = problem.costUnder(best.choices);
}

/// Nothing if it would take more than `stepLimit`. An answer from split tables may still have a
/// gap.
std::optional<Solution> tryExactMethods(const Problem& problem, Steps stepLimit, Budget& budget) {
  if (problem.variableCount() == 1) {
    Solution best{{0}, kInfinite};
    for (Choices choice = {0}; choice[0] < std::ssize(problem.candidates[0]); ++choice[0]) {
      if (const Cost cost = problem.costUnder(choice); cost < best.cost)
        best = {choice, cost, cost};
    }
    return best;
  }
  // Augmenting paths take quadratic time along a chain, so in a long region the cut comes second.
  constexpr int kLongRegion = 2000;
  const bool isLong = problem.variableCount() > kLongRegion;
  if (auto cut = isLong ? std::nullopt : solveByMinimumCut(problem)) return cut;
  std::optional<Solution> solution = solveByElimination(problem, kTableLimit, stepLimit, budget);
  if (solution && solution->cost == solution->lowerBound) return solution;
  if (auto cut = isLong ? solveByMinimumCut(problem) : std::nullopt) return cut;
  return solution;
}

/// Elimination with smaller tables gives a bound and a start, unless `start` has them already, and
/// annealing improves on that.
Solution approximate(const Problem& problem, std::optional<Solution> start, Budget& budget) {
  for (int64_t tableLimit = kTableLimit >> 4; !start && tableLimit >= 16; tableLimit >>= 4)
    start = solveByElimination(problem, tableLimit, budget.left() / 3 * 2, budget);
  Solution best{Choices(problem.variableCount())};
  best.cost = problem.costUnder(best.choices);
  for (const std::vector<Cost>& costs : problem.candidates)
    best.lowerBound = plus(best.lowerBound, std::ranges::min(costs));
  if (start) {
    best.lowerBound = start->lowerBound;
    takeBetterParts(problem, start->choices, best);
  }
  // The hot walk finds a new order, and the cool one mends the best so far.
  constexpr int kHot = 25;
  constexpr int kCool = 10;
  const auto walk = [&](int heat, Steps length) {
    if (best.cost > best.lowerBound)
      takeBetterParts(problem, anneal(problem, best.choices, heat, length, budget), best);
  };
  constexpr Steps kEnoughPerVariable = 500'000;
  const Steps steps = std::min(budget.left(), kEnoughPerVariable * problem.variableCount());
  walk(kHot, steps / 3 * 2);
  walk(kCool, steps / 3);
  return best;
}

}  // namespace

Cost Buffer::costUnder(const Choices& choices) const {
  const std::vector<Cost>& fromWritten = conversions[writer.layoutUnder(choices)];
  boost::container::small_vector<int, 8> paid;
  Cost cost = 0;
  for (const Access& reader : readers) {
    const int layout = reader.layoutUnder(choices);
    if (std::ranges::find(paid, layout) != paid.end()) continue;
    cost = plus(cost, fromWritten[layout]);
    paid.push_back(layout);
  }
  return cost;
}

Cost Problem::costUnder(const Choices& choices) const {
  Cost cost = 0;
  for (int v = 0; v < variableCount(); ++v) cost = plus(cost, candidates[v][choices[v]]);
  for (const Buffer& buffer : buffers) cost = plus(cost, buffer.costUnder(choices));
  return cost;
}

Solution solve(Problem problem, Budget& budget) {
  Solution whole{Choices(problem.variableCount())};
  std::vector<Region> regions = splitIntoRegions(std::move(problem), whole.cost);
  whole.lowerBound = whole.cost;

  // The regions that stay unsolved share at least this much, by their sizes.
  const Steps reserve = budget.left() / 4;
  int64_t unsolvedVariables = 0;
  for (Region& region : regions) {
    region.solution = tryExactMethods(region.problem, budget.left() - reserve, budget);
    if (!region.isSolved()) unsolvedVariables += std::ssize(region.variables);
  }
  for (Region& region : regions) {
    if (!region.isSolved()) {
      Budget share(budget.left() / unsolvedVariables * std::ssize(region.variables));
      region.solution = approximate(region.problem, std::move(region.solution), share);
      budget.spend(share.spent());
      unsolvedVariables -= std::ssize(region.variables);
    }
    const Solution& part = region.solution.value();
    for (size_t v = 0; v < region.variables.size(); ++v)
      whole.choices[region.variables[v]] = part.choices[v];
    whole.cost = plus(whole.cost, part.cost);
    whole.lowerBound = plus(whole.lowerBound, part.lowerBound);
  }
  return whole;
}

Solution solve(Problem problem) {
  Budget budget(allowanceFor(problem.variableCount()));
  return solve(std::move(problem), budget);
}

}  // namespace reaxis::solver
