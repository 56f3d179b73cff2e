// Text IR to a graph. Each node goes through the Builder, which checks it and infers its types.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "frontends/syntax/literal_parser.h"
#include "frontends/syntax/tensor_data.h"
#include "reaxis/builder.h"
#include "reaxis/text.h"

namespace reaxis {
namespace text {
namespace {

class Parser {
 public:
  Parser(std::string_view source, std::string_view sourceName)
      : lexer_(source, sourceName), literals_(lexer_) {}

  Graph parseFile() {
    if (lexer_.accept("reaxis")) checkVersion();
    lexer_.expect("graph");
    if (!lexer_.at("(")) graph_.name = lexer_.takeName("'(' or the graph's name");
    parseRegion(RegionId::Body);
    lexer_.expect(TokenKind::End, "the end of the file");
    return std::move(graph_);
  }

 private:
  /// The spellings of the values that a region defines.
  using Scope = std::vector<std::string_view>;

  void checkVersion() {
    const Token token = lexer_.peek();
    const auto version = parseNumber<int64_t>(lexer_);
    if (version >= 1 && version <= kVersion) return;
    lexer_.failAt(token, fmt::format("expected text IR of version {} or older, found version {}",
                                     kVersion, version));
  }

  void parseRegion(RegionId id) {
    if (std::ssize(scopes_) > kMaxRegionDepth) {
      lexer_.failAt(lexer_.peek(), fmt::format("regions nest deeper than {}", kMaxRegionDepth));
    }
    scopes_.emplace_back();
    Builder builder(graph_, id);
    const bool isBody = id == RegionId::Body;
    if (lexer_.at("(")) lexer_.takeList("(", ")", [&] { parseArgument(builder); });
    if (isBody && lexer_.accept("attributes")) graph_.attributes = literals_.parseAttributes();
    graph_[id].origin = parseOrigin();

    lexer_.expect("{");
    const std::string_view last = isBody ? "return" : "yield";
    while (!lexer_.accept(last)) {
      if (!atNode()) lexer_.failExpecting(fmt::format("a node or '{}'", last));
      parseNode(builder);
    }
    if (!lexer_.at("}")) separatedByCommas([&] { parseResult(builder); });
    lexer_.expect("}");

    for (const std::string_view spelling : scopes_.back()) values_.erase(spelling);
    scopes_.pop_back();
  }

  /// A node without results starts with its op.
  bool atNode() const {
    return lexer_.at(TokenKind::Value) || lexer_.at(TokenKind::String) ||
           findOp(lexer_.peek().text) != nullptr;
  }

  void parseArgument(Builder& builder) {
    const Token token = takeValue();
    lexer_.expect(":");
    define(token, builder.input("", literals_.parseType()));
    if (builder.region() != RegionId::Body) return;
    Port& port = graph_.inputs.back() = parsePort(token);
    if (port.fallback)
      lexer_.blame(token, [&] { checkFallback(builder.type(lookUp(token)), *port.fallback); });
    if (!inputNames_.insert(port.name).second) {
      lexer_.failAt(token, fmt::format("two inputs are named `{}`", port.name));
    }
  }

  void parseResult(Builder& builder) {
    const Token token = takeValue();
    builder.output("", lookUp(token));
    if (builder.region() == RegionId::Body) graph_.outputs.back() = parsePort(token);
  }

  Port parsePort(const Token& value) {
    Port port{lexer_.accept("as") ? lexer_.takeName("a name") : nameIn(value)};
    // The symbols of a declared type are labels, so they share no bounds with the graph's.
    if (lexer_.accept("declared"))
      port.declared = LiteralParser(lexer_).parseType(/*allowNegative=*/true);
    if (lexer_.accept("default")) port.fallback = literals_.parseTensor();
    return port;
  }

  void parseNode(Builder& builder) {
    std::vector<Token> names;
    if (lexer_.at(TokenKind::Value)) {
      separatedByCommas([&] { names.push_back(takeValue()); });
      lexer_.expect("=");
    }
    const Token opName = lexer_.peek();
    const std::string name = lexer_.takeName("the name of an op");
    Node node{lexer_.blame(opName, [&] { return &opNamed(name); })};
    std::vector<Type> types =
        node.is("constant") && !lexer_.at("(") ? parseConstant(node) : parseCall(node);
    node.origin = parseOrigin();
    if (isOpaque(*node.def) && types.empty()) types.resize(names.size(), Type::unranked());

    const ValueIds results = lexer_.blame(opName, [&] {
      resolveOpenEnds(node.attributes);
      forEachSymbolicDim(node.attributes, [&](const Dim& dim) { checkSymbols(dim); });
      ValueIds made = builder.insert(std::move(node), types);
      check(made.size() == names.size(), "expected names for {} results, found {}", made.size(),
            names.size());
      return made;
    });
    for (size_t i = 0; i < results.size(); ++i) define(names[i], results[i]);
  }

