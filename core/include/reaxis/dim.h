#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace reaxis {

struct Polynomial;

/// An integer that may be known only at run time: a polynomial over symbols and over floor
/// divisions, minima and maxima of other Dims. Symbols are never negative.
///
/// Dims are kept in a normal form, so `a == b` proves that they are equal in every run, while
/// `a != b` only means "not proved equal". Arithmetic that overflows throws Error.
class Dim {
 public:
  Dim(int64_t value = 0) : value_(value) {}  // NOLINT(google-explicit-constructor)
  explicit Dim(std::shared_ptr<const Polynomial> polynomial) : polynomial_(std::move(polynomial)) {}

  static Dim symbol(std::string name, std::optional<int64_t> upperBound = std::nullopt);

  /// What shape inference returns where it cannot tell. It absorbs all arithmetic, and the
  /// Builder gives it a fresh symbol, so it never appears in the type of a value.
  static Dim unknown();

  bool isStatic() const { return polynomial_ == nullptr; }
  bool isUnknown() const { return !isStatic() && lacksTerms(); }
  /// The value of a static Dim; throws Error for any other.
  int64_t value() const {
    if (!isStatic()) throwNotStatic();
    return value_;
  }
  /// The name if this is a lone symbol, or else null.
  const std::string* symbolName() const { return isStatic() ? nullptr : nameOfLoneSymbol(); }

  std::optional<int64_t> lowerBound() const;
  std::optional<int64_t> upperBound() const;

  /// Replaces each symbol for which `lookup` has a Dim.
  Dim substitute(const std::function<std::optional<Dim>(const std::string&)>& lookup) const;
  void forEachSymbol(const std::function<void(const std::string&)>& visit) const;

  const Polynomial* polynomial() const { return polynomial_.get(); }

  friend bool operator==(const Dim& a, const Dim& b) {
    return a.polynomial_ == b.polynomial_ ? a.value_ == b.value_ : a.hasTermsOf(b);
  }

 private:
  bool hasTermsOf(const Dim& other) const;
  bool lacksTerms() const;
  const std::string* nameOfLoneSymbol() const;
  [[noreturn]] void throwNotStatic() const;

  int64_t value_ = 0;
  std::shared_ptr<const Polynomial> polynomial_;
};

using Dims = std::vector<Dim>;
using Ints = std::vector<int64_t>;

Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
Dim operator-(const Dim& a);
Dim operator*(const Dim& a, const Dim& b);
Dim floorDiv(const Dim& a, const Dim& b);
Dim ceilDiv(const Dim& a, const Dim& b);
/// The remainder of floorDiv, with the sign of `b`.
Dim floorMod(const Dim& a, const Dim& b);
Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);

/// The quotient, if `b` is proved to divide `a`.
std::optional<Dim> exactDiv(const Dim& a, const Dim& b);
bool provedAtMost(const Dim& a, const Dim& b);
bool provedDifferent(const Dim& a, const Dim& b);

Dim product(const Dims& dims);
bool allStatic(const Dims& dims);
Dims toDims(const Ints& ints);
/// Throws Error unless all are static.
Ints toInts(const Dims& dims);

std::string toString(const Dim& dim);
std::string toString(const Dims& dims);
std::string toString(const Ints& ints);

}  // namespace reaxis
