// Which operations of a model a back end takes, and into how many pieces the others cut them.
#pragma once

#include "passes/profile/profile.h"
#include "reaxis/target_fit.h"

namespace reaxis::profile {

TargetFit measureFit(const Profile& profile, const Program& program);

}  // namespace reaxis::profile
