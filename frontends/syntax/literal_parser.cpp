#include "frontends/syntax/literal_parser.h"

#include <algorithm>

#include "core/shape/bounds.h"
#include "frontends/syntax/tensor_data.h"

namespace reaxis::text {
namespace {

constexpr int kMaxExpressionDepth = 256;

}  // namespace

Token LiteralParser::second() const {
  Lexer ahead = lexer_;
  ahead.take();
  return ahead.peek();
}

Type LiteralParser::parseType(bool allowNegative) {
  const std::optional<DType> dtype = parseDType(lexer_.peek().text);
  if (!dtype) lexer_.failExpecting("a type such as f32[2, 3]");
  lexer_.take();
  if (second().text == "*") {
    for (const char* part : {"[", "*", "]"}) lexer_.expect(part);
    return Type::unranked(*dtype);
  }
  Type type{*dtype};
  lexer_.takeList("[", "]", [&] { parseAxis(type, allowNegative); });
  if (std::ranges::all_of(type.axisNames, &std::string::empty)) type.axisNames.clear();
  return type;
}

void LiteralParser::parseAxis(Type& type, bool allowNegative) {
  if (type.rank() == kMaxRank) lexer_.failExpecting(fmt::format("at most {} axes", kMaxRank));
  std::string& name = type.axisNames.emplace_back();
  if (second().text == ":") {
    name = lexer_.takeName("the name of an axis");
    lexer_.take();
  }
  const Token start = lexer_.peek();
  Dim extent = parseSum();
  if (extent.isStatic() && extent.value() < 0 && !allowNegative) {
    lexer_.failAt(start, fmt::format("expected an extent of 0 or more, or ?, found {}", extent));
  }
  if (lexer_.accept("<=")) {
    const std::string* symbol = extent.symbolName();
    if (symbol == nullptr) lexer_.failAt(start, "expected a symbol before '<='");
    if (!lexer_.at(TokenKind::Integer)) lexer_.failExpecting("a bound of 0 or more");
    const auto bound = parseNumber<int64_t>(lexer_);
    upperBounds_[*symbol] = bound;
    extent = Dim::symbol(*symbol, bound);
  }
  type.shape.push_back(extent);
}

Dim LiteralParser::parseSum(int depth) {
  Dim sum = parseProduct(depth);
  // A minus stays for the next term, as its sign.
  while (lexer_.at("-") || lexer_.accept("+")) {
    const Token start = lexer_.peek();
    const Dim term = parseProduct(depth);
    sum = lexer_.blame(start, [&] { return sum + term; });
  }
  return sum;
}

Dim LiteralParser::parseProduct(int depth) {
  Dim product = parseFactor(depth);
  while (lexer_.accept("*")) {
    const Token start = lexer_.peek();
    const Dim factor = parseFactor(depth);
    product = lexer_.blame(start, [&] { return product * factor; });
  }
  return product;
}

Dim LiteralParser::parseFactor(int depth) {
  const Token start = lexer_.peek();
  if (depth > kMaxExpressionDepth) {
    lexer_.failAt(start, fmt::format("an expression nests deeper than {}", kMaxExpressionDepth));
  }
  if ((lexer_.at("-") ? second() : start).kind == TokenKind::Integer) {
    return parseNumber<int64_t>(lexer_);
  }
  if (lexer_.accept("-")) {
    const Dim operand = parseFactor(depth + 1);
    return lexer_.blame(start, [&] { return -operand; });
  }
  if (lexer_.accept("(")) {
    Dim inner = parseSum(depth + 1);
    lexer_.expect(")");
    return inner;
  }
  if (lexer_.accept("?")) return Dim::unknown();
  const std::string name = lexer_.at(TokenKind::FreshSymbol)
                               ? std::string(lexer_.take().text)
                               : lexer_.takeName("an integer or a symbol");
  if (lexer_.accept("(")) return parseFunction(start, depth + 1);
  const auto bound = upperBounds_.find(name);
  return bound == upperBounds_.end() ? Dim::symbol(name) : Dim::symbol(name, bound->second);
}

Dim LiteralParser::parseFunction(const Token& name, int depth) {
  const Dim left = parseSum(depth);
  lexer_.expect(",");
  const Dim right = parseSum(depth);
  lexer_.expect(")");
  return lexer_.blame(name, [&] {
    if (name.text == "floordiv") return floorDiv(left, right);
    if (name.text == "min") return min(left, right);
    if (name.text == "max") return max(left, right);
    fail("expected floordiv, min or max, found '{}'", name.text);
  });
}

Tensor LiteralParser::parseTensor(const Type& type, const Token& place) {
  if (!type.isStatic()) {
    lexer_.failAt(place, fmt::format("expected a constant with a static shape, found {}", type));
  }
  return parseElements(lexer_, type.dtype, toInts(type.shape));
}

Tensor LiteralParser::parseTensor() {
  const Token place = lexer_.peek();
  return parseTensor(parseType(), place);
}

Attributes LiteralParser::parseAttributes() {
  Attributes attributes;
  int count = 0;
  lexer_.takeList("{", "}", [&] {
    if (++count > kMaxAttributes) {
      lexer_.failExpecting(fmt::format("at most {} attributes", kMaxAttributes));
    }
    const Token start = lexer_.peek();
    const std::string name = lexer_.takeName("the name of an attribute");
    if (attributes.has(name)) lexer_.failAt(start, "this attribute is given twice");
    lexer_.expect("=");
    attributes.set(name, parseAttribute());
  });
  return attributes;
}

Attribute LiteralParser::parseAttribute() {
  refuseElided(lexer_);
  if (lexer_.at("true") || lexer_.at("false")) return lexer_.take().text == "true";
  if (lexer_.at(TokenKind::String)) return lexer_.takeString();
  if (lexer_.at("[")) return parseList(kindOfList());
  if (lexer_.at("dims") || lexer_.at("floats") || lexer_.at("strings")) {
    return parseList(lexer_.take().text);
  }
  if (const std::optional<DType> dtype = parseDType(lexer_.peek().text)) {
    if (second().text == "[") return parseTensor();
    lexer_.take();
    return *dtype;
  }
  const Token number = lexer_.at("-") ? second() : lexer_.peek();
  if (isFloatToken(number)) return parseNumber<double>(lexer_);
  if (number.kind == TokenKind::Integer) return parseNumber<int64_t>(lexer_);
  lexer_.failExpecting("a number, a quoted string, true, false, a list, a type or a tensor");
}

std::string_view LiteralParser::kindOfList() const {
  if (second().kind == TokenKind::String) return "strings";
  for (Lexer ahead = lexer_; !ahead.at("]") && !ahead.at(TokenKind::End);) {
    if (isFloatToken(ahead.take())) return "floats";
  }
  return "dims";
}

Attribute LiteralParser::parseList(std::string_view kind) {
  const auto listOf = [&](const auto& parseEntry) {
    std::vector<decltype(parseEntry())> entries;
    lexer_.takeList("[", "]", [&] { entries.push_back(parseEntry()); });
    return entries;
  };
  if (kind == "strings") return listOf([&] { return lexer_.takeString(); });
  if (kind == "floats") return listOf([&] { return parseNumber<double>(lexer_); });
  return listOf([&] { return parseSum(); });
}

}  // namespace reaxis::text
