#include "core/shape/tight_bounds.h"

#include <algorithm>

#include "core/shape/polynomial.h"
#include "reaxis/error.h"

namespace reaxis {
namespace {

bool isLoneExtremum(const Term& term) {
  return term.atoms.size() == 1 &&
         (term.atoms[0]->kind == Atom::Kind::Min || term.atoms[0]->kind == Atom::Kind::Max);
}

std::optional<int64_t> lesserBound(std::optional<int64_t> a, std::optional<int64_t> b) {
  return a && b ? std::min(a, b) : (a ? a : b);
}

std::optional<int64_t> boundByCases(const Dim& dim, int depth) {
  const std::vector<Term> terms = termsOf(dim);
  const auto term = std::ranges::find_if(terms, isLoneExtremum);
  if (term == terms.end() || depth == 0) return dim.upperBound();
  const Atom& atom = *term->atoms[0];
  const Dim rest = dim - dimOf(term->atoms[0]) * term->coefficient;
  const std::optional<int64_t> left = boundByCases(rest + atom.left * term->coefficient, depth - 1);
  const std::optional<int64_t> right =
      boundByCases(rest + atom.right * term->coefficient, depth - 1);
  const bool isLesserCase = (atom.kind == Atom::Kind::Min) == (term->coefficient > 0);
  if (isLesserCase) return lesserBound(dim.upperBound(), lesserBound(left, right));
  return lesserBound(dim.upperBound(), left && right ? std::max(left, right) : std::nullopt);
}

}  // namespace

std::optional<int64_t> tightUpperBound(const Dim& dim) {
  constexpr int kDeepest = 6;
  try {
    return boundByCases(dim, kDeepest);
  } catch (const Error&) {
    // A case overflows.
    return dim.upperBound();
  }
}

Dim unknownUpTo(int64_t bound) {
  return Dim(std::make_shared<const Polynomial>(Polynomial{.boundOfUnknown = bound}));
}

}  // namespace reaxis
