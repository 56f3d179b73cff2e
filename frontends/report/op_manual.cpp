#include "frontends/report/op_manual.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/ops/families.h"
#include "frontends/syntax/literal_parser.h"

namespace reaxis {
namespace {

std::string signatureOf(const OpDef& def) {
  Strings operands;
  for (const OperandDef& operand : def.operands) {
    const Arity arity = operand.arity;
    operands.push_back(operand.name + (arity == Arity::One        ? ""
                                       : arity == Arity::Optional ? "?"
                                                                  : "..."));
  }
  Strings attributes;
  for (const AttributeDef& attribute : def.attributes) {
    attributes.push_back(
        attribute.choices.empty()
            ? attribute.name
            : fmt::format("{}: {}", attribute.name, fmt::join(attribute.choices, "/")));
  }
  const std::string call = fmt::format("{}({})", def.name, fmt::join(operands, ", "));
  return attributes.empty() ? call : fmt::format("{} {{{}}}", call, fmt::join(attributes, ", "));
}

Strings candidateExamples(const OpDef& def) {
  if (const char* example = traitsOf(def).example) return {example};
  Strings examples;
  for (const std::string dtype : {"f32", "i32", "bool"}) {
    Strings types;
    for (const OperandDef& operand : def.operands) {
      if (operand.arity != Arity::Optional)
        types.push_back(dtype + (types.empty() ? "[2, 3, 4]" : "[4]"));
    }
    examples.push_back(fmt::format("({})", fmt::join(types, ", ")));
  }
  return examples;
}

std::optional<std::string> ruleOf(const OpDef& def, const std::string& example) {
  text::Lexer lexer(example, def.name);
  text::LiteralParser literals(lexer);
  Op op{&def};
  lexer.takeList("(", ")", [&] { op.operands.push_back({literals.parseType()}); });
  if (lexer.at("{")) op.attributes = literals.parseAttributes();
  try {
    canonicalize(op);
    op.results = inferResults(op);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::optional<AxisRule> rule = axisRuleOf(op);
  return rule ? std::optional(toString(*rule)) : std::nullopt;
}

std::string tableCell(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? "\\|" : std::string(1, c);
  return cell;
}

}  // namespace

OpEntry describeOp(const OpDef& def) {
  if (!def.axes) return {signatureOf(def), "", "none"};
  for (const std::string& example : candidateExamples(def)) {
    if (const auto rule = ruleOf(def, example)) return {signatureOf(def), example, rule};
  }
  return {signatureOf(def)};
}

std::string opTable() {
  OpDefs ops = builtinOps();
  std::ranges::sort(ops, {}, &OpDef::name);
  std::string table = "| op | what it does | example, and its axis rule |\n|---|---|---|\n";
  for (const OpDef& def : ops) {
    const OpEntry entry = describeOp(def);
    const std::string rule = entry.example.empty()
                                 ? entry.rule.value_or("")
                                 : fmt::format("`{}`<br>`{}`", entry.example, *entry.rule);
    table += fmt::format("| `{}` | {} | {} |\n", entry.signature, tableCell(def.summary), rule);
  }
  return table;
}

}  // namespace reaxis
