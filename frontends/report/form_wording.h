// The forms that were chosen, and estimated times, in words.
#pragma once

#include <string>
#include <vector>

#include "reaxis/convert_layout.h"

namespace reaxis::report {

/// Such as "12.3 ms".
std::string timeText(double nanoseconds);

/// How many ops took another form, and what that saves.
std::string formsText(const std::vector<ChosenForm>& forms);
/// A line for each form of each op, the one that saves most first.
std::vector<std::string> formLines(const std::vector<ChosenForm>& forms);

}  // namespace reaxis::report
