#include "core/shape/dim_steps.h"

#include "core/shape/polynomial.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

Dim productOf(int64_t coefficient, const std::vector<AtomPtr>& atoms) {
  Dim result = coefficient;
  for (const AtomPtr& atom : atoms) result = result * dimOf(atom);
  return result;
}

}  // namespace

DimStep lastStepOf(const Dim& dim) {
  ensure(!dim.isStatic() && !dim.isUnknown() && dim.symbolName() == nullptr,
         "only a compound Dim has a last step");
  const std::vector<Term> terms = termsOf(dim);
  auto [coefficient, atoms] = terms.back();
  if (terms.size() > 1) {
    const Dim last = productOf(coefficient, atoms);
    return {DimStep::Kind::Add, dim - last, last};
  }
  if (coefficient != 1) return {DimStep::Kind::Multiply, productOf(1, atoms), coefficient};
  const AtomPtr atom = atoms.back();
  atoms.pop_back();
  if (!atoms.empty()) return {DimStep::Kind::Multiply, productOf(1, atoms), dimOf(atom)};
  if (atom->kind == Atom::Kind::FloorDiv) return {DimStep::Kind::FloorDiv, atom->left, atom->right};
  return {atom->kind == Atom::Kind::Min ? DimStep::Kind::Min : DimStep::Kind::Max, atom->left,
          atom->right};
}

}  // namespace reaxis
