// Reads op rules. A rule is accepted only if a node that fits it still does in every layout that
// the rule allows, so the op finds each axis that it singles out by its place or by an attribute.
#include <algorithm>
#include <charconv>

#include "core/rules/op_rule.h"
#include "core/rules/rule_words.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/support/quoting.h"
#include "core/support/source_text.h"

namespace reaxis {
namespace {

constexpr int64_t kRuleFileVersion = 1;
constexpr std::string_view kRun = "...";

/// A position in the text with one token of lookahead. Tokens point into the text.
class RuleScanner {
 public:
  explicit RuleScanner(std::string_view text) : rest_(text) { take(); }

  /// Empty at the end.
  std::string_view peek() const { return next_; }
  bool atNewLine() const { return startsLine_ || next_.empty(); }

  std::string_view take() {
    const std::string_view taken = next_;
    const std::string_view afterTaken = rest_;
    rest_ = withoutBlanksAndComments(rest_);
    const std::string_view skipped = afterTaken.substr(0, afterTaken.size() - rest_.size());
    startsLine_ = skipped.find_first_of("\r\n") != std::string_view::npos;
    next_ = rest_.empty() ? afterTaken.substr(0, 0) : rest_.substr(0, tokenLength());
    rest_.remove_prefix(next_.size());
    return taken;
  }

  bool accept(std::string_view token) {
    if (next_ != token) return false;
    take();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) failExpecting(fmt::format("'{}'", token));
  }

  std::string_view takeWord(std::string_view what) {
    if (next_.empty() || !std::ranges::all_of(next_, isWordCharacter)) failExpecting(what);
    return take();
  }

  int64_t takeInteger(std::string_view what) {
    int64_t value = 0;
    const char* last = next_.data() + next_.size();
    const auto [end, error] = std::from_chars(next_.data(), last, value);
    if (error != std::errc() || end != last) failExpecting(what);
    take();
    return value;
  }

  [[noreturn]] void failExpecting(std::string_view what) const { failAt(next_, what); }

  [[noreturn]] static void failAt(std::string_view token, std::string_view expected) {
    const std::string found =
        token.empty() ? "the end of the file" : quotedString(token.substr(0, 60));
    throw RuleTextError(fmt::format("expected {}, found {}", expected, found), token);
  }

 private:
  /// Words, numbers, "..." and names such as `my-domain.ns::Op` are all runs of one kind.
  size_t tokenLength() const {
    size_t length = 0;
    while (length < rest_.size() && !rest_.substr(length).starts_with("->")) {
      const char c = rest_[length];
      const bool isScope = rest_.substr(length).starts_with("::");
      if (!isScope && !isWordCharacter(c) && c != '.' && c != '-') break;
      length += isScope ? 2 : 1;
    }
    if (length > 0) return length;
    return rest_.starts_with("->") ? 2 : std::max<size_t>(printableLength(rest_), 1);
  }

  std::string_view rest_, next_;
  bool startsLine_ = true;
};

class RuleParser {
 public:
  explicit RuleParser(RuleScanner& scanner) : scanner_(scanner) {}

  OpRule parse() {
    parsePorts(rule_.operands, operandPlaces_);
    if (!scanner_.accept("->")) scanner_.failExpecting("',' or '->'");
    parsePorts(rule_.results, resultPlaces_);
    if (scanner_.accept("where")) {
      do {
        parseNote();
      } while (scanner_.accept(","));
    }
    if (!scanner_.atNewLine()) scanner_.failExpecting("',', 'where' or the end of the line");
    for (size_t i = 0; i < rule_.axes.size(); ++i) checkAxis(i);
    for (size_t i = 0; i < rule_.operands.size(); ++i) checkOperand(i);
    for (size_t i = 0; i < rule_.results.size(); ++i) checkResult(i);
    return std::move(rule_);
  }

 private:
  using Axis = OpRule::Axis;
  using Form = OpRule::Form;
  using Port = OpRule::Port;
  using Places = std::vector<std::string_view>;

  void parsePorts(std::vector<Port>& ports, Places& places) {
    do {
      places.push_back(scanner_.peek());
      Port port = &ports == &rule_.results ? parseResult() : parseOperand();
      if (ports.empty() && (port.optional || port.form == Form::Omitted))
        refuse(places[0], "the first operand and the first result cannot be left out");
      ports.push_back(std::move(port));
    } while (scanner_.accept(","));
  }

