// Work is counted and never timed, so that a result is the same on every machine.
#pragma once

#include <algorithm>
#include <cstdint>

namespace reaxis::solver {

/// One step is about as much work as adding one entry of a table to another.
using Steps = int64_t;

class Budget {
 public:
  explicit Budget(Steps limit) : limit_(limit) {}

  void spend(Steps steps) { spent_ += steps; }
  Steps spent() const { return spent_; }
  Steps left() const { return std::max<Steps>(limit_ - spent_, 0); }

 private:
  Steps limit_;
  Steps spent_ = 0;
};

}  // namespace reaxis::solver
