// Pipelines as text: `a,b{key=value key=value}`.
#pragma once

#include <string_view>
#include <vector>

#include "reaxis/pass.h"

namespace reaxis {

/// A pass gets each of `defaults` that is one of its options, unless the text gives that option.
std::vector<Pass> parsePipeline(std::string_view pipeline, const PassOptions& defaults = {});

}  // namespace reaxis
