// A line of a user's text may end in LF, in CR and LF, or in CR alone.
#pragma once

#include <cstdint>
#include <string_view>

namespace reaxis {

/// The place of the last character of the first line end, or npos.
inline size_t findLineEnd(std::string_view text) {
  const size_t end = text.find_first_of("\r\n");
  return end != std::string_view::npos && text.substr(end).starts_with("\r\n") ? end + 1 : end;
}

inline int64_t countLineEnds(std::string_view text) {
  int64_t count = 0;
  for (size_t end = 0; (end = findLineEnd(text)) != std::string_view::npos; ++count)
    text.remove_prefix(end + 1);
  return count;
}

}  // namespace reaxis
