// A problem as a sum of cost tables, which is what variable elimination works on.
#pragma once

#include <boost/container/small_vector.hpp>
#include <functional>
#include <vector>

#include "passes/solver/problem.h"

namespace reaxis::solver {

/// Variables, in rising order.
using Scope = boost::container::small_vector<int, 4>;

/// A cost for each assignment of some variables.
struct Table {
  Scope scope;
  /// Gives one entry. It refers to the problem.
  std::function<Cost(const Choices&)> formula;
  Steps stepsPerEntry = 0;
};

struct TableSum {
  /// The number of values of each variable: the problem's own, then helpers.
  std::vector<int> domains;
  std::vector<Table> tables;
};

/// The least sum is the problem's optimum. Only where a buffer could hold very many sets of layouts
/// may it be lower.
TableSum toTables(const Problem& problem, int64_t tableLimit);

/// Steps `values` through all assignments of `scope`, the last variable changing fastest;
/// false once it is back at all zeros.
bool nextAssignment(const Scope& scope, const std::vector<int>& domains, Choices& values);

/// The number of assignments; as a double, because it can be huge.
double assignmentCount(const Scope& scope, const std::vector<int>& domains);

}  // namespace reaxis::solver
