// Where the changed extents of the inputs lie in each value. An axis is a product of factors, which
// reshapes only regroup and transposes only reorder, so they tell what a reshape's shape becomes.
#pragma once

#include <optional>
#include <vector>

#include "reaxis/op.h"

namespace reaxis::resizing {

struct SizeFactor {
  Dim before, after;
  /// It is an input's extent of 1, and so counts samples that have to stay apart. Where it lies in
  /// a reshape's result is a guess, but any guess is right if no op then mixes the samples.
  bool countsSamples = false;
  /// An op has made it of several factors, and not only the outermost of those changed.
  bool isBlend = false;

  bool changes() const { return before != after; }
};

/// Outermost first, and without factors that stay 1.
using AxisFactors = std::vector<SizeFactor>;
/// One entry for each axis of a value, or none if nothing in it changes.
using SizeFactors = std::vector<AxisFactors>;

/// One factor for each axis.
SizeFactors wholeAxisFactors(const Dims& before, const Dims& after);
Dims extentsAfter(const SizeFactors& factors);
bool anyChanges(const AxisFactors& factors);
bool holdsSamples(const AxisFactors& factors);

struct ReshapeReading {
  SizeFactors result;
  /// It cuts a changed factor into parts, and takes the outermost to be the one that changes.
  bool assumesBlocks = false;
};

/// What a reshape to the old `shape` can mean, the likeliest first. `own` is the shape that the
/// graph gives by itself, if any. Throws Error if there is no reading.
std::vector<ReshapeReading> readingsOfReshape(const SizeFactors& operand, const Dims& shape,
                                              const std::optional<Dims>& own);

/// The factors of the results of any other op, which is `now` and was `old`. Throws Error if the op
/// would mix samples.
std::vector<SizeFactors> factorsOfResults(const Op& old, const Op& now,
                                          const std::vector<SizeFactors>& operands);

}  // namespace reaxis::resizing
