// Layout choice as a problem in numbers, apart from any graph.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "passes/solver/budget.h"

namespace reaxis::solver {

using Cost = int64_t;
constexpr Cost kInfinite = Cost{1} << 61;

inline Cost plus(Cost a, Cost b) { return std::min(a + b, kInfinite); }

/// The chosen candidate of each variable.
using Choices = std::vector<int>;

/// One op's use of a buffer.
struct Access {
  static constexpr int kFixed = -1;

  int variable = kFixed;
  /// The layout under each candidate of the variable; a fixed access has just one.
  std::vector<int> layouts;

  bool varies() const { return std::ranges::count(layouts, layouts[0]) != std::ssize(layouts); }
  int layoutUnder(const Choices& choices) const {
    return layouts[variable == kFixed ? 0 : choices[variable]];
  }
};

/// A buffer pays once for each layout that is read and is not the one written.
struct Buffer {
  Access writer;
  std::vector<Access> readers;
  /// By the layout written, then the layout read; 0 on the diagonal. Layouts that are never written
  /// need no row if they come last.
  std::vector<std::vector<Cost>> conversions;

  int layoutCount() const { return static_cast<int>(conversions[0].size()); }
  Cost costUnder(const Choices& choices) const;
};

/// All costs are finite, so every assignment is valid.
struct Problem {
  /// The cost of each candidate of each variable.
  std::vector<std::vector<Cost>> candidates;
  std::vector<Buffer> buffers;

  int variableCount() const { return static_cast<int>(candidates.size()); }
  Cost costUnder(const Choices& choices) const;
};

/// Visits the writer, then the readers.
template <class BufferType, class Visit>
void forEachAccess(BufferType& buffer, Visit visit) {
  visit(buffer.writer);
  std::ranges::for_each(buffer.readers, visit);
}

struct Solution {
  Choices choices;
  Cost cost = 0;
  /// No assignment costs less. The solution is optimal if the two are equal.
  Cost lowerBound = 0;
};

/// Exact, but only for problems with two candidates per variable and two layouts per buffer, in
/// which all of them can be labelled 0 and 1 consistently.
std::optional<Solution> solveByMinimumCut(const Problem& problem);

constexpr int64_t kTableLimit = int64_t{1} << 20;

/// Exact while no table needs more than `tableLimit` entries. Past that the tables are split, which
/// gives a lower bound and a plausible assignment. Nothing if it would take more than `stepLimit`,
/// which is known before any table is filled.
std::optional<Solution> solveByElimination(const Problem& problem, int64_t tableLimit,
                                           Steps stepLimit, Budget& budget);

/// Where a random walk from `start` ends after about `steps`. At first it accepts a step that costs
/// one more conversion with a chance of 2^(-100 / heat), and at the end none that costs more.
Choices anneal(const Problem& problem, Choices start, int heat, Steps steps, Budget& budget);

/// What solve() should be given for a problem of this size.
constexpr Steps allowanceFor(int variables) { return 120'000'000 + Steps{120'000} * variables; }

/// Solves each independent region exactly while the budget lasts. The others get an answer that is
/// no worse than candidate 0 everywhere, and a lower bound.
Solution solve(Problem problem, Budget& budget);
/// The same within allowanceFor() the problem.
Solution solve(Problem problem);

}  // namespace reaxis::solver
