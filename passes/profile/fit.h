// Which operations of a model a back end takes, and into how many pieces the others cut them.
#pragma once

#include "passes/profile/profile.h"
#include "reaxis/target_fit.h"

namespace reaxis::profile {

/// A fallback that is due to dynamic extents gets the flags `fixingExtents`.
TargetFit measureFit(const Profile& profile, const Program& program, const Strings& fixingExtents);

}  // namespace reaxis::profile
