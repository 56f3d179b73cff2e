// Parses a formula, by Python's precedence, into nested functions.
#include "passes/profile/formula.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/support/check.h"
#include "core/support/nearest.h"
#include "core/support/number_text.h"
#include "core/support/permutation.h"
#include "core/support/quoting.h"
#include "passes/profile/formula_names.h"

namespace reaxis::profile {
namespace {

using Tokens = std::vector<std::string_view>;
using Symbols = std::initializer_list<std::string_view>;

bool startsWithDigit(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
}

size_t tokenLength(std::string_view text) {
  if (startsWithDigit(text)) return leadingNumber(text).length;
  if (isWordCharacter(text[0]))
    return std::ranges::find_if_not(text, isWordCharacter) - text.begin();
  if (text[0] == '\'' || text[0] == '"')
    return std::min(text.find(text[0], 1), text.size() - 1) + 1;
  return contains(Symbols{"==", "!=", "<=", ">=", "//"}, text.substr(0, 2)) ? 2 : 1;
}

/// The last one is empty, and marks the end.
Tokens tokensOf(std::string_view text) {
  Tokens tokens;
  do {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    tokens.push_back(text.substr(0, text.empty() ? 0 : tokenLength(text)));
    text.remove_prefix(tokens.back().size());
  } while (!tokens.back().empty());
  return tokens;
}

Term constantTerm(Value value) {
  return [value = std::move(value)](const Subject&, Scope&) { return value; };
}

Term operatorTerm(std::string symbol, Term a, Term b) {
  return [symbol = std::move(symbol), a = std::move(a), b = std::move(b)](const Subject& subject,
                                                                          Scope& scope) {
    return applyOperator(symbol, a(subject, scope), b(subject, scope));
  };
}

/// `or` if a true side decides, and `and` if a false one does.
Term logicalTerm(bool deciding, Term a, Term b) {
  return [deciding, sides = std::array{std::move(a), std::move(b)}](const Subject& subject,
                                                                    Scope& scope) {
    Value result = Value::of(!deciding);
    for (const Term& side : sides) {
      const Value value = side(subject, scope);
      if (value.isUnknown()) result = {};
      if (!value.isUnknown() && value.isTrue() == deciding) return Value::of(deciding);
    }
    return result;
  };
}

/// As in `a < b <= c`, where b is computed once.
Term chainTerm(Strings symbols, std::vector<Term> sides) {
  return [symbols = std::move(symbols), sides = std::move(sides)](const Subject& subject,
                                                                  Scope& scope) {
    Value result = Value::of(1);
    Value left = sides[0](subject, scope);
    for (size_t i = 0; i < symbols.size(); ++i) {
      Value right = sides[i + 1](subject, scope);
      const Value holds = applyOperator(symbols[i], left, right);
      if (holds.isUnknown()) result = {};
      if (!holds.isUnknown() && !holds.isTrue()) return Value::of(0);
      left = std::move(right);
    }
    return result;
  };
}

Values valuesOf(const std::vector<Term>& terms, const Subject& subject, Scope& scope) {
  Values values;
  values.reserve(terms.size());
  for (const Term& term : terms) values.push_back(term(subject, scope));
  return values;
}

class FormulaParser {
 public:
  FormulaParser(std::string_view text, const Strings& attributes, const Rates& rates)
      : text_(text), tokens_(tokensOf(text)), attributes_(attributes), rates_(rates) {}

  Term parse() {
    // Parsing and evaluating recurse once for each token at worst.
    constexpr size_t kMostTokens = 1000;
    check(tokens_.size() <= kMostTokens, "expected a formula of at most {} words and symbols",
          kMostTokens);
    return withContext([&] { return fmt::format("column {}", peek().data() - text_.data() + 1); },
                       [&] {
                         Term term = choice();
                         require(peek().empty(), "an operator or the end");
                         return term;
                       });
  }

 private:
  std::string_view peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }

  bool take(std::string_view token) {
    if (peek() != token) return false;
    ++next_;
    return true;
  }

  void require(bool holds, std::string_view expected) const {
    if (holds) return;
    fail("expected {}, found {}", expected,
         peek().empty() ? "the end" : fmt::format("'{}'", peek()));
  }

  void expect(std::string_view token) {
    if (!take(token)) require(false, fmt::format("'{}'", token));
  }

