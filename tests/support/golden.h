// Expected text that is kept in the source tree, and that `make bless` rewrites.
#pragma once

#include <filesystem>
#include <string>

namespace reaxis {

/// `relative` is from the root of the source tree.
std::filesystem::path sourcePath(const std::filesystem::path& relative);

/// "" if the texts are equal; or else a diff, and the command that accepts `found`.
std::string textDifference(const std::string& expected, const std::string& found);

/// "" if the generated end of a page of the manual is `text`, or has just been blessed to be.
std::string generatedPartDifference(const std::filesystem::path& page, const std::string& text);

}  // namespace reaxis
