#include "frontends/report/op_manual.h"

#include <algorithm>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/ops/families.h"
#include "frontends/syntax/literal_parser.h"

namespace reaxis {
namespace {

/// For the ops that need more than operands of one shape.
const std::map<std::string_view, std::string_view> kExamples = {
    {"adaptive_average_pool", "(f32[1, 4, 8]) {size = [2]}"},
    {"arg_reduce", R"((f32[2, 3, 4]) {kind = "max", axis = 1})"},
    {"average_pool", "(f32[1, 4, 8]) {window = [2]}"},
    {"batch_norm", "(f32[2, 3, 4], f32[3, 1], f32[3, 1], f32[3, 1], f32[3, 1])"},
    {"bit_cast", "(f32[2, 3, 4]) {to = i32}"},
    {"cast", "(f32[2, 3, 4]) {to = f16}"},
    {"compress", "(f32[2, 3, 4], bool[3]) {axis = 1}"},
    {"concat", "(f32[2, 4, 5], f32[2, 6, 5]) {axis = 1}"},
    {"conv", "(f32[1, 4, 8], f32[6, 4, 3], f32[6])"},
    {"conv_integer", "(u8[1, 4, 8], u8[6, 4, 3])"},
    {"conv_transpose", "(f32[1, 4, 8], f32[4, 6, 3], f32[6])"},
    {"cumulative", "(f32[2, 3, 4]) {axis = 1}"},
    {"custom", R"x((f32[2, 3, 4]) {op = "com.example.Swish", rule = "(...) -> (...)"})x"},
    {"deform_conv", "(f32[1, 4, 6, 8], f32[5, 4, 1, 1], f32[1, 2, 6, 8])"},
    {"depth_to_space", "(f32[1, 4, 6, 8]) {block = 2}"},
    {"dequantize", "(i8[2, 3, 4], f32[3, 1])"},
    {"det", "(f32[2, 3, 3])"},
    {"einsum", R"((f32[2, 3, 4], f32[4, 5]) {equation = "bij,jk->bik"})"},
    {"expand", "(f32[2, 1, 4]) {shape = [2, 3, 4]}"},
    {"flip", "(f32[2, 3, 4]) {axes = [1]}"},
    {"gather", "(f32[2, 3, 4], i64[5]) {axis = 1}"},
    {"gather_elements", "(f32[2, 3, 4], i64[2, 5, 4]) {axis = 1}"},
    {"gather_nd", "(f32[2, 3, 4], i64[5, 1])"},
    {"grid_sample", "(f32[1, 4, 6, 8], f32[1, 3, 5, 2])"},
    {"hardmax", "(f32[2, 3, 4]) {axis = 1}"},
    {"lp_pool", "(f32[1, 4, 8]) {window = [2]}"},
    {"lrn", "(f32[1, 4, 8]) {size = 3, alpha = 0.1, beta = 0.75, bias = 1}"},
    {"matmul", "(f32[2, 3, 4], f32[4, 5])"},
    {"matmul_integer", "(u8[2, 3, 4], u8[4, 5])"},
    {"max_pool", "(f32[1, 4, 8]) {window = [2]}"},
    {"max_unpool", "(f32[1, 4, 8], i64[1, 4, 8]) {window = [2]}"},
    {"normalize", "(f32[2, 3, 4], f32[4]) {axes = [2]}"},
    {"one_hot", "(i64[2, 1, 4], i64[], f32[2]) {axis = 1}"},
    {"pad", "(f32[2, 3, 4]) {low = [0, 1, 0]}"},
    {"qlinear_add", "(u8[2, 3, 4], f32[], u8[], u8[2, 3, 4], f32[], u8[], f32[], u8[])"},
    {"qlinear_average_pool", "(u8[1, 4, 8], f32[], u8[], f32[], u8[]) {window = [2]}"},
    {"qlinear_concat",
     "(u8[2, 3, 4], f32[], u8[], u8[2, 3, 4], f32[], u8[], f32[], u8[]) {axis = 1}"},
    {"qlinear_conv", "(u8[1, 4, 8], f32[], u8[], u8[6, 4, 3], f32[], u8[], f32[], u8[])"},
    {"qlinear_leaky_relu", "(u8[2, 3, 4], f32[], u8[], f32[], u8[])"},
    {"qlinear_matmul", "(u8[2, 3, 4], f32[], u8[], u8[4, 5], f32[], u8[], f32[], u8[])"},
    {"qlinear_mul", "(u8[2, 3, 4], f32[], u8[], u8[2, 3, 4], f32[], u8[], f32[], u8[])"},
    {"qlinear_reduce", R"((u8[2, 3, 4], f32[], u8[], f32[], u8[]) {kind = "mean", axes = [1]})"},
    {"qlinear_sigmoid", "(u8[2, 3, 4], f32[], u8[], f32[], u8[])"},
    {"qlinear_softmax", "(u8[2, 3, 4], f32[], u8[], f32[], u8[]) {axes = [1]}"},
    {"quantize", "(f32[2, 3, 4], f32[3, 1])"},
    {"reduce", R"((f32[2, 3, 4]) {kind = "sum", axes = [1]})"},
    {"repeat", "(f32[2, 3, 4]) {axis = 1, count = 2}"},
    {"resize", "(f32[2, 3, 4]) {scales = [1, 1, 2]}"},
    {"reverse_sequence", "(f32[2, 3, 4], i64[2]) {axis = 1, batch_axis = 0}"},
    {"roi_align", "(f32[1, 4, 6, 8], f32[3, 4], i64[3]) {size = [2, 2]}"},
    {"scatter_elements", "(f32[2, 3, 4], i64[2, 1, 4], f32[2, 1, 4]) {axis = 1}"},
    {"scatter_nd", "(f32[2, 3, 4], i64[1, 1], f32[1, 3, 4])"},
    {"slice", "(f32[2, 3, 4]) {start = [0, 1, 0]}"},
    {"softmax", "(f32[2, 3, 4]) {axes = [1]}"},
    {"space_to_depth", "(f32[1, 4, 6, 8]) {block = 2}"},
    {"split", "(f32[2, 10, 5]) {axis = 1, sizes = [4, 6]}"},
    {"tile", "(f32[2, 3, 4]) {repeats = [1, 2, 1]}"},
    {"top_k", "(f32[2, 3, 4], i64[1]) {axis = 1}"},
    {"transpose", "(f32[2, 3, 4]) {perm = [0, 2, 1]}"},
    {"where", "(bool[4], f32[2, 3, 4], f32[])"},
};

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
  if (kExamples.contains(def.name)) return {std::string(kExamples.at(def.name))};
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