  Term choice() {
    Term first = disjunction();
    if (!take("if")) return first;
    Term condition = disjunction();
    expect("else");
    return [first = std::move(first), condition = std::move(condition), second = choice()](
               const Subject& subject, Scope& scope) {
      const Value holds = condition(subject, scope);
      return holds.isUnknown() ? holds : (holds.isTrue() ? first : second)(subject, scope);
    };
  }

  Term disjunction() {
    Term term = conjunction();
    while (take("or")) term = logicalTerm(true, std::exchange(term, {}), conjunction());
    return term;
  }

  Term conjunction() {
    Term term = negation();
    while (take("and")) term = logicalTerm(false, std::exchange(term, {}), negation());
    return term;
  }

  Term negation() {
    if (!take("not")) return comparison();
    return [operand = negation()](const Subject& subject, Scope& scope) {
      const Value value = operand(subject, scope);
      return value.isUnknown() ? value : Value::of(!value.isTrue());
    };
  }

  /// Empty if none of them comes next.
  std::string takeOneOf(Symbols symbols) {
    return std::string(contains(symbols, peek()) ? tokens_[next_++] : "");
  }

  std::string takeComparison() {
    if (peek() != "not" || peek(1) != "in")
      return takeOneOf({"==", "!=", "<", "<=", ">", ">=", "in"});
    next_ += 2;
    return "not in";
  }

  Term comparison() {
    std::vector<Term> sides;
    sides.push_back(sum());
    Strings symbols;
    for (std::string symbol; !(symbol = takeComparison()).empty();) {
      symbols.push_back(symbol);
      sides.push_back(sum());
    }
    return symbols.empty() ? std::move(sides[0]) : chainTerm(std::move(symbols), std::move(sides));
  }

  Term leftToRight(Symbols symbols, Term (FormulaParser::*operand)()) {
    Term term = (this->*operand)();
    for (std::string symbol; !(symbol = takeOneOf(symbols)).empty();)
      term = operatorTerm(symbol, std::exchange(term, {}), (this->*operand)());
    return term;
  }

  Term sum() { return leftToRight({"+", "-"}, &FormulaParser::product); }
  Term product() { return leftToRight({"*", "/", "//", "%"}, &FormulaParser::signedTerm); }

  Term signedTerm() {
    if (take("-")) return operatorTerm("-", constantTerm(Value::of(0)), signedTerm());
    Term term = atom();
    while (take("[")) {
      term = subscript(std::exchange(term, {}));
      expect("]");
    }
    return term;
  }

  Term subscript(const Term& list) {
    const Term start = peek() == ":" ? constantTerm(Value::of(0)) : choice();
    if (!take(":")) {
      return [=](const Subject& subject, Scope& scope) {
        return elementOf(list(subject, scope), start(subject, scope));
      };
    }
    const Term stop = peek() == "]" ? constantTerm(Value::of(INT32_MAX)) : choice();
    return [=](const Subject& subject, Scope& scope) {
      return sliceOf(list(subject, scope), start(subject, scope), stop(subject, scope));
    };
  }

  Term atom() {
    const std::string_view token = peek();
    if (take("(")) {
      Term inner = choice();
      expect(")");
      return inner;
    }
    if (take("[")) {
      if (const std::optional<size_t> clause = findForClause()) return comprehension(*clause, "]");
      return [elements = listUpTo("]")](const Subject& subject, Scope& scope) {
        return Value{valuesOf(elements, subject, scope)};
      };
    }
    if (startsWithDigit(token)) {
      const std::optional<double> number = leadingNumber(token).value;
      require(number.has_value(), "a smaller number");
      ++next_;
      return constantTerm({*number});
    }
    if (token.starts_with('\'') || token.starts_with('"')) {
      check(token.size() > 1 && token.back() == token[0], "this text has no closing quote");
      ++next_;
      return constantTerm({std::string(token.substr(1, token.size() - 2))});
    }
    require(!token.empty() && isWordCharacter(token[0]), "a value");
    return peek(1) == "(" ? call(std::string(token)) : variable(std::string(token));
  }

  std::vector<Term> listUpTo(std::string_view closing) {
    std::vector<Term> terms;
    while (!take(closing)) {
      terms.push_back(choice());
      if (peek() != closing && !take(",")) require(false, fmt::format("',' or '{}'", closing));
    }
    return terms;
  }

