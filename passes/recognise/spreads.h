// The statistics of a norm, as exporters spell them.
#pragma once

#include <optional>
#include <string>

#include "passes/recognise/terms.h"

namespace reaxis::recognition {

/// The elements of `x` that differ only along `axes`, none of which has the extent 1.
struct Lanes {
  ValueId x;
  Ints axes;

  friend bool operator==(const Lanes&, const Lanes&) = default;
};

/// `coefficient` times what a `normalize` with these attributes divides by, or the inverse of that.
struct Spread {
  Lanes lanes;
  std::string kind;
  double epsilon = 0;
  double coefficient = 1;
  bool isInverse = false;
};

std::optional<Spread> spreadOf(const Graph& graph, ValueId value);

/// Whether a number for each lane, in this shape, is broadcast along its own lane.
bool linesUp(const Graph& graph, const Dims& shape, const Lanes& lanes);

/// Takes the one term with the factor x out of `terms`, and gives it without that factor. For
/// `isCentred`, it also takes out the term that turns x into x less the mean of its lane.
std::optional<Term> takeMultipleOf(const Graph& graph, const Lanes& lanes, bool isCentred,
                                   Terms& terms);

}  // namespace reaxis::recognition
