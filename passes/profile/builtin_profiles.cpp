#include "passes/profile/profile_files.h"

namespace reaxis::profile {

const std::vector<BuiltInProfile>& builtInProfiles() {
  static const std::vector<BuiltInProfile> kProfiles = {
#include "builtin_profiles.inc"
  };
  return kProfiles;
}

Strings builtInProfileNames() {
  Strings names;
  for (const BuiltInProfile& profile : builtInProfiles()) names.emplace_back(profile.name);
  return names;
}

}  // namespace reaxis::profile
