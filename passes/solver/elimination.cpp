// Variable elimination: minimise over one variable at a time, then read the choices back in
// reverse. The order and the scopes of all tables are planned first, which tells the work.
#include <cmath>
#include <queue>
#include <set>

#include "passes/solver/tables.h"

namespace reaxis::solver {
namespace {

/// Far more than it takes to store an entry, so that a limit on steps is also one on memory.
constexpr double kStepsPerEntry = 64;
constexpr Steps kStepsPerPlannedTable = 1000;
constexpr Steps kStepsPerNeighbour = 30;

class Eliminator {
 public:
  Eliminator(TableSum sum, int64_t tableLimit)
      : domains_(std::move(sum.domains)),
        tableLimit_(static_cast<double>(tableLimit)),
        variables_(domains_.size()),
        values_(domains_.size()) {
    for (Table& table : sum.tables) add(std::move(table));
  }

  /// Whether run() would take at most `limit` steps. It gives up as soon as it knows.
  bool plan(Steps limit) {
    for (int v = 0; v < std::ssize(variables_); ++v) queue_.emplace(variables_[v].width, v);
    const auto fits = [&] { return fillingSteps_ <= static_cast<double>(limit - planningSteps_); };
    while (!queue_.empty() && fits()) {
      const auto [width, v] = queue_.top();
      queue_.pop();
      if (!variables_[v].eliminated && width == variables_[v].width) eliminate(v);
    }
    return fits();
  }

  Steps planningSteps() const { return planningSteps_; }
  Steps fillingSteps() const { return static_cast<Steps>(fillingSteps_); }

  /// The value of every variable; `lowerBound` receives the least sum.
  Choices run(Cost& lowerBound) {
    lowerBound = 0;
    for (Table& table : tables_) {
      table.costs.reserve(static_cast<size_t>(assignmentCount(table.scope, domains_)));
      do {
        table.costs.push_back(table.formula(values_));
      } while (nextAssignment(table.scope, domains_, values_));
      if (table.scope.empty()) lowerBound = plus(lowerBound, table.costs[0]);
    }
    for (auto v = order_.rbegin(); v != order_.rend(); ++v) {
      const std::vector<Cost>& costs = costsAlong(*v, variables_[*v].tables);
      values_[*v] = static_cast<int>(std::ranges::min_element(costs) - costs.begin());
    }
    return values_;
  }

 private:
  struct Variable {
    /// Those that it is in; after its elimination, those that went into that.
    std::vector<size_t> tables;
    std::set<int> neighbours;
    /// The logarithm of the size of the table that eliminating it would make, in fixed point.
    int64_t width = 0;
    bool eliminated = false;
  };

  int64_t widthOf(int variable) const { return std::lround(64 * std::log2(domains_[variable])); }

  void add(Table table) {
    planningSteps_ += kStepsPerPlannedTable +
                      kStepsPerNeighbour * std::ssize(table.scope) * std::ssize(table.scope);
    fillingSteps_ += assignmentCount(table.scope, domains_) *
                     (kStepsPerEntry + static_cast<double>(table.stepsPerEntry));
    for (int v : table.scope) {
      variables_[v].tables.push_back(tables_.size());
      for (int other : table.scope) {
        if (other != v && variables_[v].neighbours.insert(other).second)
          variables_[v].width += widthOf(other);
      }
    }
    tables_.push_back(std::move(table));
    used_.push_back(false);
  }

  /// The sum of the tables for each value of `variable`, with the others as `values_` has them.
  const std::vector<Cost>& costsAlong(int variable, const std::vector<size_t>& tables) {
    sums_.assign(domains_[variable], 0);
    for (size_t id : tables) {
      const Table& table = tables_[id];
      size_t offset = 0;
      size_t stride = 0;
      for (int v : table.scope) {
        offset = offset * domains_[v] + (v == variable ? 0 : values_[v]);
        stride = v == variable ? 1 : stride * domains_[v];
      }
      for (size_t value = 0; value < sums_.size(); ++value)
        sums_[value] = plus(sums_[value], table.costs[offset + value * stride]);
    }
    return sums_;
  }

  struct Bucket {
    std::vector<int> scope;
    std::vector<size_t> tables;
  };

  /// One bucket, unless that would be too large: minimising each on its own only lowers the sum.
  std::vector<Bucket> bucketsOf(int variable) const {
    std::vector<Bucket> buckets(1);
    for (size_t id : variables_[variable].tables) {
      std::vector<int> wider;
      std::ranges::set_union(buckets.back().scope, tables_[id].scope, std::back_inserter(wider));
      const bool grows =
          wider.size() > std::max(buckets.back().scope.size(), tables_[id].scope.size());
      if (grows && assignmentCount(wider, domains_) > tableLimit_) {
        buckets.push_back({tables_[id].scope});
      } else {
        buckets.back().scope = std::move(wider);
      }
      buckets.back().tables.push_back(id);
    }
    return buckets;
  }

  void eliminate(int id) {
    Variable& variable = variables_[id];
    variable.eliminated = true;
    order_.push_back(id);
    std::erase_if(variable.tables, [&](size_t table) { return used_[table]; });
    for (size_t table : variable.tables) used_[table] = true;
    for (Bucket& bucket : bucketsOf(id)) {
      Table least{std::move(bucket.scope)};
      std::erase(least.scope, id);
      least.stepsPerEntry = std::ssize(bucket.tables) * (domains_[id] + std::ssize(least.scope));
      least.formula = [this, id, tables = std::move(bucket.tables)](const Choices& /*values*/) {
        return std::ranges::min(costsAlong(id, tables));
      };
      add(std::move(least));
    }
    for (int other : variable.neighbours) {
      variables_[other].neighbours.erase(id);
      variables_[other].width -= widthOf(id);
      queue_.emplace(variables_[other].width, other);
    }
    variable.neighbours.clear();
  }

  std::vector<int> domains_;
  double tableLimit_;
  std::vector<Variable> variables_;
  std::vector<Table> tables_;
  std::vector<bool> used_;
  std::vector<int> order_;
  Steps planningSteps_ = 0;
  /// A double, because it can be huge.
  double fillingSteps_ = 0;
  /// The narrowest variable first; entries whose width is out of date are skipped.
  std::priority_queue<std::pair<int64_t, int>, std::vector<std::pair<int64_t, int>>, std::greater<>>
      queue_;
  Choices values_;
  std::vector<Cost> sums_;
};

}  // namespace

std::optional<Solution> solveByElimination(const Problem& problem, int64_t tableLimit,
                                           Steps stepLimit, Budget& budget) {
  Eliminator eliminator(toTables(problem, tableLimit), tableLimit);
  const bool fits = eliminator.plan(stepLimit);
  budget.spend(eliminator.planningSteps());
  if (!fits) return std::nullopt;
  budget.spend(eliminator.fillingSteps());
  Solution solution;
  solution.choices = eliminator.run(solution.lowerBound);
  solution.choices.resize(problem.variableCount());
  solution.cost = problem.costUnder(solution.choices);
  return solution;
}

}  // namespace reaxis::solver
