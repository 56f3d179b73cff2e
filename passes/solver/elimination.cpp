// Variable elimination: minimise over one variable at a time, then read the choices back in
// reverse. The order and the scopes of all tables are planned first, which tells the work.
#include <memory>
#include <span>
#include <utility>

#include "passes/solver/elimination_order.h"
#include "passes/solver/tables.h"

namespace reaxis::solver {
namespace {

/// Far more than it takes to store an entry, so that a limit on steps is also one on memory.
constexpr double kStepsPerEntry = 64;
constexpr Steps kStepsPerPlannedTable = 1000;
constexpr Steps kStepsPerNeighbour = 30;

class Eliminator {
 public:
  Eliminator(const Problem& problem, int64_t tableLimit)
      : given_(problem, tableLimit),
        domains_(given_.domains()),
        tableLimit_(static_cast<double>(tableLimit)),
        tablesOf_(domains_.size()),
        values_(domains_.size()) {}

  /// Whether run() would take at most `limit` steps. It gives up as soon as it knows.
  bool plan(Steps limit) {
    EliminationOrder order(domains_);
    planned_.reserve(given_.tableCount() + domains_.size());
    for (int table = 0; table < given_.tableCount(); ++table)
      add(given_.scopeOf(table), given_.stepsPerEntry(table), order);
    const auto fits = [&] { return fillingSteps_ <= static_cast<double>(limit - planningSteps_); };
    while (fits()) {
      const std::optional<int> variable = order.narrowest();
      if (!variable) break;
      eliminate(*variable, order);
      order.remove(*variable);
    }
    return fits();
  }

  Steps planningSteps() const { return planningSteps_; }
  Steps fillingSteps() const { return static_cast<Steps>(fillingSteps_); }

  /// The value of every variable; `lowerBound` receives the least sum.
  Choices run(Cost& lowerBound) {
    bestValues_.reserve(static_cast<size_t>(entriesOfMinima_));
    for (size_t i = 0; i < minima_.size(); ++i)
      fill(static_cast<int>(given_.tableCount() + i), minima_[i]);
    lowerBound = 0;
    for (int table = 0; table < std::ssize(planned_); ++table) {
      if (planned_[table].scopeSize == 0) lowerBound = plus(lowerBound, costsOf(table)[0]);
    }
    for (size_t i = minima_.size(); i-- > 0;) {
      const Minimum& minimum = minima_[i];
      values_[minimum.variable] =
          notesBestValues(minimum)
              ? bestValues_[minimum.firstBestValue +
                            offsetIn(static_cast<int>(given_.tableCount() + i), -1)]
              : bestValueOf(minimum.variable);
    }
    return values_;
  }

 private:
  /// A given table, or else the least sum of some over a variable. The last variable of its scope
  /// changes fastest.
  struct Planned {
    size_t firstInScope;
    int scopeSize;
    bool isUsed = false;
    /// Only for as long as they are needed.
    std::unique_ptr<Cost[]> costs;
  };

  /// It takes some of the tables that its variable had at the end.
  struct Minimum {
    int variable;
    int firstTable, tableCount;
    size_t firstBestValue = 0;
  };

  /// The entries of a table along one variable.
  struct Line {
    const Cost* first;
    int64_t stride;
  };

  std::span<const int> scopeOf(int table) const {
    return std::span(scopes_).subspan(planned_[table].firstInScope, planned_[table].scopeSize);
  }

  void add(const Scope& scope, Steps stepsPerEntry, EliminationOrder& order) {
    planningSteps_ +=
        kStepsPerPlannedTable + kStepsPerNeighbour * std::ssize(scope) * std::ssize(scope);
    fillingSteps_ +=
        assignmentCount(scope, domains_) * (kStepsPerEntry + static_cast<double>(stepsPerEntry));
    for (int v : scope) tablesOf_[v].push_back(static_cast<int>(planned_.size()));
    order.connect(scope);
    planned_.push_back(
        {.firstInScope = scopes_.size(), .scopeSize = static_cast<int>(scope.size())});
    scopes_.insert(scopes_.end(), scope.begin(), scope.end());
  }

  /// It makes one table, unless that would be too large: minimising parts of the sum on their own
  /// only lowers it.
  void eliminate(int variable, EliminationOrder& order) {
    Scope& tables = tablesOf_[variable];
    const auto isUsed = [&](int table) { return std::exchange(planned_[table].isUsed, true); };
    tables.erase(std::remove_if(tables.begin(), tables.end(), isUsed), tables.end());
    Scope scope;
    int first = 0;
    const auto addMinimum = [&](int end) {
      scope.erase(std::remove(scope.begin(), scope.end(), variable), scope.end());
      minima_.push_back({variable, first, end - first});
      entriesOfMinima_ += assignmentCount(scope, domains_);
      add(scope, (end - first) * (domains_[variable] + std::ssize(scope)), order);
      first = end;
    };
    Scope wider;
    for (int i = 0; i < std::ssize(tables); ++i) {
      const std::span<const int> own = scopeOf(tables[i]);
      wider.clear();
      std::set_union(scope.begin(), scope.end(), own.begin(), own.end(), std::back_inserter(wider));
      const bool grows = wider.size() > std::max(scope.size(), own.size());
      if (grows && assignmentCount(wider, domains_) > tableLimit_) {
        wider.assign(own.begin(), own.end());
        addMinimum(i);
      }
      scope = wider;
    }
    addMinimum(static_cast<int>(tables.size()));
  }