  Port parseOperand() {
    const bool isFirst = rule_.operands.empty();
    const std::string_view place = scanner_.peek();
    Port port;
    if (scanner_.accept("broadcast")) {
      port.form = Form::Broadcast;
      if (isFirst) declareAxis(place, kRun);
    } else if (!isFirst && scanner_.accept("_")) {
      return {Form::Omitted};
    } else if (!isFirst && scanner_.accept("fixed")) {
      port.form = Form::Fixed;
    } else {
      port = parseAxes(isFirst ? "'(' or 'broadcast'" : "'(', 'broadcast', 'fixed' or '_'");
      if (!isFirst && port.axes.empty()) port.form = Form::Scalar;
    }
    port.optional = scanner_.accept("?");
    return port;
  }

  Port parseResult() {
    if (scanner_.accept("_")) return {Form::Omitted};
    std::optional<DType> dtype = parseDType(scanner_.peek());
    if (dtype == DType::Unknown) dtype.reset();
    if (dtype) scanner_.take();
    Port port = parseAxes(dtype ? "'('" : "'(', '_' or a type such as f16");
    port.dtype = dtype;
    port.optional = scanner_.accept("?");
    if (!dtype && scanner_.accept("like")) port.like = takeOperandNumber();
    return port;
  }

  size_t takeOperandNumber() {
    constexpr std::string_view kWanted = "the number, from 1, of an operand that is never left out";
    const std::string_view place = scanner_.peek();
    const int64_t number = scanner_.takeInteger(kWanted);
    if (number < 1 || number > std::ssize(rule_.operands) || rule_.operands[number - 1].optional ||
        rule_.operands[number - 1].form == Form::Omitted) {
      RuleScanner::failAt(place, kWanted);
    }
    return number - 1;
  }

  /// The first operand declares the axes, and other ports list some of them.
  Port parseAxes(std::string_view what) {
    if (!scanner_.accept("(")) scanner_.failExpecting(what);
    Port port;
    while (!scanner_.accept(")")) {
      const std::string_view name =
          scanner_.peek() == kRun ? scanner_.take() : scanner_.takeWord("a letter or '...'");
      if (rule_.operands.empty()) declareAxis(name, name);
      const size_t axis = findAxis(name, port.axes.empty() ? 0 : port.axes.back() + 1);
      if (axis == rule_.axes.size())
        RuleScanner::failAt(name, "axes of the first operand, in the same order");
      port.axes.push_back(axis);
      if (!scanner_.accept(",") && scanner_.peek() != ")") scanner_.failExpecting("',' or ')'");
    }
    return port;
  }

  void declareAxis(std::string_view place, std::string_view name) {
    if (rule_.axes.size() == kMaxRank) RuleScanner::failAt(place, "')'");
    if (name != kRun && findAxis(name, 0) < rule_.axes.size())
      RuleScanner::failAt(place, "a letter of its own for each axis");
    rule_.axes.push_back({std::string(name)});
    axisPlaces_.push_back(place);
  }

  /// The number of axes if there is none.
  size_t findAxis(std::string_view name, size_t from) const {
    while (from < rule_.axes.size() && rule_.axes[from].name != name) ++from;
    return from;
  }

  void parseNote() {
    const std::string_view name = scanner_.takeWord("a letter");
    const size_t position = findAxis(name, 0);
    if (position == rule_.axes.size()) RuleScanner::failAt(name, "an axis of the first operand");
    Axis& axis = rule_.axes[position];
    if (!axis.isFree()) RuleScanner::failAt(name, "one note for each axis");
    scanner_.expect(":");
    axis.role = takeRole();
    parsePosition(axis, position);
    axis.same = scanner_.accept("same");
  }

  Role takeRole() {
    for (const Role role : {Role::Carried, Role::Touched, Role::Reduced}) {
      if (scanner_.accept(wordFor(role))) return role;
    }
    scanner_.failExpecting("carried, touched or reduced");
  }

  void parsePosition(Axis& axis, size_t position) {
    const std::string_view word = scanner_.peek();
    const bool isFirst = position == 0;
    const bool isLast = position + 1 == rule_.axes.size();
    if (isFirst && scanner_.accept(wordFor(Place::First))) {
      axis.place = Place::First;
    } else if (isLast && scanner_.accept(wordFor(Place::Last))) {
      axis.place = Place::Last;
    } else if (scanner_.accept("at")) {
      if (isFirst || isLast || !rule_.axes[position - 1].isRun() ||
          !rule_.axes[position + 1].isRun()) {
        refuse(word, "expected '...' on both sides of an axis that an attribute names");
      }
      if (rule_.namedAxis() != nullptr) refuse(word, "expected one axis attribute, found a second");
      axis.attribute = scanner_.takeWord("the name of an attribute");
      if (scanner_.accept("default")) axis.fallback = scanner_.takeInteger("an axis such as -1");
    } else {
      scanner_.failExpecting(
          "how the op finds this axis: 'first' or 'last' for the one at that end, or else 'at' and "
          "an attribute");
    }
  }

