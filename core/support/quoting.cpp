#include "core/support/quoting.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace reaxis {

bool isWordCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

size_t printableLength(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  const size_t length = std::countl_one(first);
  if (length == 0) return first >= ' ' && first != 0x7f ? 1 : 0;
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = first & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  // Below these lie overlong forms and control characters.
  constexpr std::array<char32_t, 3> kLowest = {0xa0, 0x800, 0x10000};
  const bool isSurrogate = code >= 0xd800 && code < 0xe000;
  return code >= kLowest[length - 2] && code <= 0x10ffff && !isSurrogate ? length : 0;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printableLength(text);
    result += length > 0 ? text.substr(0, length) : text.starts_with('\n') ? "\n" : " ";
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string quotedString(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const char c = text.front();
    const size_t length = printableLength(text);
    if (c == '"' || c == '\\') result += '\\';
    if (length > 0) {
      result += text.substr(0, length);
    } else {
      result += c == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result + '"';
}

std::string quotedIfNeeded(std::string_view name) {
  const bool startsWell = !name.empty() && (name[0] < '0' || name[0] > '9');
  return startsWell && std::ranges::all_of(name, isWordCharacter) ? std::string(name)
                                                                  : quotedString(name);
}

}  // namespace reaxis
