// What a back end takes of a model, in words.
#pragma once

#include <string>
#include <vector>

#include "reaxis/target_fit.h"

namespace reaxis::report {

/// Such as ", in about 12.3 ms"; empty if there is no estimate.
std::string estimateText(const TargetFit& fit);
/// A verdict, then a line for each kind of operator and reason, and one for each flag that helps.
std::vector<std::string> fitLines(const TargetFit& fit);
/// Those lines, without a last line feed.
std::string fitText(const TargetFit& fit);

}  // namespace reaxis::report
