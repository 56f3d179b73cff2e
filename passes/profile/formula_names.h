// The variables and functions that every formula has.
#pragma once

#include <map>
#include <string>

#include "passes/profile/formula_value.h"

namespace reaxis::profile {

struct Function {
  size_t fewestArguments, mostArguments;
  /// No argument is unknown, though its elements may be.
  std::function<Value(const Subject&, const Values&)> apply;
};

const std::map<std::string, Value (*)(const Subject&)>& formulaVariables();
const std::map<std::string, Function>& formulaFunctions();

Value attributeValue(const Subject& subject, const std::string& name);

}  // namespace reaxis::profile
