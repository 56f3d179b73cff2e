#pragma once

#include <functional>

#include "reaxis/evaluate.h"

namespace reaxis {

/// Gives each symbol a size to plan with: the user's, or else 1 for the first axis of an input,
/// 224 for its other axes and 32 for what is found at run time, but never above its bound.
class NominalSizes {
 public:
  NominalSizes(const Graph& graph, SymbolSizes assumed);

  double of(const Dim& dim) const;
  /// The same, with its own copy of the sizes.
  std::function<double(const Dim&)> asFunction() const;
  double bytes(const Type& type) const;

 private:
  SymbolSizes sizes_;
};

}  // namespace reaxis
