#pragma once

#include <vector>

#include "reaxis/pass.h"

namespace reaxis {

/// The passes of passes/interface/, with their options.
std::vector<PassInfo> interfacePasses();

}  // namespace reaxis
