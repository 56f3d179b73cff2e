// Reading profiles: the built-in ones, and files.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "passes/profile/profile.h"

namespace reaxis::profile {

/// Sorted.
Strings builtInProfileNames();
/// Throws Error, with the nearest name, if there is no such profile.
std::string_view builtInText(const std::string& name);
/// The JSON Schema of profiles.
std::string_view schemaText();

/// Whether a target is given as a file rather than by name.
bool isProfilePath(std::string_view target);

/// `target` is the name of a built-in profile, or a path. Throws Error, with the place of the
/// fault.
std::shared_ptr<const Profile> loadProfile(const std::string& target);

}  // namespace reaxis::profile
