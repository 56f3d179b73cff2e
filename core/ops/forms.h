// The forms of the built-in ops, and what they have in common.
#pragma once

#include <optional>
#include <vector>

#include "reaxis/form.h"

namespace reaxis {

using FormResults = std::optional<ValueIds>;

std::vector<OpForm> convForms();
std::vector<OpForm> matmulForms();
std::vector<OpForm> reshapeForms();
std::vector<OpForm> resizeForms();

inline AxisParts operator+(AxisParts outer, const AxisParts& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

/// The same parts of another axis.
inline AxisParts onAxis(AxisParts parts, int axis) {
  for (AxisPart& part : parts) part.axis = axis;
  return parts;
}

/// Cuts an order into runs that take turns: parts of other axes, which may be none at the start,
/// then parts of `axis`, and so on.
inline std::vector<AxisParts> runsAround(const AxisParts& order, int axis) {
  std::vector<AxisParts> runs(1);
  for (const AxisPart& part : order) {
    if ((part.axis == axis) != (runs.size() % 2 == 0)) runs.emplace_back();
    runs.back().push_back(part);
  }
  return runs;
}

}  // namespace reaxis
