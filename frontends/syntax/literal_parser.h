// The parts of text IR that mention no value: extents, types, tensors and attributes.
#pragma once

#include <string>
#include <unordered_map>

#include "frontends/syntax/lexer.h"
#include "reaxis/attribute.h"

namespace reaxis::text {

class LiteralParser {
 public:
  explicit LiteralParser(Lexer& lexer) : lexer_(lexer) {}

  /// A port's declared type may have negative extents, which exporters write for "anything".
  Type parseType(bool allowNegative = false);
  /// The elements that follow `type`, which was written at `place`.
  Tensor parseTensor(const Type& type, const Token& place);
  Tensor parseTensor();
  /// `{name = value, ...}`
  Attributes parseAttributes();

 private:
  void parseAxis(Type& type, bool allowNegative);
  Dim parseSum(int depth = 0);
  Dim parseProduct(int depth);
  Dim parseFactor(int depth);
  Dim parseFunction(const Token& name, int depth);
  Attribute parseAttribute();
  Attribute parseList(std::string_view kind);
  std::string_view kindOfList() const;
  Token second() const;

  Lexer& lexer_;
  /// A bound is written once, and holds wherever its symbol appears later.
  std::unordered_map<std::string, int64_t> upperBounds_;
};

}  // namespace reaxis::text
