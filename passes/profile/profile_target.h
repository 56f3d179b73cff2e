// A profile as the Target that passes ask.
#pragma once

#include <memory>
#include <string>

#include "passes/profile/profile.h"
#include "passes/target/named_target.h"

namespace reaxis {

/// The target of a format, with the further limits and the prices of a back end.
NamedTarget withProfile(NamedTarget format, std::shared_ptr<const profile::Profile> profile);

/// `given` names a format or a built-in profile, or is the path of a profile. Throws Error.
NamedTarget targetNamed(const std::string& given);

/// The same, but its passes share what they find out about ops. They must run in one thread.
NamedTarget forOneModel(NamedTarget target);

}  // namespace reaxis
