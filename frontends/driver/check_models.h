// Whether two models compute the same, by running both.
#pragma once

#include <string>
#include <vector>

#include "core/tensor/compare.h"
#include "reaxis/convert_layout.h"
#include "reaxis/error.h"

namespace reaxis {

/// The first model fails on the inputs, which says nothing about the second.
class FirstModelFails : public Error {
 public:
  explicit FirstModelFails(const std::string& why)
      : Error("cannot run the first model: " + why), why_(why) {}

  const char* why() const { return why_.what(); }

 private:
  /// Unlike a string, it can be copied without throwing.
  Error why_;
};

struct CheckOptions {
  Tolerance tolerance;
  /// The ports that the second model has in another layout, by their names in the first.
  std::vector<ChangedPort> changedPorts;
  /// Outputs of integers that are rounded from floats, and so may be off by one.
  Strings roundedOutputs;
};

struct OutputCheck {
  std::string name;
  Difference difference;
  /// The first model gave only NaN and infinities, so a match says little.
  bool vacuous = false;
};

struct CheckResult {
  std::vector<OutputCheck> outputs;
  /// After a mismatch: the first value that differs, and the node that makes it.
  std::string firstDifference;

  bool matches() const { return firstDifference.empty(); }
};

/// `inputs` are those of `first`. Ports pair up by name, or else by position. Throws Error if
/// the ports do not pair up or if a model cannot be evaluated.
CheckResult checkModels(const Graph& first, const Graph& second, const NamedTensors& inputs,
                        const CheckOptions& options = {});

/// The tensor for a port in the second model, from that for the port in the first.
Tensor inChangedLayout(const Tensor& data, const std::string& name, bool isInput,
                       const std::vector<ChangedPort>& changes);

}  // namespace reaxis
