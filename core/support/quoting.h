// Names and strings as text IR and messages show them.
#pragma once

#include <string>
#include <string_view>

namespace reaxis {

/// In double quotes. `"`, `\`, control characters and bytes that are not UTF-8 are escaped.
std::string quotedString(std::string_view text);
/// `name` itself if it is an identifier, or else quoted.
std::string quotedIfNeeded(std::string_view name);

/// Safe for a terminal: apart from line feeds, what cannot be printed becomes a blank.
std::string printable(std::string_view text);

/// A letter, a digit or an underscore.
bool isWordCharacter(char c);
/// The length of the printable UTF-8 character that `text` starts with, or 0 if there is none.
size_t printableLength(std::string_view text);

}  // namespace reaxis
