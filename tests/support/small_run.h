// Comparing values for a model that nobody chose, such as a fuzzer's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reaxis/evaluate.h"

namespace reaxis {

struct SmallRun {
  /// In the order of the graph's inputs, without those that have a default.
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

/// Runs the graph on seeded inputs. Gives nothing if that fails or could take long, or if the
/// result is not settled: a value is NaN or so large that the order of a sum may decide it, an
/// integer comes from a number on the edge of rounding, or a scatter writes one place twice.
std::optional<SmallRun> runIfSmall(const Graph& graph);

/// How `converted` differs from the run, failing to run included; "" if it does not, or if it is
/// not small itself.
std::string differenceFrom(const SmallRun& expected, const Graph& converted);

}  // namespace reaxis
