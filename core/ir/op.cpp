#include "reaxis/op.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

bool defaultsPerAxis(const Op& op, std::string_view name) {
  const AttributeDef* def = definitionOf(op.def).findAttribute(name);
  return def != nullptr && isPerAxis(def->kind) && !op.attributes.has(name);
}

}  // namespace

AttributeDef AttributeDef::choice(std::string name, Strings choices) {
  check(!choices.empty(), "attribute '{}': expected at least one choice, found none", name);
  Attribute first = choices.front();
  return {.name = std::move(name),
          .kind = AttributeKind::String,
          .fallback = std::move(first),
          .choices = std::move(choices)};
}

AttributeDef AttributeDef::layout(std::string name, std::string leadingAxes,
                                  std::vector<int> operands, std::vector<int> results) {
  return {.name = std::move(name),
          .kind = AttributeKind::Layout,
          .operands = std::move(operands),
          .results = std::move(results),
          .leadingAxes = std::move(leadingAxes)};
}

bool Op::is(std::string_view name) const { return definitionOf(def).name == name; }

void Op::throwNoOperand(int operand) const {
  throw InternalError(fmt::format("{} has no operand {}, only {}; ask Op::has first",
                                  definitionOf(def).name, operand, operands.size()));
}

const Tensor& Op::data(int operand) const {
  const std::optional<Tensor>& held = operands[checked(operand)].data;
  if (held) return *held;
  throw InternalError(fmt::format(
      "operand {} of {} has no data; outside `evaluate` only a constant has, so test Operand::data",
      operand, definitionOf(def).name));
}

std::optional<Dims> Op::known(int operand) const {
  if (!has(operand)) return std::nullopt;
  const Operand& facts = operands[operand];
  if (facts.contents && std::ranges::none_of(*facts.contents, &Dim::isUnknown))
    return facts.contents;
  if (facts.data && isInteger(facts.type.dtype) && facts.data->size() <= kMaxListLength)
    return toDims(facts.data->values<int64_t>());
  return std::nullopt;
}

const Attribute& Op::attribute(std::string_view name) const {
  if (const Attribute* given = attributes.find(name)) return *given;
  const AttributeDef* declared = definitionOf(def).findAttribute(name);
  check(declared != nullptr && declared->fallback, "missing attribute '{}'", name);
  return *declared->fallback;
}

Dims Op::dims(std::string_view name) const {
  return defaultsPerAxis(*this, name) ? Dims(rank(0), integer(name)) : attribute(name).get<Dims>();
}

Floats Op::floats(std::string_view name) const {
  return defaultsPerAxis(*this, name) ? Floats(rank(0), real(name)) : attribute(name).get<Floats>();
}

const AttributeDef* OpDef::findAttribute(std::string_view attributeName) const {
  const auto found = std::ranges::find(attributes, attributeName, &AttributeDef::name);
  return found == attributes.end() ? nullptr : &*found;
}

}  // namespace reaxis
