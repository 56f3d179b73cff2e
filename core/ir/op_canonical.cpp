// The checks and normalisation that follow from an op's declared operands and attributes.
#include <algorithm>
#include <utility>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

void checkOperands(const Op& op) {
  const std::vector<OperandDef>& defs = op.def->operands;
  const bool variadic = !defs.empty() && defs.back().arity == Arity::Variadic;
  check(variadic || op.operands.size() <= defs.size(), "expected at most {} operands, found {}",
        defs.size(), op.operands.size());
  for (int i = 0; i < std::max<int>(op.operandCount(), static_cast<int>(defs.size())); ++i) {
    const OperandDef& def = defs[std::min<size_t>(i, defs.size() - 1)];
    const bool mayBeAbsent =
        def.arity == Arity::Optional || (def.arity == Arity::Variadic && i >= op.operandCount());
    check(op.has(i) || mayBeAbsent, "missing operand '{}'", def.name);
    check(!op.has(i) || op.type(i).ranked || op.def->acceptsUnranked,
          "expected operand '{}' to have a known rank", def.name);
  }
}

int64_t normalizedAxis(int64_t axis, int rank) {
  check(axis >= -rank && axis < rank, "expected an axis of a rank-{} value, found {}", rank, axis);
  return axis < 0 ? axis + rank : axis;
}

Ints normalizedAxes(Ints axes, int rank, bool keepOrder) {
  for (int64_t& axis : axes) axis = normalizedAxis(axis, rank);
  Ints sorted = axes;
  std::ranges::sort(sorted);
  check(std::ranges::adjacent_find(sorted) == sorted.end(), "expected distinct axes, found {}",
        axes);
  return keepOrder ? axes : sorted;
}

/// Plain integers are strides, windows, groups and the like. In 32 bits their products cannot
/// overflow, and every format can hold them.
int64_t checkedInteger(int64_t value) {
  check(std::in_range<int32_t>(value), "expected an integer that fits in 32 bits, found {}", value);
  return value;
}

Ints checkedIntegers(Ints values) {
  std::ranges::for_each(values, checkedInteger);
  return values;
}

Attribute asFloats(const Attribute& value) {
  const auto* dims = value.getIf<Dims>();
  if (dims == nullptr) return value.get<Floats>();
  const Ints ints = toInts(*dims);
  return Floats(ints.begin(), ints.end());
}

Attribute asDType(const Attribute& value) {
  const auto* name = value.getIf<std::string>();
  if (name == nullptr) return value.get<DType>();
  const std::optional<DType> dtype = parseDType(*name);
  check(dtype.has_value(), "expected an element type, found '{}'", *name);
  return *dtype;
}

Attribute normalized(const Op& op, const AttributeDef& def, const Attribute& value) {
  using Kind = AttributeKind;
  const auto* integer = value.getIf<int64_t>();
  switch (def.kind) {
    case Kind::Bool:
    case Kind::Transposed:
      return integer != nullptr ? *integer != 0 : value.get<bool>();
    case Kind::Int:
      return checkedInteger(value.get<int64_t>());
    case Kind::Float:
      return integer != nullptr ? static_cast<double>(*integer) : value.get<double>();
    case Kind::String:
    case Kind::Equation:
      check(def.choices.empty() || contains(def.choices, value.get<std::string>()),
            "expected one of {}, found '{}'", fmt::join(def.choices, ", "),
            value.get<std::string>());
      return value.get<std::string>();
    case Kind::DType:
      return asDType(value);
    case Kind::Ints:
    case Kind::ResultAxes:
      return checkedIntegers(toInts(value.get<Dims>()));
    case Kind::Dims:
    case Kind::PerAxis:
    case Kind::PerAxisIndex:
    case Kind::Lengths:
      return value.get<Dims>();
    case Kind::Floats:
    case Kind::PerAxisFloat:
      return asFloats(value);
    case Kind::Tensor:
      return value.get<Tensor>();
    case Kind::Axis:
      return normalizedAxis(value.get<int64_t>(), op.rank(0));
    case Kind::AxisSet:
    case Kind::AxisList:
      return normalizedAxes(toInts(value.get<Dims>()), op.rank(0), def.kind == Kind::AxisList);
    case Kind::Layout:
      return NamedLayout(value.get<std::string>(), def.leadingAxes).name();
  }
  return value;
}

bool isDefault(const Op& op, const AttributeDef& def, const Attribute& value) {
  if (!def.fallback || def.kind == AttributeKind::Axis) return false;
  if (def.kind == AttributeKind::PerAxisFloat)
    return value == Attribute(Floats(op.rank(0), def.fallback->get<double>()));
  if (isPerAxis(def.kind))
    return value == Attribute(Dims(op.rank(0), def.fallback->get<int64_t>()));
  return value == *def.fallback;
}

void normalizeAttributes(Op& op) {
  if (op.attributes.empty() && op.def->attributes.empty()) return;
  for (const auto& [name, value] : op.attributes) {
    check(op.def->findAttribute(name) != nullptr, "unknown attribute '{}'", name);
  }
  Attributes result;
  for (const AttributeDef& def : op.def->attributes) {
    const Attribute* given = op.attributes.find(def.name);
    if (given == nullptr && def.kind == AttributeKind::Axis && def.fallback) given = &*def.fallback;
    if (given != nullptr) {
      Attribute value = withContext([&] { return fmt::format("attribute '{}'", def.name); },
                                    [&] { return normalized(op, def, *given); });
      if (!isDefault(op, def, value)) result.set(def.name, std::move(value));
    } else if (def.kind == AttributeKind::Layout) {
      result.set(
          def.name,
          NamedLayout::channelsFirst(def.leadingAxes, op.rank(def.operands.at(0)) - 2).name());
    } else {
      check(def.fallback || def.optional, "missing attribute '{}'", def.name);
    }
  }
  // The old ones may be shared, and have their hash.
  if (result != op.attributes) op.attributes = std::move(result);
}

}  // namespace

void canonicalize(Op& op) {
  if (isOpaque(*op.def)) return;
  checkOperands(op);
  check(std::ssize(op.regions) == op.def->regions, "expected {} regions, found {}", op.def->regions,
        op.regions.size());
  normalizeAttributes(op);
  if (op.def->canonicalize) {
    const Attributes before = op.attributes;
    op.def->canonicalize(op);
    if (op.attributes != before || !isBuiltIn(*op.def)) normalizeAttributes(op);
  }
  while (!op.operands.empty() && !op.operands.back().present) op.operands.pop_back();
}

}  // namespace reaxis
