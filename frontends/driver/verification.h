// --verify: whether a converted model computes what its source does.
#pragma once

#include "reaxis/io.h"

namespace reaxis {

class Verification {
 public:
  /// Throws UsageError for given inputs that do not fit the source.
  Verification(Graph source, const ConvertOptions& options);

  /// Returns the largest error. Throws Error if the result differs or the source cannot run, and
  /// says which.
  double run(const Graph& result, const std::vector<ChangedPort>& changedPorts) const;

 private:
  Graph source_;
  NamedTensors given_;
  SymbolSizes sizes_;
};

}  // namespace reaxis
