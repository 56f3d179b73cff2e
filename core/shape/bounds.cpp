#include "core/shape/bounds.h"

#include <algorithm>

#include "core/shape/polynomial.h"
#include "core/support/check.h"

namespace reaxis {

double spannedElements(const Dims& shape) {
  double count = 1;
  for (const Dim& extent : shape) {
    if (extent.isStatic()) count *= static_cast<double>(std::max<int64_t>(extent.value(), 1));
  }
  return count;
}

Dim asExtent(const Dim& dim) {
  if (dim.isStatic()) return dim;
  for (const Term& term : dim.polynomial()->terms) {
    for (const AtomPtr& atom : term.atoms) {
      if (atom->kind != Atom::Kind::Symbol && atom->text.size() > kMaxExtentText)
        return Dim::unknown();
    }
  }
  return dim;
}

void checkRankLimit(int64_t rank) {
  check(rank <= kMaxRank, "expected a rank of at most {}, found {}", kMaxRank, rank);
}

void checkType(const Type& type) {
  checkRankLimit(type.rank());
  for (const Dim& extent : type.shape) {
    const int64_t most = extent.isStatic() ? extent.value() : extent.upperBound().value_or(0);
    check(most >= 0, "expected extents of 0 or more, found {}", type);
  }
  check(spannedElements(type.shape) <= kMaxElements,
        "the extents overflow: expected at most 2^48 elements, found {}", type);
}

}  // namespace reaxis
