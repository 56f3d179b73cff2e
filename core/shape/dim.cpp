#include "reaxis/dim.h"

#include <algorithm>
#include <numeric>

#include "core/shape/bounds.h"
#include "core/shape/dim_hash.h"
#include "core/shape/polynomial.h"
#include "core/support/check.h"
#include "core/support/quoting.h"

namespace reaxis {
namespace {

using Terms = std::vector<Term>;
using Bound = std::optional<int64_t>;

Bound tryAdd(Bound a, Bound b) {
  int64_t sum = 0;
  return a && b && !__builtin_add_overflow(*a, *b, &sum) ? Bound(sum) : std::nullopt;
}

Bound tryMultiply(Bound a, Bound b) {
  int64_t result = 0;
  return a && b && !__builtin_mul_overflow(*a, *b, &result) ? Bound(result) : std::nullopt;
}

[[noreturn]] void failWithOverflow() { fail("an extent overflows 64 bits"); }

int64_t orOverflow(Bound result) {
  if (!result) failWithOverflow();
  return *result;
}

int64_t floorQuotient(int64_t a, int64_t b) {
  if (b == -1) return orOverflow(tryMultiply(a, -1));
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

bool atomBefore(const AtomPtr& a, const AtomPtr& b) { return a->text < b->text; }

// Graded lexicographic order, which multiplication preserves; long division relies on that.
bool termBefore(const Term& a, const Term& b) {
  if (a.atoms.size() != b.atoms.size()) return a.atoms.size() > b.atoms.size();
  return std::ranges::lexicographical_compare(a.atoms, b.atoms, atomBefore);
}

bool sameAtoms(const Term& a, const Term& b) {
  return std::ranges::equal(a.atoms, b.atoms, [](const AtomPtr& x, const AtomPtr& y) {
    return x == y || x->text == y->text;
  });
}

Dim sumOf(Terms terms) {
  std::sort(terms.begin(), terms.end(), termBefore);
  Terms merged;
  for (Term& term : terms) {
    if (!merged.empty() && sameAtoms(merged.back(), term)) {
      merged.back().coefficient = orOverflow(tryAdd(merged.back().coefficient, term.coefficient));
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (merged.empty()) return 0;
  if (merged.front().atoms.empty()) return merged.front().coefficient;
  if (merged.size() > kMaxDimTerms || merged.front().atoms.size() > kMaxDimTerms) {
    return Dim::unknown();
  }
  return Dim(std::make_shared<Polynomial>(Polynomial{std::move(merged)}));
}

/// The atom of a Dim that is nothing but one atom.
const Atom* loneAtom(const Dim& dim) {
  if (dim.isStatic() || dim.polynomial()->terms.size() != 1) return nullptr;
  const Term& term = dim.polynomial()->terms.front();
  return term.coefficient == 1 && term.atoms.size() == 1 ? term.atoms.front().get() : nullptr;
}

Dim makeAtom(Atom atom) {
  if (atom.kind != Atom::Kind::Symbol && atom.text.size() > kMaxDimText) return Dim::unknown();
  return dimOf(std::make_shared<Atom>(std::move(atom)));
}

Bound termBound(const Term& term, bool upper) {
  const bool largestProduct = upper == (term.coefficient > 0);
  Bound bound = term.coefficient;
  for (const AtomPtr& atom : term.atoms) {
    const bool mayBeNegative = atom->lowerBound.value_or(-1) < 0;
    if (mayBeNegative && term.atoms.size() > 1) return std::nullopt;
    bound = tryMultiply(bound, largestProduct ? atom->upperBound : atom->lowerBound);
  }
  return bound;
}

Bound boundOf(const Dim& dim, bool upper) {
  if (dim.isStatic()) return dim.value();
  if (dim.isUnknown()) return upper ? dim.polynomial()->boundOfUnknown : std::nullopt;
  Bound sum = 0;
  for (const Term& term : dim.polynomial()->terms) sum = tryAdd(sum, termBound(term, upper));
  return sum;
}

Dim divisionAtom(const Dim& a, const Dim& b) {
  Atom atom{Atom::Kind::FloorDiv, fmt::format("floordiv({}, {})", a, b), {}, a, b};
  if (b.isStatic()) {
    if (Bound low = a.lowerBound()) atom.lowerBound = floorQuotient(*low, b.value());
    if (Bound high = a.upperBound()) atom.upperBound = floorQuotient(*high, b.value());
  } else if (provedAtMost(0, a) && provedAtMost(0, b)) {
    atom.lowerBound = 0;
    atom.upperBound = a.upperBound();
  }
  if (atom.lowerBound && atom.lowerBound == atom.upperBound) return *atom.lowerBound;
  return makeAtom(std::move(atom));
}

// Whole multiples of the divisor move out of the atom, and nested divisions merge, so that the
// extents which different routes through strided ops give compare equal.
Dim floorDivByConstant(const Dim& a, int64_t divisor) {
  Terms whole;
  Terms rest;
  int64_t common = divisor;
  for (const Term& term : termsOf(a)) {
    const int64_t remainder = (term.coefficient % divisor + divisor) % divisor;
    whole.push_back({floorQuotient(term.coefficient, divisor), term.atoms});
    if (remainder == 0) continue;
    rest.push_back({remainder, term.atoms});
    if (!term.atoms.empty()) common = std::gcd(common, remainder);
  }
  for (Term& term : rest) term.coefficient /= common;
  divisor /= common;
  if (divisor == 1) return sumOf(whole) + sumOf(rest);

  const int64_t offset = rest.back().atoms.empty() ? rest.back().coefficient : 0;
  const Dim numerator = sumOf(rest);
  const Dim variablePart = numerator - offset;
  const Atom* inner = loneAtom(variablePart);
  if (inner != nullptr && inner->kind == Atom::Kind::FloorDiv && inner->right.isStatic()) {
    return sumOf(whole) + floorDiv(inner->left + inner->right * offset, inner->right * divisor);
  }
  return sumOf(whole) + divisionAtom(numerator, divisor);
}

Dim extremum(Atom::Kind kind, Dim a, Dim b) {
  const bool isMin = kind == Atom::Kind::Min;
  if (a.isUnknown() || b.isUnknown()) return Dim::unknown();
  if (provedAtMost(a, b)) return isMin ? a : b;
  if (provedAtMost(b, a)) return isMin ? b : a;
  if (toString(a) < toString(b)) std::swap(a, b);

  const auto both = [&](Bound x, Bound y) -> Bound {
    if (!x || !y) return std::nullopt;
    return isMin ? std::min(*x, *y) : std::max(*x, *y);
  };
  const auto either = [&](Bound x, Bound y) { return x && y ? both(x, y) : (x ? x : y); };
  Atom atom{kind, fmt::format("{}({}, {})", isMin ? "min" : "max", a, b), {}, a, b};
  atom.lowerBound =
      isMin ? both(a.lowerBound(), b.lowerBound()) : either(a.lowerBound(), b.lowerBound());
  atom.upperBound =
      isMin ? either(a.upperBound(), b.upperBound()) : both(a.upperBound(), b.upperBound());
  return makeAtom(std::move(atom));
}

std::optional<Term> divideTerm(const Term& a, const Term& b) {
  if (b.coefficient != -1 && a.coefficient % b.coefficient != 0) return std::nullopt;
  if (!std::ranges::includes(a.atoms, b.atoms, atomBefore)) return std::nullopt;
  Term quotient{floorQuotient(a.coefficient, b.coefficient), {}};
  std::ranges::set_difference(a.atoms, b.atoms, std::back_inserter(quotient.atoms), atomBefore);
  return quotient;
}

// These three stay out of line, so that arithmetic on numbers needs no stack frame.
[[gnu::noinline]] Dim symbolicSum(const Dim& a, const Dim& b) {
  if (a == 0) return b.isUnknown() ? Dim::unknown() : b;
  if (a.isUnknown() || b.isUnknown()) return Dim::unknown();
  if (b == 0) return a;
  Terms terms = termsOf(a);
  for (Term& term : termsOf(b)) terms.push_back(std::move(term));
  return sumOf(std::move(terms));
}

[[gnu::noinline]] Dim symbolicProduct(const Dim& a, const Dim& b) {
  if (a == 1) return b;
  if (b == 1) return a;
  if (a.isUnknown() || b.isUnknown()) return Dim::unknown();
  const Terms right = termsOf(b);
  Terms terms;
  for (const Term& x : termsOf(a)) {
    for (const Term& y : right) {
      Term& term =
          terms.emplace_back(Term{orOverflow(tryMultiply(x.coefficient, y.coefficient)), {}});
      std::ranges::merge(x.atoms, y.atoms, std::back_inserter(term.atoms), atomBefore);
    }
  }
  return sumOf(std::move(terms));
}

[[gnu::noinline]] std::optional<Dim> symbolicQuotient(const Dim& a, const Dim& b) {
  if (b == 0 || a.isUnknown() || b.isUnknown()) return std::nullopt;
  if (b == 1) return a;
  if (a == b) return 1;
  const Term leading = termsOf(b).front();
  Dim quotient;
  for (Dim rest = a; rest != 0;) {
    if (rest.isUnknown() || quotient.isUnknown()) return std::nullopt;
    const std::optional<Term> term = divideTerm(termsOf(rest).front(), leading);
    if (!term) return std::nullopt;
    const Dim part = sumOf({*term});
    quotient = quotient + part;
    rest = rest - part * b;
  }
  return quotient;
}

}  // namespace

std::vector<Term> termsOf(const Dim& dim) {
  if (!dim.isStatic()) return dim.polynomial()->terms;
  return dim == 0 ? Terms{} : Terms{{dim.value(), {}}};
}

Dim dimOf(AtomPtr atom) { return sumOf({{1, {std::move(atom)}}}); }

Dim Dim::symbol(std::string name, std::optional<int64_t> upperBound) {
  const bool isFresh = name.size() > 1 && name[0] == '?' &&
                       name.find_first_not_of("0123456789", 1) == std::string::npos;
  std::string text = isFresh ? name : quotedIfNeeded(name);
  return makeAtom({Atom::Kind::Symbol, std::move(text), std::move(name), 0, 0, 0, upperBound});
}

Dim Dim::unknown() {
  static const auto kNoTerms = std::make_shared<const Polynomial>();
  return Dim(kNoTerms);
}

bool Dim::lacksTerms() const { return polynomial_->terms.empty(); }

void Dim::throwNotStatic() const { fail("expected a static integer, found {}", *this); }

const std::string* Dim::nameOfLoneSymbol() const {
  const Atom* atom = loneAtom(*this);
  return atom != nullptr && atom->kind == Atom::Kind::Symbol ? &atom->name : nullptr;
}

std::optional<int64_t> Dim::lowerBound() const { return boundOf(*this, false); }
std::optional<int64_t> Dim::upperBound() const { return boundOf(*this, true); }

Dim Dim::substitute(const std::function<std::optional<Dim>(const std::string&)>& lookup) const {
  if (isStatic() || isUnknown()) return *this;
  const auto replaced = [&](const AtomPtr& atom) {
    if (atom->kind == Atom::Kind::Symbol) return lookup(atom->name).value_or(dimOf(atom));
    const Dim left = atom->left.substitute(lookup);
    const Dim right = atom->right.substitute(lookup);
    if (atom->kind == Atom::Kind::FloorDiv) return floorDiv(left, right);
    return extremum(atom->kind, left, right);
  };
  Dim sum;
  for (const Term& term : polynomial_->terms) {
    Dim part = term.coefficient;
    for (const AtomPtr& atom : term.atoms) part = part * replaced(atom);
    sum = sum + part;
  }
  return sum;
}

void Dim::forEachSymbol(const std::function<void(const std::string&)>& visit) const {
  if (isStatic()) return;
  for (const Term& term : polynomial_->terms) {
    for (const AtomPtr& atom : term.atoms) {
      if (atom->kind == Atom::Kind::Symbol) visit(atom->name);
      atom->left.forEachSymbol(visit);
      atom->right.forEachSymbol(visit);
    }
  }
}

bool Dim::hasTermsOf(const Dim& other) const {
  if (isStatic() || other.isStatic()) return false;
  return std::ranges::equal(polynomial_->terms, other.polynomial_->terms,
                            [](const Term& a, const Term& b) {
                              return a.coefficient == b.coefficient && sameAtoms(a, b);
                            });
}

Dim operator+(const Dim& a, const Dim& b) {
  if (!a.isStatic() || !b.isStatic()) return symbolicSum(a, b);
  return orOverflow(tryAdd(a.value(), b.value()));
}

Dim operator-(const Dim& a) { return a * -1; }
Dim operator-(const Dim& a, const Dim& b) { return a + -b; }

Dim operator*(const Dim& a, const Dim& b) {
  if (!a.isStatic() || !b.isStatic()) return symbolicProduct(a, b);
  return orOverflow(tryMultiply(a.value(), b.value()));
}

std::optional<Dim> exactDiv(const Dim& a, const Dim& b) {
  if (!a.isStatic() || !b.isStatic()) return symbolicQuotient(a, b);
  if (b.value() == -1) return -a;
  if (b.value() == 0 || a.value() % b.value() != 0) return std::nullopt;
  return a.value() / b.value();
}

Dim floorDiv(const Dim& a, const Dim& b) {
  check(b != 0, "an extent is divided by zero");
  if (a.isStatic() && b.isStatic()) return floorQuotient(a.value(), b.value());
  if (a.isUnknown() || b.isUnknown()) return Dim::unknown();
  if (std::optional<Dim> quotient = exactDiv(a, b)) return *quotient;
  if (!b.isStatic()) return divisionAtom(a, b);
  if (b.value() < 0) return floorDiv(-a, -b);
  return b.value() > INT32_MAX ? divisionAtom(a, b) : floorDivByConstant(a, b.value());
}

Dim ceilDiv(const Dim& a, const Dim& b) {
  return provedAtMost(0, b) ? floorDiv(a + b - 1, b) : -floorDiv(-a, b);
}

Dim floorMod(const Dim& a, const Dim& b) { return a - floorDiv(a, b) * b; }
Dim min(const Dim& a, const Dim& b) { return extremum(Atom::Kind::Min, a, b); }
Dim max(const Dim& a, const Dim& b) { return extremum(Atom::Kind::Max, a, b); }

bool provedAtMost(const Dim& a, const Dim& b) {
  if (a.isStatic() || b.isStatic()) {
    const Bound high = a.upperBound();
    const Bound low = b.lowerBound();
    return high && low && *high <= *low;
  }
  if ((b - a).lowerBound().value_or(-1) >= 0) return true;
  const Atom* small = loneAtom(a);
  if (small != nullptr && small->kind == Atom::Kind::Min)
    return small->left == b || small->right == b;
  if (small != nullptr && small->kind == Atom::Kind::FloorDiv) {
    return small->left == b && provedAtMost(0, b) && provedAtMost(0, small->right);
  }
  const Atom* large = loneAtom(b);
  return large != nullptr && large->kind == Atom::Kind::Max &&
         (large->left == a || large->right == a);
}

bool provedDifferent(const Dim& a, const Dim& b) {
  if (a.isStatic() && b.isStatic()) return a != b;
  const Dim difference = a - b;
  return difference.lowerBound().value_or(0) > 0 || difference.upperBound().value_or(0) < 0;
}

Dim product(const Dims& dims) {
  int64_t leading = 1;
  auto dim = dims.begin();
  for (; dim != dims.end() && dim->isStatic(); ++dim)
    leading = orOverflow(tryMultiply(leading, dim->value()));
  return std::accumulate(dim, dims.end(), Dim(leading), std::multiplies<>());
}

bool allStatic(const Dims& dims) {
  return std::ranges::all_of(dims, [](const Dim& dim) { return dim.isStatic(); });
}

Dims toDims(const Ints& ints) { return {ints.begin(), ints.end()}; }

Ints toInts(const Dims& dims) {
  Ints ints;
  ints.reserve(dims.size());
  for (const Dim& dim : dims) ints.push_back(dim.value());
  return ints;
}

uint64_t hashOf(const Polynomial& polynomial) {
  uint64_t hash = 1;
  for (const Term& term : polynomial.terms) {
    hash = mixHash(hash, term.coefficient);
    for (const AtomPtr& atom : term.atoms) hash = mixHash(hash, hashOfText(atom->text));
  }
  return hash;
}

std::string toString(const Dim& dim) {
  if (dim.isStatic()) return std::to_string(dim.value());
  if (dim.isUnknown()) return "?";
  std::string text;
  for (const Term& term : dim.polynomial()->terms) {
    const bool negative = term.coefficient < 0;
    text += text.empty() ? (negative ? "-" : "") : (negative ? " - " : " + ");
    const std::string magnitude = std::to_string(term.coefficient).substr(negative ? 1 : 0);
    std::vector<std::string> factors;
    if (magnitude != "1" || term.atoms.empty()) factors.push_back(magnitude);
    for (const AtomPtr& atom : term.atoms) factors.push_back(atom->text);
    text += fmt::format("{}", fmt::join(factors, "*"));
  }
  return text;
}

std::string toString(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }
std::string toString(const Ints& ints) { return fmt::format("[{}]", fmt::join(ints, ", ")); }

}  // namespace reaxis
