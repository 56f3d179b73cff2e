// What a formula computes with.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "passes/target/operation.h"

namespace reaxis::profile {

struct Value;
using Values = std::vector<Value>;
/// Whatever is computed from it is unknown too.
using Unknown = std::monostate;

/// Truth is the number 1. The accessors throw Error for a value of another kind.
struct Value {
  std::variant<Unknown, double, std::string, Values> held;

  static Value of(double number) { return {number}; }
  /// Whether it is known, and so are all its elements.
  bool isKnown() const;
  bool isUnknown() const { return std::holds_alternative<Unknown>(held); }
  double number() const;
  int64_t integer() const;
  const Values& list() const;
  bool isTrue() const;

  friend bool operator==(const Value& a, const Value& b) { return a.held == b.held; }
};

/// The operation that a formula is asked about.
struct Subject {
  const Operation& operation;
  /// The size of a dynamic extent; without it, such an extent is unknown.
  std::function<double(const Dim&)> sizeOf;
};

/// The state of one evaluation of a formula.
class Scope {
 public:
  explicit Scope(const Operation& operation);

  /// Takes a step for `value` and for each of its elements. Throws Error once none is left.
  Value counted(Value value);

  /// Those of the `for` clauses around a term, from the outermost in.
  Values variables;

 private:
  int64_t mostSteps_, steps_ = 0;
};

/// A part of a formula.
using Term = std::function<Value(const Subject&, Scope&)>;

/// `symbol` is arithmetic or a comparison, such as "//" or "not in".
Value applyOperator(std::string_view symbol, const Value& a, const Value& b);
Value elementOf(const Value& list, const Value& index);
Value sliceOf(const Value& list, const Value& start, const Value& stop);

}  // namespace reaxis::profile
