#include "frontends/onnx/custom_ops.h"

#include <algorithm>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/ops/custom.h"
#include "core/rewrite/walk.h"
#include "core/support/check.h"
#include "frontends/onnx/codec.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/omitted_ports.h"
#include "frontends/syntax/literal_parser.h"
#include "frontends/syntax/literal_printer.h"

namespace reaxis::onnx {
namespace {

constexpr std::string_view kDefaultDomainName = "ai.onnx";

std::string ruleKey(const Origin& origin) {
  return fmt::format("{}.{}", origin.domain.empty() ? kDefaultDomainName : origin.domain,
                     origin.kind);
}

/// As text IR spells them on an opaque node.
std::string ownAttributesText(const Attributes& attributes) {
  return attributes.empty() ? "" : text::literalText(attributes);
}

Attributes ownAttributesOf(const Op& custom) {
  const std::string& source = custom.text("attributes");
  if (source.empty()) return {};
  text::Lexer lexer(source, "attribute 'attributes'");
  Attributes attributes = text::LiteralParser(lexer).parseAttributes();
  lexer.expect(text::TokenKind::End, "nothing more");
  return attributes;
}

/// What the op's own attributes say of its named axis, which may be negative.
std::optional<int64_t> givenAxis(const OpRule::Axis& axis, const Attributes& own) {
  const Attribute* given = own.find(axis.attribute);
  if (given == nullptr) return axis.fallback;
  return withContext([&] { return fmt::format("attribute '{}'", axis.attribute); },
                     [&] { return given->get<int64_t>(); });
}

/// An attribute that a rule has overlooked would be left pointing at another axis.
void checkNoOtherAxis(const OpRule& rule, const Attributes& own) {
  const OpRule::Axis* named = rule.namedAxis();
  for (const std::string_view name : {"axis", "axes", "dim", "dims"}) {
    check(!own.has(name) || (named != nullptr && named->attribute == name),
          "expected no attribute '{}', which the rule does not mention", name);
  }
}

void checkDeclared(const Type& inferred, const Type& declared, size_t position) {
  const bool dtypeFits = declared.dtype == inferred.dtype || declared.dtype == DType::Unknown ||
                         inferred.dtype == DType::Unknown;
  const auto mayBeEqual = [](const Dim& own, const Dim& label) {
    return !own.isStatic() || !label.isStatic() || label.value() < 0 || own == label;
  };
  check(dtypeFits &&
            (!declared.ranked || std::ranges::equal(inferred.shape, declared.shape, mayBeEqual)),
        "expected result {} to be {}, found it declared as {}", position + 1, inferred, declared);
}

/// A custom op may take types that the model's own Transpose does not.
void checkTransposable(const Graph& graph, const Type& type) {
  const int needed = opsetForTransposing(type.dtype);
  const int opset = fixedOpset(graph).value_or(needed);
  check(opset >= needed, "expected opset {} or newer to transpose {}, found {}", needed, type.dtype,
        opset);
}

/// Throws Error unless the node fits the rule.
Node customNode(const Graph& graph, const Node& opaque, const std::vector<Type>& declared,
                const OpRule& rule) {
  const NamedPorts ports = namedPortsOf(opaque, declared.size());
  Attributes own = opaque.attributes;
  own.erase(kOmittedAttribute);
  Node node{&opNamed("custom"),
            opaque.operands,
            {{"op", ruleKey(opaque.origin)},
             {"rule", toString(forPorts(rule, ports.operands, ports.results))}},
            opaque.origin};
  std::erase(node.operands, ValueId::None);
  checkNoOtherAxis(rule, own);
  if (const OpRule::Axis* named = rule.namedAxis()) {
    const std::optional<int64_t> axis = givenAxis(*named, own);
    check(axis.has_value(), "expected the attribute '{}', found none", named->attribute);
    node.attributes.set("axis", *axis);
  }
  node.attributes.set("attributes", ownAttributesText(own));

  const Op op = inferNode(graph, node);
  checkProvedToFit(op);
  for (const Operand& operand : op.operands) checkTransposable(graph, operand.type);
  auto inferred = op.results.begin();
  for (size_t i = 0; i < declared.size(); ++i) {
    if (!ports.results[i]) continue;
    checkTransposable(graph, *inferred);
    checkDeclared(*inferred++, declared[i], i);
  }
  return node;
}

/// Whether the node's attributes are all that it is told, so that equal nodes may be merged.
bool isPlain(const Node& opaque) {
  const NodeForm rest = nodeFromBytes(opaque.origin.extra);
  return opaque.regions.empty() && !rest.hasUnknownParts && rest.overload.empty();
}

std::vector<bool> presentPorts(const std::vector<OpRule::Port>& ports) {
  std::vector<bool> present;
  for (const OpRule::Port& port : ports) present.push_back(port.form != OpRule::Form::Omitted);
  return present;
}

}  // namespace

std::optional<ValueIds> insertByRule(Builder& builder, const Node& opaque,
                                     const std::vector<Type>& declared, const std::string& name,
                                     OpRules& rules) {
  const std::string op = ruleKey(opaque.origin);
  const OpRules::Alternatives* alternatives = rules.meet(op);
  if (alternatives == nullptr) return std::nullopt;
  Strings reasons;
  for (const OpRules::Alternative& alternative : *alternatives) {
    if (!alternative.rule) return std::nullopt;
    try {
      check(isPlain(opaque), "expected no subgraph, overload or unusual attribute");
      const ValueIds results =
          builder.insert(customNode(builder.graph(), opaque, declared, *alternative.rule));
      return withGaps(results, namedPortsOf(opaque, declared.size()).results);
    } catch (const Error& error) {
      const std::string& place = alternative.place;
      reasons.push_back(
          fmt::format("the rule {} {}", place.empty() ? "built in" : "at " + place, error.what()));
    }
  }
  rules.noteMisfit(op, name, fmt::to_string(fmt::join(reasons, "; ")));
  return std::nullopt;
}

void applyOpRules(Graph& graph, OpRules& rules) {
  rewriteNodes(graph, [&](Builder& builder, const Node& node) -> Replacement {
    if (node.is("custom")) rules.meet(graph.op(node).text("op"));
    if (!isOpaque(*node.def)) return std::nullopt;
    Replacement results =
        insertByRule(builder, node, graph.op(node).results, describe(graph, node), rules);
    for (size_t i = 0; results && i < results->size(); ++i) {
      if ((*results)[i] == ValueId::None) (*results)[i] = node.results[i];
    }
    return results;
  });
}

ValueIds lowerCustom(Builder& builder, const Node& custom) {
  const Op op = builder.graph().op(custom);
  const OpRule rule = parseOpRule(op.text("rule"));
  Node opaque{&opNamed("opaque"), custom.operands, ownAttributesOf(op), custom.origin};
  if (const std::string& name = op.text("op"); ruleKey(opaque.origin) != name) {
    const size_t dot = name.rfind('.');
    check(dot != std::string::npos, "expected an op with its domain, found '{}'", name);
    opaque.origin = {custom.origin.name, name.substr(0, dot), name.substr(dot + 1)};
    if (isDefaultDomain(opaque.origin.domain)) opaque.origin.domain.clear();
  }
  // An attribute that still names the axis stays as it was: absent, or counted from the end.
  if (const OpRule::Axis* named = rule.namedAxis()) {
    const std::optional<int64_t> given = givenAxis(*named, opaque.attributes);
    if (given != op.axis() && given != op.axis() - op.rank(0))
      opaque.attributes.set(named->attribute, op.axis());
  }
  return insertWithGaps(builder, std::move(opaque), op.results,
                        {presentPorts(rule.operands), presentPorts(rule.results)});
}

}  // namespace reaxis::onnx