  void resolveOpenEnds(Attributes& attributes) const {
    const auto lookUpEnd = [&](const std::string& symbol) {
      return symbol == kOpenEnd && !symbols_.contains(symbol) ? std::optional<Dim>(INT64_MAX)
                                                              : std::nullopt;
    };
    for (const auto& [name, value] : Attributes(attributes)) {
      if (value.getIf<Dims>() == nullptr || allStatic(value.get<Dims>())) continue;
      Dims dims = value.get<Dims>();
      for (Dim& dim : dims) dim = dim.isUnknown() ? dim : dim.substitute(lookUpEnd);
      attributes.set(name, dims);
    }
  }

  /// These two fill in the node and return the result types, if they are written.
  std::vector<Type> parseConstant(Node& node) {
    const Token place = lexer_.peek();
    const Type type = literals_.parseType();
    node.attributes.set("value", literals_.parseTensor(type, place));
    return {type};
  }

  std::vector<Type> parseCall(Node& node) {
    lexer_.takeList("(", ")", [&] {
      node.operands.push_back(lexer_.accept("_") ? ValueId::None : lookUp(takeValue()));
    });
    if (lexer_.at("{")) node.attributes = literals_.parseAttributes();
    while (lexer_.accept("region")) parseRegion(node.regions.emplace_back(graph_.addRegion()));
    std::vector<Type> types;
    if (lexer_.accept(":")) separatedByCommas([&] { types.push_back(literals_.parseType()); });
    return types;
  }

  Origin parseOrigin() {
    Origin origin;
    if (!lexer_.accept("from")) return origin;
    lexer_.takeList("{", "}", [&] {
      std::string& field = takeOriginField(origin);
      lexer_.expect("=");
      refuseElided(lexer_);
      field = lexer_.takeString();
    });
    return origin;
  }

  std::string& takeOriginField(Origin& origin) {
    if (lexer_.accept("name")) return origin.name;
    if (lexer_.accept("domain")) return origin.domain;
    if (lexer_.accept("kind")) return origin.kind;
    if (lexer_.accept("extra")) return origin.extra;
    lexer_.failExpecting("name, domain, kind or extra");
  }

  template <class Item>
  void separatedByCommas(Item&& item) {
    do {
      item();
    } while (lexer_.accept(","));
  }

  Token takeValue() { return lexer_.expect(TokenKind::Value, "a value such as %x"); }

  /// Without the `%`, the quotes and the `#2` that tells namesakes apart.
  std::string nameIn(const Token& value) const {
    const std::string_view text = value.text.substr(1);
    return text.starts_with('"') ? lexer_.unquoted(text.substr(0, text.rfind('"') + 1))
                                 : std::string(text.substr(0, text.find('#')));
  }

  ValueId lookUp(const Token& token) const {
    const auto found = values_.find(token.text);
    if (found != values_.end()) return found->second;
    lexer_.failAt(token, "this value is not defined before here, in this region or one around it");
  }

  void define(const Token& token, ValueId id) {
    if (!values_.emplace(token.text, id).second)
      lexer_.failAt(token, "this value is defined twice");
    scopes_.back().push_back(token.text);
    const bool isNumbered = token.text.find_first_not_of("%0123456789") == std::string_view::npos;
    if (!isNumbered) graph_[id].name = nameIn(token);

    lexer_.blame(token, [&] { checkType(graph_[id].type); });
    const Dims& shape = graph_[id].type.shape;
    for (const Dim& extent : shape) {
      if (const std::string* symbol = extent.symbolName()) symbols_.insert(*symbol);
    }
    for (const Dim& extent : shape) lexer_.blame(token, [&] { checkSymbols(extent); });
  }

  /// The verifier would find these too, but cannot point at the text.
  void checkSymbols(const Dim& dim) const {
    check(!dim.isUnknown(), "expected a number or a symbol, found ?");
    dim.forEachSymbol([&](const std::string& symbol) {
      check(symbols_.contains(symbol), "symbol '{}' is not the extent of any earlier value",
            symbol);
    });
  }

  Lexer lexer_;
  LiteralParser literals_;
  Graph graph_;
  std::unordered_map<std::string_view, ValueId> values_;
  std::vector<Scope> scopes_;
  std::unordered_set<std::string> symbols_, inputNames_;
};

}  // namespace
}  // namespace text

Graph parseText(std::string_view text, const std::string& sourceName) {
  Graph graph = text::Parser(text, sourceName).parseFile();
  withContext([&] { return sourceName; }, [&] { verify(graph); });
  return graph;
}

}  // namespace reaxis
