// A value as a sum of products, so that a formula is found however it was bracketed.
#pragma once

#include <optional>
#include <vector>

#include "reaxis/graph.h"

namespace reaxis::recognition {

struct Factor {
  ValueId value;
  /// The shape in which it is broadcast, which reshapes may have changed.
  Dims shape;
  bool divides = false;

  friend bool operator==(const Factor&, const Factor&) = default;
};

struct Term {
  double coefficient = 1;
  std::vector<Factor> factors;
};

using Terms = std::vector<Term>;

/// How many ops deep termsOf looks.
constexpr int kFormulaDepth = 7;

/// The number of a float constant with one element.
std::optional<double> numberOf(const Graph& graph, ValueId value);
/// The node that makes `value`, if termsOf looks into such nodes.
const Node* arithmeticOf(const Graph& graph, ValueId value);
/// Multiplies `value` out, but leaves `whole` as it is. Terms that are 0 are left out.
Terms termsOf(const Graph& graph, ValueId value, ValueId whole, int depth = kFormulaDepth);

}  // namespace reaxis::recognition
