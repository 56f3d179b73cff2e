// The files that are compiled in.
#include <map>

#include "core/support/nearest.h"
#include "passes/profile/profile_files.h"

namespace reaxis::profile {
namespace {

const std::map<std::string, std::string_view>& builtInTexts() {
  static const std::map<std::string, std::string_view> kTexts = {
#include "builtin_profiles.inc"
  };
  return kTexts;
}

}  // namespace

Strings builtInProfileNames() {
  Strings names;
  for (const auto& [name, text] : builtInTexts()) names.push_back(name);
  return names;
}

std::string_view builtInText(const std::string& name) {
  checkKnown("target", name, builtInProfileNames());
  return builtInTexts().at(name);
}

std::string_view schemaText() {
  return
#include "profile_schema.inc"
      ;
}

}  // namespace reaxis::profile
