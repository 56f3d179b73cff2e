#pragma once

#include <vector>

#include "reaxis/pass.h"

namespace reaxis {

std::vector<PassInfo> builtinPasses();

}  // namespace reaxis
