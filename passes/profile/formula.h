// The conditions and prices of a profile, such as `stride_h <= 3 and rank(0) == 4`.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "passes/profile/formula_value.h"

namespace reaxis::profile {

/// Numbers that a profile names, so that they can be fitted apart from its formulas.
using Rates = std::map<std::string, double>;

class Formula {
 public:
  /// It may use these `attributes` of an op. Throws Error, with the column, for bad text.
  Formula(std::string_view text, const Strings& attributes, const Rates& rates = {});

  /// False if it needs something that is not known.
  bool holds(const Subject& subject) const;
  /// Nothing if it needs something that is not known.
  std::optional<double> number(const Subject& subject) const;

 private:
  Value evaluate(const Subject& subject) const;

  std::string text_;
  Term term_;
};

}  // namespace reaxis::profile
