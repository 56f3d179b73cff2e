#pragma once

#include <string>

#include "frontends/common/option_error.h"

namespace reaxis::cli {

/// Such as "--input-shape".
std::string flagOf(Setting setting);

}  // namespace reaxis::cli
