// Help for a name that was mistyped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reaxis {

/// The name that takes the fewest edits to reach, whatever the case. `names` must not be empty.
const std::string& nearestName(std::string_view typed, const std::vector<std::string>& names);

/// At most `count` names, the nearest first. Those that hold what was typed come before all others.
std::vector<std::string> nearestNames(std::string_view typed, const std::vector<std::string>& names,
                                      size_t count);

/// Throws Error unless `typed` is among `names`: "unknown op 'sofmax'; did you mean 'softmax'?"
void checkKnown(std::string_view what, const std::string& typed,
                const std::vector<std::string>& names);

}  // namespace reaxis
