// The inside of a symbolic Dim, for code that turns one into run-time arithmetic.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reaxis/dim.h"

namespace reaxis {

/// A factor that polynomial arithmetic does not look into.
struct Atom {
  enum class Kind : uint8_t { Symbol, FloorDiv, Min, Max };

  Kind kind;
  /// The printed form, which also identifies and orders atoms.
  std::string text;
  /// Of a symbol.
  std::string name;
  /// Of the other kinds.
  Dim left, right;
  std::optional<int64_t> lowerBound, upperBound;
};

using AtomPtr = std::shared_ptr<const Atom>;

struct Term {
  int64_t coefficient;
  /// Sorted, with repeats for powers.
  std::vector<AtomPtr> atoms;
};

/// Terms of higher degree come first. No terms stands for Dim::unknown().
struct Polynomial {
  std::vector<Term> terms;
  /// See unknownUpTo().
  std::optional<int64_t> boundOfUnknown;
};

/// The terms of any known Dim; zero has none.
std::vector<Term> termsOf(const Dim& dim);
Dim dimOf(AtomPtr atom);

}  // namespace reaxis
