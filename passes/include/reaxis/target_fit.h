// How much of a model a back end takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace reaxis {

/// An operator that the back end leaves to the CPU.
struct Fallback {
  /// Its kind, such as "MEAN", and its name in the model.
  std::string op, name;
  /// The first limit that it breaks, such as "rank", and that limit in a sentence.
  std::string limit, reason;
  /// The arguments of `reaxis convert` that would lift it, if any, such as "--dim", "batch=SIZE".
  std::vector<std::string> flags;
};

struct TargetFit {
  std::string target;
  /// Whether a float model was judged as it will be once it is quantized.
  bool assumesQuantization = false;
  /// All of the model's, and the pieces in which the back end runs those that it takes.
  int64_t operators = 0, partitions = 0;
  std::vector<Fallback> fallbacks;
  /// The sum of the operators' prices. One in a loop counts once. Nothing with dynamic extents.
  std::optional<double> nanoseconds;
};

}  // namespace reaxis