  /// How far apart the entries of a table lie along a variable; 0 if it lacks that.
  int64_t strideOf(int table, int variable) const {
    int64_t stride = 0;
    for (int v : scopeOf(table)) stride = v == variable ? 1 : stride * domains_[v];
    return stride;
  }

  /// Of the table's scope without `variable`; -1 if nothing is left.
  int lastVariableOf(int table, int variable) const {
    int last = -1;
    for (int v : scopeOf(table)) last = v == variable ? last : v;
    return last;
  }

  /// The sum of `lines_` for each of `count` values. Row i of `sums_` keeps the sum of the first i
  /// lines, so the `unmoved` first ones are not added again.
  std::span<const Cost> sumLines(size_t count, size_t unmoved) {
    if (unmoved == 0) sums_.assign((lines_.size() + 1) * count, 0);
    Cost* sum = &sums_[unmoved * count];
    for (const auto [cost, stride] : std::span(lines_).subspan(unmoved)) {
      for (size_t i = 0; i < count; ++i, ++sum) sum[count] = plus(*sum, cost[i * stride]);
    }
    return {sum, count};
  }

  /// If a variable has one minimum, a byte for each entry of that tells its value, and the tables
  /// that went into it can go.
  bool notesBestValues(const Minimum& minimum) const {
    return minimum.tableCount == std::ssize(tablesOf_[minimum.variable]) &&
           domains_[minimum.variable] <= UINT8_MAX;
  }

  Cost* allocate(int table) {
    size_t entries = 1;
    for (int v : scopeOf(table)) entries *= domains_[v];
    planned_[table].costs = std::make_unique_for_overwrite<Cost[]>(entries);
    return planned_[table].costs.get();
  }

  /// A given table is filled when it is first needed.
  const Cost* costsOf(int table) {
    if (planned_[table].costs) return planned_[table].costs.get();
    Cost* next = allocate(table);
    do {
      *next++ = given_.entryOf(table, values_);
    } while (nextAssignment(scopeOf(table), domains_, values_));
    return planned_[table].costs.get();
  }

  void fill(int table, Minimum& minimum) {
    const std::span<const int> scope = scopeOf(table);
    const auto first = tablesOf_[minimum.variable].begin() + minimum.firstTable;
    // Those that move least often come first.
    Scope sources(first, first + minimum.tableCount);
    std::ranges::sort(sources, {},
                      [&](int source) { return lastVariableOf(source, minimum.variable); });
    lines_.clear();
    strides_.clear();
    for (int source : sources) {
      lines_.push_back({costsOf(source), strideOf(source, minimum.variable)});
      for (int v : scope) strides_.push_back(strideOf(source, v));
    }
    size_t unmoved = 0;
    const auto moveLines = [&](size_t position, int steps) {
      values_[scope[position]] += steps;
      for (size_t i = 0; i < lines_.size(); ++i) {
        const int64_t stride = strides_[i * scope.size() + position];
        lines_[i].first += steps * stride;
        if (stride != 0) unmoved = std::min(unmoved, i);
      }
    };
    const bool notesValues = notesBestValues(minimum);
    minimum.firstBestValue = bestValues_.size();
    Cost* next = allocate(table);
    for (bool isDone = false; !isDone;) {
      const std::span<const Cost> sums =
          sumLines(domains_[minimum.variable], std::exchange(unmoved, lines_.size()));
      const auto least = std::ranges::min_element(sums);
      *next++ = *least;
      if (notesValues) bestValues_.push_back(static_cast<uint8_t>(least - sums.begin()));
      isDone = true;
      for (size_t position = scope.size(); isDone && position-- > 0;) {
        isDone = values_[scope[position]] + 1 == domains_[scope[position]];
        moveLines(position, isDone ? -values_[scope[position]] : 1);
      }
    }
    if (!notesValues) return;
    for (int source : sources) planned_[source].costs.reset();
  }

  /// Of the entry for `values_`, where `variable` counts as 0.
  size_t offsetIn(int table, int variable) const {
    size_t offset = 0;
    for (int v : scopeOf(table)) offset = offset * domains_[v] + (v == variable ? 0 : values_[v]);
    return offset;
  }

  /// With the others as `values_` has them.
  int bestValueOf(int variable) {
    lines_.clear();
    for (int table : tablesOf_[variable])
      lines_.push_back({costsOf(table) + offsetIn(table, variable), strideOf(table, variable)});
    const std::span<const Cost> sums = sumLines(domains_[variable], 0);
    return static_cast<int>(std::ranges::min_element(sums) - sums.begin());
  }

  TableSum given_;
  const std::vector<int>& domains_;
  double tableLimit_;
  /// The given tables, and then one for each minimum.
  std::vector<Planned> planned_;
  std::vector<Minimum> minima_;
  /// These two run through all tables, one after another.
  std::vector<int> scopes_;
  std::vector<uint8_t> bestValues_;
  /// The tables that each variable is in; after its elimination, those that went into that.
  std::vector<Scope> tablesOf_;
  Steps planningSteps_ = 0;
  /// Doubles, because they can be huge.
  double fillingSteps_ = 0, entriesOfMinima_ = 0;
  Choices values_;
  std::vector<Line> lines_;
  std::vector<int64_t> strides_;
  std::vector<Cost> sums_;
};

}  // namespace

std::optional<Solution> solveByElimination(const Problem& problem, int64_t tableLimit,
                                           Steps stepLimit, Budget& budget) {
  Eliminator eliminator(problem, tableLimit);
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