  void checkAxis(size_t position) const {
    const Axis& axis = rule_.axes[position];
    const auto first = std::ranges::find_if(rule_.axes, &Axis::isRun) - rule_.axes.begin();
    if (first == std::ssize(rule_.axes) || first == static_cast<int64_t>(position)) return;
    if (!axis.isRun() && axis.isFree()) refuseWithoutNote(axisPlaces_[position], axis);
    if (axis.isRun() && rule_.axes[position - 1].attribute.empty())
      refuse(axisPlaces_[position], "expected a second '...' only after an axis with 'at'");
  }

  /// Free axes change places, so a port has all of them or none.
  void checkFreeAxes(const Port& port, std::string_view place, bool needsAll) const {
    const auto listed =
        std::ranges::find_if(port.axes, [&](size_t axis) { return rule_.axes[axis].isFree(); });
    for (size_t i = 0; i < rule_.axes.size(); ++i) {
      const Axis& axis = rule_.axes[i];
      const bool isNeeded =
          needsAll ? axis.role == Role::Carried : axis.isFree() && listed != port.axes.end();
      if (!isNeeded || contains(port.axes, i)) continue;
      if (!needsAll && !rule_.axes[*listed].isRun()) refuseWithoutNote(place, rule_.axes[*listed]);
      refuse(place, fmt::format("expected '{}' here too, since it is carried", axis.name));
    }
  }

  void checkOperand(size_t i) const {
    const Port& port = rule_.operands[i];
    if (port.form == Form::Axes && rule_.operands[0].form == Form::Broadcast)
      RuleScanner::failAt(operandPlaces_[i], "'broadcast', as for the first operand");
    if (port.form == Form::Broadcast && rule_.results[0].axes.size() != rule_.axes.size())
      refuse(resultPlaces_[0], "expected every axis here, since an operand is broadcast");
    checkFreeAxes(port, operandPlaces_[i], false);
  }

  void checkResult(size_t i) const {
    if (rule_.results[i].form == Form::Axes)
      checkFreeAxes(rule_.results[i], resultPlaces_[i], true);
  }

  [[noreturn]] static void refuseWithoutNote(std::string_view place, const Axis& axis) {
    refuse(place, fmt::format("expected a note on how the op finds the axis '{0}', such as "
                              "'where {0}: carried last', found none",
                              axis.name));
  }

  [[noreturn]] static void refuse(std::string_view place, const std::string& message) {
    throw RuleTextError(message, place);
  }

  RuleScanner& scanner_;
  OpRule rule_;
  Places axisPlaces_, operandPlaces_, resultPlaces_;
};

void takeVersionLine(RuleScanner& scanner) {
  const std::string wanted = fmt::format("the line 'reaxis op-rules {}'", kRuleFileVersion);
  if (!scanner.accept("reaxis") || !scanner.accept("op-rules")) scanner.failExpecting(wanted);
  const std::string_view place = scanner.peek();
  const int64_t version = scanner.takeInteger("the version of the format");
  if (version < 1 || version > kRuleFileVersion)
    RuleScanner::failAt(place, fmt::format("version {} or older", kRuleFileVersion));
}

std::string_view takeOpName(RuleScanner& scanner) {
  const std::string_view name = scanner.peek();
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || dot == 0 || dot + 1 == name.size())
    scanner.failExpecting("an op with its domain, such as com.example.Swish");
  if (name.starts_with("reaxis.")) scanner.failExpecting("a domain that is not Reaxis's own");
  return scanner.take();
}

}  // namespace

OpRule parseOpRule(std::string_view text) {
  RuleScanner scanner(text);
  OpRule rule = RuleParser(scanner).parse();
  if (!scanner.peek().empty()) scanner.failExpecting("the end of the rule");
  return rule;
}

std::vector<RuleFileEntry> parseRuleFile(std::string_view text) {
  RuleScanner scanner(withoutByteOrderMark(text));
  takeVersionLine(scanner);
  std::vector<RuleFileEntry> entries;
  while (!scanner.peek().empty()) {
    RuleFileEntry& entry = entries.emplace_back(RuleFileEntry{takeOpName(scanner)});
    scanner.expect(":");
    if (!scanner.accept("opaque")) entry.rule = RuleParser(scanner).parse();
  }
  return entries;
}

}  // namespace reaxis
