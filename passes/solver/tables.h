// A problem as a sum of cost tables, which is what variable elimination works on.
#pragma once

#include <boost/container/small_vector.hpp>
#include <deque>
#include <span>
#include <vector>

#include "passes/solver/problem.h"

namespace reaxis::solver {

/// Variables, in rising order.
using Scope = boost::container::small_vector<int, 4>;

/// The least sum is the problem's optimum. Only where a buffer could hold very many sets of layouts
/// may it be lower. Each table gives a cost for each assignment of its scope, and is worked out
/// from the problem when it is asked for.
class TableSum {
 public:
  TableSum(const Problem& problem, int64_t tableLimit);

  /// The number of values of each variable: the problem's own, then helpers.
  const std::vector<int>& domains() const { return domains_; }
  int tableCount() const { return static_cast<int>(tables_.size()); }
  Scope scopeOf(int table) const;
  Cost entryOf(int table, const Choices& values) const;
  Steps stepsPerEntry(int table) const;

 private:
  using LayoutSet = std::vector<int>;

  /// The values of a helper variable: the sets of layouts that a buffer may be read in.
  struct HeldSets {
    const Buffer* buffer;
    int variable = 0;
    LayoutSet alwaysRead;
    LayoutSet optional;
    /// Sets of optional layouts, by rising size. The value after them stands for all larger sets,
    /// at no more than any of those costs.
    std::vector<LayoutSet> sets;

    size_t tooLarge() const { return sets.back().size() + 1; }
    bool isLarger(int value) const { return value == std::ssize(sets); }
    bool holds(int value, int layout) const;
    Cost cost(int value, const std::vector<Cost>& fromWritten) const;
  };

  struct Table {
    enum class Of : uint8_t { Variable, Buffer, HeldWriter, HeldReader };

    Of kind;
    /// Of the variable, the buffer or the held sets.
    int number;
    int reader = 0;
  };

  void addThroughHeldSet(const Buffer& buffer);

  const Problem& problem_;
  std::vector<int> domains_;
  std::vector<Table> tables_;
  std::deque<HeldSets> held_;
};

/// Steps `values` through all assignments of `scope`, the last variable changing fastest; false
/// once it is back at all zeros.
bool nextAssignment(std::span<const int> scope, const std::vector<int>& domains, Choices& values);

/// The number of assignments; as a double, because it can be huge.
double assignmentCount(const Scope& scope, const std::vector<int>& domains);

}  // namespace reaxis::solver
