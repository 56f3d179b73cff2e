#include "core/shape/completed_shape.h"

#include <algorithm>

#include "core/shape/bounds.h"
#include "core/support/permutation.h"

namespace reaxis {

Dims completedShape(const Dims& from, Dims to) {
  const Dims known = withoutUnitAxes(from);
  const auto agree = [](const Dim& a, const Dim& b) { return b.isUnknown() || a == b; };
  if (std::ranges::equal(known, withoutUnitAxes(to), agree)) {
    auto next = known.begin();
    for (Dim& extent : to) {
      if (extent != 1) extent = *next++;
    }
  } else if (std::ranges::count_if(to, &Dim::isUnknown) == 1 && !contains(to, 0)) {
    Dim& rest = *std::ranges::find_if(to, &Dim::isUnknown);
    rest = 1;
    rest = asExtent(floorDiv(product(from), product(to)));
  }
  return to;
}

}  // namespace reaxis
