#include "frontends/syntax/lexer.h"

#include <algorithm>
#include <charconv>

#include "core/support/line_ends.h"
#include "core/support/number_text.h"
#include "core/support/quoting.h"
#include "core/support/source_text.h"

namespace reaxis::text {
namespace {

/// How much of a long line an error shows on either side of its place.
constexpr size_t kExcerptReach = 100;

bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// The first position from `start` on whose character is not wanted.
size_t skip(std::string_view text, size_t start, bool (*wanted)(char)) {
  while (start < text.size() && wanted(text[start])) ++start;
  return start;
}

/// A dot may join the parts of a word.
size_t wordLength(std::string_view text) {
  size_t end = skip(text, 0, isWordCharacter);
  while (end > 0 && end + 1 < text.size() && text[end] == '.' && isWordCharacter(text[end + 1]))
    end = skip(text, end + 1, isWordCharacter);
  return end;
}

Token scanNumber(std::string_view text) {
  const std::string_view number = text.substr(0, leadingNumber(text).length);
  return {std::ranges::all_of(number, isDigit) ? TokenKind::Integer : TokenKind::Float, number};
}

size_t characterCount(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

bool isWord(std::string_view text) {
  return !text.empty() && !isDigit(text[0]) && wordLength(text) == text.size();
}

size_t bareValueNameLength(std::string_view name) {
  const size_t end =
      skip(name, 0, [](char c) { return isWordCharacter(c) || c == '.' || c == '/'; });
  return std::min(end, name.substr(0, end).find("//"));
}

Lexer::Lexer(std::string_view source, std::string_view sourceName)
    : source_(withoutByteOrderMark(source)), sourceName_(sourceName), rest_(source_) {
  if (source.starts_with("\xff\xfe") || source.starts_with("\xfe\xff"))
    failAt({TokenKind::End, source}, "expected UTF-8, found UTF-16");
  take();
}

Token Lexer::take() {
  const Token taken = next_;
  const std::string_view afterTaken = rest_;
  rest_ = withoutBlanksAndComments(rest_);
  // The end is placed right after the last token, where something is missing.
  next_ = rest_.empty() ? Token{TokenKind::End, afterTaken.substr(0, 0)} : scan();
  rest_.remove_prefix(next_.text.size());
  return taken;
}

Token Lexer::scan() {
  const auto token = [&](TokenKind kind, size_t length) {
    return Token{kind, rest_.substr(0, length)};
  };
  const char first = rest_.front();
  if (isDigit(first) || (first == '.' && skip(rest_, 1, isDigit) > 1)) return scanNumber(rest_);
  if (isWordCharacter(first)) return token(TokenKind::Word, wordLength(rest_));
  if (first == '"') return token(TokenKind::String, stringLength(rest_));
  if (first == '%') return token(TokenKind::Value, valueLength());
  if (first == '?') return token(TokenKind::FreshSymbol, skip(rest_, 1, isDigit));
  if (rest_.starts_with("<=")) return token(TokenKind::Punctuation, 2);
  if (std::string_view("()[]{},:=+-*").find(first) != std::string_view::npos) {
    return token(TokenKind::Punctuation, 1);
  }
  const Token stray = token(TokenKind::End, std::max<size_t>(printableLength(rest_), 1));
  failAt(stray, fmt::format("unexpected character {}", quotedString(stray.text)));
}

size_t Lexer::stringLength(std::string_view text) const {
  for (size_t i = 1; i < text.size() && text[i] != '\n' && text[i] != '\r'; ++i) {
    if (text[i] == '"') return i + 1;
    if (text[i] == '\\') ++i;
  }
  failAt({TokenKind::String, text}, "this string has no closing quote");
}

size_t Lexer::valueLength() const {
  const std::string_view name = rest_.substr(1);
  const size_t end = 1 + (name.starts_with('"') ? stringLength(name) : bareValueNameLength(name));
  if (end == 1) failAt({TokenKind::Value, rest_}, "expected a name after '%'");
  return rest_.substr(end).starts_with('#') ? skip(rest_, end + 1, isDigit) : end;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) failExpecting(fmt::format("'{}'", text));
}

Token Lexer::expect(TokenKind kind, std::string_view what) {
  if (!at(kind)) failExpecting(what);
  return take();
}

std::string Lexer::takeName(std::string_view what) {
  return at(TokenKind::String) ? takeString() : std::string(expect(TokenKind::Word, what).text);
}

std::string Lexer::unquoted(std::string_view quoted) const {
  std::string result;
  std::string_view rest = quoted.substr(1, quoted.size() - 2);
  for (size_t start = 0; (start = rest.find('\\')) != std::string_view::npos;) {
    result += rest.substr(0, start);
    const std::string_view escape = rest.substr(start, rest[start + 1] == 'x' ? 4 : 2);
    const char* end = escape.data() + escape.size();
    uint8_t byte = 0;
    if (const size_t known = std::string_view("\"\\nt").find(escape[1]); known < 4) {
      result += "\"\\\n\t"[known];
    } else if (escape.size() == 4 && std::from_chars(end - 2, end, byte, 16).ptr == end) {
      result += static_cast<char>(byte);
    } else {
      failAt({TokenKind::String, escape},
             fmt::format(R"(expected \", \\, \n, \t or \xNN, found {})", printable(escape)));
    }
    rest.remove_prefix(start + escape.size());
  }
  return result += rest;
}

void Lexer::failExpecting(std::string_view what) const {
  const std::string found = at(TokenKind::End)
                                ? "the end of the file"
                                : fmt::format("'{}'", printable(next_.text.substr(0, 40)));
  failAt(next_, fmt::format("expected {}, found {}", what, found));
}

void Lexer::failAt(const Token& token, std::string_view message) const {
  const std::string_view before(source_.data(), token.text.data());
  const std::string_view left = before.substr(before.find_last_of("\r\n") + 1);
  const std::string_view right = source_.substr(before.size(), kExcerptReach);
  const std::string shown =
      printable(left.substr(left.size() - std::min(left.size(), kExcerptReach)));
  fail("{}:{}:{}: {}\n{}{}\n{:>{}}", sourceName_, countLineEnds(before) + 1,
       characterCount(left) + 1, message, shown,
       printable(right.substr(0, right.find_first_of("\r\n"))), '^', characterCount(shown) + 1);
}

}  // namespace reaxis::text
