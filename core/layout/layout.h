// A layout is the order in which a value's elements lie in memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reaxis/dim.h"
#include "reaxis/form.h"

namespace reaxis {

/// One loop over a value's flat, row-major logical index.
struct Factor {
  Dim extent;
  Dim stride;

  friend bool operator==(const Factor&, const Factor&) = default;
};

/// Reshape to `shape`, then transpose by `perm`.
struct Reordering {
  Dims shape;
  Ints perm;
};

/// A map from position in memory to logical index, as factors from the outermost in. Unit factors
/// are dropped and contiguous ones merged, so equal orders compare equal whatever the shape:
/// channels-last [2,8,5,7] and [2,8,35] are both (2,280) (35,1) (8,35).
class Layout {
 public:
  Layout() = default;
  /// The factors must cover each index once.
  explicit Layout(std::vector<Factor> factors);

  static Layout rowMajor(const Dim& count) { return Layout({{count, 1}}); }
  /// The order in which `transpose(x, perm)` holds the elements of x.
  static Layout transposed(const Dims& shape, const Ints& perm);
  static Layout ofParts(const Dims& shape, const std::vector<AxisPart>& parts);

  const std::vector<Factor>& factors() const { return factors_; }
  bool isRowMajor() const { return factors_.size() <= 1; }

  /// The map from logical index to position.
  Layout inverse() const;
  /// Reorders memory that is in this layout by `next`, which is over positions. Not every such
  /// order is a list of factors: the two must cut each other evenly.
  std::optional<Layout> then(const Layout& next) const;
  /// The factors cut at the boundaries of the axes, if they divide evenly there.
  std::optional<std::vector<AxisPart>> cut(const Dims& shape) const;
  /// How to bring row-major data into this layout, at the lowest rank.
  Reordering reordering() const;

  size_t hash() const;
  friend bool operator==(const Layout&, const Layout&) = default;

 private:
  /// Factor numbers by falling stride.
  Ints logicalOrder() const;

  std::vector<Factor> factors_;
};

/// Whether layouts can describe a value of this shape: it is not empty, and its strides are known.
bool hasLayouts(const Dims& shape);

std::string toString(const Layout& layout);

}  // namespace reaxis
