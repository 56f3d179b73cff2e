// A problem as a sum of cost tables, which is what variable elimination works on.
#pragma once

#include <functional>
#include <vector>

#include "passes/solver/problem.h"

namespace reaxis::solver {

/// A cost for each assignment of some variables, with the last variable changing fastest.
struct Table {
  std::vector<int> scope;
  /// Gives one entry. It refers to the problem.
  std::function<Cost(const Choices&)> formula;
  Steps stepsPerEntry = 0;
  /// Empty until it is known that all tables fit the budget.
  std::vector<Cost> costs;
};

struct TableSum {
  /// The number of values of each variable: the problem's own, then helpers.
  std::vector<int> domains;
  std::vector<Table> tables;
};

/// The least sum is the problem's optimum. Only where a buffer could hold very many sets of layouts
/// may it be lower.
TableSum toTables(const Problem& problem, int64_t tableLimit);

/// Steps `values` through all assignments of `scope`; false once it is back at all zeros.
bool nextAssignment(const std::vector<int>& scope, const std::vector<int>& domains,
                    Choices& values);

/// The number of assignments; as a double, because it can be huge.
double assignmentCount(const std::vector<int>& scope, const std::vector<int>& domains);

}  // namespace reaxis::solver
