// What text IR and rule files have in common: they are UTF-8, with `//` comments and free spacing.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace reaxis {

inline std::string_view withoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

/// From the first token on.
inline std::string_view withoutBlanksAndComments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with("//")) return text;
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
}

/// Of ASCII letters.
inline std::string lowerCase(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

}  // namespace reaxis
