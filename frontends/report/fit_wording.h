// What a back end takes of a model, in words.
#pragma once

#include <string>

#include "reaxis/target_fit.h"

namespace reaxis::report {

/// A verdict, and then a line for each kind of operator and reason. It has no last line feed.
std::string fitText(const TargetFit& fit);

}  // namespace reaxis::report
