// The order of elimination: always the variable whose neighbours have the fewest assignments.
#pragma once

#include <optional>
#include <queue>
#include <set>
#include <vector>

#include "passes/solver/tables.h"

namespace reaxis::solver {

class EliminationOrder {
 public:
  explicit EliminationOrder(const std::vector<int>& domains);

  /// Makes them all neighbours. After the first call of narrowest(), they must be neighbours of the
  /// variable that it gave.
  void connect(const Scope& scope);
  /// Of those that are left; of equal ones, the first.
  std::optional<int> narrowest();
  void remove(int variable);

 private:
  struct Variable {
    /// Those that have been removed stay listed.
    Scope neighbours;
    /// The logarithm of its domain, and the sum of those of its neighbours, in fixed point.
    int64_t weight = 0, width = 0;
    int64_t queuedWidth = 0;
    bool isRemoved = false;
  };
  /// A width and a variable. It is out of date once that has another width.
  using Entry = std::pair<int64_t, int>;

  bool areNeighbours(int a, int b);
  void sortAll();

  std::vector<Variable> variables_;
  /// Pairs of neighbours that both have many, and that have been asked about.
  std::set<std::pair<int, int>> busyPairs_;
  /// The entries at the start, the narrowest last. A heap of them all would be much slower.
  std::optional<std::vector<Entry>> first_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> later_;
};

}  // namespace reaxis::solver
