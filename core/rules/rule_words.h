// The words for roles and places, which printed rules and rule files share.
#pragma once

#include <string_view>

#include "reaxis/axis_rule.h"

namespace reaxis {

std::string_view wordFor(Role role);
std::string_view wordFor(Place place);

}  // namespace reaxis
