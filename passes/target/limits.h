// Helpers for a target that states its limits.
#pragma once

#include <vector>

#include "core/support/check.h"
#include "reaxis/target.h"

namespace reaxis {

/// Collects the limits that one node breaks.
class Limits {
 public:
  template <class... Args>
  void require(bool holds, const char* on, fmt::format_string<Args...> reason, Args&&... args) {
    if (!holds) broken_.push_back({on, fmt::format(reason, std::forward<Args>(args)...)});
  }
  /// For what the target can run, but worse than a decomposition.
  void prefer(bool holds, const char* on) {
    if (!holds) broken_.push_back({on, ""});
  }

  std::vector<Target::Limit> take() { return std::move(broken_); }

 private:
  std::vector<Target::Limit> broken_;
};

/// What those limits are on that are the back end's alone, or else that are not.
Strings namesOf(const std::vector<Target::Limit>& limits, bool fallsBack);

bool readsDequantizedWeights(const Graph& graph, const Node& node);
/// The node as a kernel sees it: a dequantized constant has data, as any other weight has.
Op withWeights(const Graph& graph, const Node& node);

}  // namespace reaxis
