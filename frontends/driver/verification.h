// --verify: whether a converted model computes what its source does.
#pragma once

#include "frontends/driver/interface.h"

namespace reaxis {

/// In the messages that blame the result rather than the source or its inputs.
inline constexpr std::string_view kResultDiffers = "the result differs from the source";
inline constexpr std::string_view kResultCannotRun = "cannot run the result";

class Verification {
 public:
  /// Throws UsageError for given inputs that do not fit the source.
  Verification(Graph source, const ConvertOptions& options, InterfaceChange change);

  /// Returns the largest error. Throws Error if the result differs or the source cannot run, and
  /// says which.
  double run(const Graph& result, const std::vector<ChangedPort>& changedPorts) const;

 private:
  Graph source_;
  NamedTensors given_;
  SymbolSizes sizes_;
  InterfaceChange change_;
};

}  // namespace reaxis
