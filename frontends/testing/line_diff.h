// The difference between two texts, line by line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reaxis {

/// Without their line feeds. They point into `text`.
std::vector<std::string_view> splitLines(std::string_view text);

/// The hunks of a shortest unified diff, with three lines of context; "" if no line differs.
std::string lineDiff(std::string_view before, std::string_view after);

}  // namespace reaxis
