// The tokens of text IR, and errors that point at them.
#pragma once

#include <string>
#include <string_view>

#include "core/support/check.h"

namespace reaxis::text {

/// The version that is written, and the newest that can be read.
inline constexpr int kVersion = 1;

/// In a node's list of integers: the largest one, unless the graph has a symbol of this name.
inline constexpr std::string_view kOpenEnd = "end";

enum class TokenKind : uint8_t {
  End,
  Word,         ///< conv, npu.conv
  Integer,      ///< 12, without a sign
  Float,        ///< 1.5e-3, without a sign
  String,       ///< "a b"
  Value,        ///< %x, %3, %"a b", %x#2
  FreshSymbol,  ///< ?, ?3
  Punctuation,
};

struct Token {
  TokenKind kind = TokenKind::End;
  /// As written; it points into the source.
  std::string_view text;
};

/// Whether `text` is one token of the kind Word.
bool isWord(std::string_view text);
/// How many leading characters of `name` may follow a `%` without quotes.
size_t bareValueNameLength(std::string_view name);

/// A position in the source with one token of lookahead. A copy can look further ahead.
class Lexer {
 public:
  Lexer(std::string_view source, std::string_view sourceName);

  const Token& peek() const { return next_; }
  bool at(TokenKind kind) const { return next_.kind == kind; }
  /// Whether the next token is this word or punctuation.
  bool at(std::string_view text) const { return next_.text == text; }

  Token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// `what` describes the token in the error if it is of another kind.
  Token expect(TokenKind kind, std::string_view what);

  /// Takes a string and resolves its escapes.
  std::string takeString() { return unquoted(expect(TokenKind::String, "a string").text); }
  /// Takes a word or a string.
  std::string takeName(std::string_view what);
  /// `quoted` is a part of the source, with its quotes.
  std::string unquoted(std::string_view quoted) const;

  /// Takes `open item, item close`; a last comma is allowed.
  template <class Item>
  void takeList(std::string_view open, std::string_view close, Item&& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",") && !at(close)) failExpecting(fmt::format("',' or '{}'", close));
    }
  }

  [[noreturn]] void failExpecting(std::string_view what) const;
  [[noreturn]] void failAt(const Token& token, std::string_view message) const;

  /// Runs `body`, which takes no tokens, and blames `token` for any Error from it.
  template <class Body>
  decltype(auto) blame(const Token& token, Body&& body) const {
    try {
      return body();
    } catch (const Error& error) {
      failAt(token, error.what());
    }
  }

 private:
  Token scan();
  size_t stringLength(std::string_view text) const;
  size_t valueLength() const;

  std::string_view source_, sourceName_, rest_;
  Token next_;
};

}  // namespace reaxis::text