  /// The place of a `for` in the brackets that have just opened.
  std::optional<size_t> findForClause() const {
    int depth = 0;
    for (size_t i = next_; i < tokens_.size() && depth >= 0; ++i) {
      if (depth == 0 && tokens_[i] == "for") return i;
      if (tokens_[i] == "(" || tokens_[i] == "[") ++depth;
      if (tokens_[i] == ")" || tokens_[i] == "]") --depth;
    }
    return std::nullopt;
  }

  Term comprehension(size_t clause, std::string_view closing) {
    const std::string name(peek(clause - next_ + 1));
    variables_.push_back(name);
    const Term element = choice();
    variables_.pop_back();
    expect("for");
    require(!name.empty() && isWordCharacter(name[0]) && !startsWithDigit(name) && take(name),
            "a name");
    expect("in");
    const Term source = disjunction();
    variables_.push_back(name);
    const Term filter = take("if") ? disjunction() : constantTerm(Value::of(1));
    variables_.pop_back();
    expect(closing);
    return [=](const Subject& subject, Scope& scope) {
      const Value list = source(subject, scope);
      if (list.isUnknown()) return Value{};
      Values elements;
      for (const Value& item : list.list()) {
        scope.variables.push_back(scope.counted(item));
        const Value isKept = filter(subject, scope);
        if (isKept.isTrue()) elements.push_back(element(subject, scope));
        scope.variables.pop_back();
        if (isKept.isUnknown()) return Value{};
      }
      return Value{std::move(elements)};
    };
  }

  template <class Table>
  static Strings withKeys(Strings names, const Table& table) {
    for (const auto& entry : table) names.push_back(entry.first);
    return names;
  }

  Term call(const std::string& name) {
    if (!formulaFunctions().contains(name))
      checkKnown("function", name, withKeys({}, formulaFunctions()));
    const Function& function = formulaFunctions().at(name);
    next_ += 2;
    const std::optional<size_t> clause = findForClause();
    std::vector<Term> terms = clause ? std::vector{comprehension(*clause, ")")} : listUpTo(")");
    check(terms.size() >= function.fewestArguments && terms.size() <= function.mostArguments,
          "{} does not take {} arguments", name, terms.size());
    return [&function, terms = std::move(terms)](const Subject& subject, Scope& scope) {
      const Values arguments = valuesOf(terms, subject, scope);
      return std::ranges::any_of(arguments, &Value::isUnknown)
                 ? Value{}
                 : scope.counted(function.apply(subject, arguments));
    };
  }

  Term variable(const std::string& name) {
    Term term;
    if (const auto inner = std::find(variables_.rbegin(), variables_.rend(), name);
        inner != variables_.rend()) {
      const auto depth = variables_.rend() - inner - 1;
      term = [depth](const Subject&, Scope& scope) {
        return scope.counted(scope.variables[depth]);
      };
    } else if (rates_.contains(name)) {
      term = constantTerm({rates_.at(name)});
    } else if (contains(attributes_, name)) {
      term = [name](const Subject& subject, Scope&) { return attributeValue(subject, name); };
    } else {
      if (!formulaVariables().contains(name))
        checkKnown("name", name, withKeys(withKeys(attributes_, rates_), formulaVariables()));
      term = [fact = formulaVariables().at(name)](const Subject& subject, Scope&) {
        return fact(subject);
      };
    }
    ++next_;
    return term;
  }

  std::string_view text_;
  Tokens tokens_;
  size_t next_ = 0;
  const Strings& attributes_;
  const Rates& rates_;
  /// Those of the `for` clauses around the next token, from the outermost in.
  Strings variables_;
};

}  // namespace

Formula::Formula(std::string_view text, const Strings& attributes, const Rates& rates)
    : text_(text), term_(FormulaParser(text, attributes, rates).parse()) {}

Value Formula::evaluate(const Subject& subject) const {
  Scope scope(subject.operation);
  return term_(subject, scope);
}

bool Formula::holds(const Subject& subject) const {
  return withContext([&] { return fmt::format("the profile's condition `{}`", text_); },
                     [&] { return evaluate(subject).isTrue(); });
}

std::optional<double> Formula::number(const Subject& subject) const {
  return withContext([&] { return fmt::format("the profile's price `{}`", text_); },
                     [&]() -> std::optional<double> {
                       const Value value = evaluate(subject);
                       if (value.isUnknown()) return std::nullopt;
                       check(value.number() >= 0, "expected no less than 0, found {}",
                             value.number());
                       return value.number();
                     });
}

}  // namespace reaxis::profile
