#include "frontends/onnx/extents.h"

#include <algorithm>

#include "core/shape/dim_steps.h"
#include "core/support/check.h"

namespace reaxis::onnx {

Extents::Extents(Builder builder, int opset, const Extents* outer)
    : builder_(builder), opset_(opset), outer_(outer) {}

void Extents::offer(ValueId value) {
  const Dims& shape = builder_.type(value).shape;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!shape[axis].isStatic()) sources_.emplace(toString(shape[axis]), Source{value, axis});
  }
}

const Extents::Source* Extents::sourceOf(const Dim& extent) const {
  if (const Source* earlier = outer_ == nullptr ? nullptr : outer_->sourceOf(extent))
    return earlier;
  const auto found = sources_.find(toString(extent));
  return found == sources_.end() ? nullptr : &found->second;
}

ValueId Extents::list(const Dims& elements) {
  if (allStatic(elements)) return builder_.list(elements);
  const std::string key = toString(elements);
  for (const Extents* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const auto found = scope->lists_.find(key); found != scope->lists_.end())
      return found->second;
  }
  const ValueId value = build(elements);
  lists_.emplace(key, value);
  return value;
}

ValueId Extents::build(const Dims& elements) {
  if (const std::optional<ValueId> picked = pick(elements)) return *picked;
  return elements.size() == 1 ? compute(elements[0]) : concatenate(elements);
}

std::optional<ValueId> Extents::pick(const Dims& elements) {
  const Source* source = sourceOf(*std::ranges::find_if_not(elements, &Dim::isStatic));
  if (source == nullptr) return std::nullopt;
  const Dims shape = builder_.type(source->value).shape;
  if (shape == elements) return add("Shape", {source->value}, std::ssize(shape));
  Dims axes;
  for (const Dim& element : elements) {
    axes.emplace_back(std::ranges::find(shape, element) - shape.begin());
    if (axes.back() == std::ssize(shape)) return std::nullopt;
  }
  const std::string key = toString(shape);
  if (!lists_.contains(key)) lists_[key] = add("Shape", {source->value}, std::ssize(shape));
  return add("Gather", {lists_[key], list(axes)}, std::ssize(axes));
}

ValueId Extents::concatenate(const Dims& elements) {
  ValueIds parts;
  for (auto first = elements.begin(); first != elements.end();) {
    const auto end = first->isStatic()
                         ? std::find_if_not(first, elements.end(), std::mem_fn(&Dim::isStatic))
                         : first + 1;
    parts.push_back(list({first, end}));
    first = end;
  }
  return add("Concat", parts, std::ssize(elements), {{"axis", 0}});
}

ValueId Extents::compute(const Dim& extent) {
  check(!extent.isUnknown() && extent.symbolName() == nullptr,
        "{} is not the extent of any earlier value", extent);
  using Kind = DimStep::Kind;
  const DimStep step = lastStepOf(extent);
  if (step.kind == Kind::FloorDiv) return floorQuotient(step.left, step.right);
  const ValueIds both = {list({step.left}), list({step.right})};
  if (step.kind == Kind::Add || step.kind == Kind::Multiply)
    return add(step.kind == Kind::Add ? "Add" : "Mul", both);
  const bool isMin = step.kind == Kind::Min;
  constexpr int kIntegerMinAndMax = 12;
  if (opset_ >= kIntegerMinAndMax) return add(isMin ? "Min" : "Max", both);
  const ValueId distance = add("Abs", {add("Sub", both)});
  return add("Div", {add(isMin ? "Sub" : "Add", {add("Add", both), distance}), list({2})});
}

// Div rounds towards zero, so what may be negative first loses its remainder.
ValueId Extents::floorQuotient(const Dim& dividend, const Dim& divisor) {
  const ValueId a = list({dividend});
  const ValueId b = list({divisor});
  if (provedAtMost(0, dividend) && provedAtMost(0, divisor)) return add("Div", {a, b});
  const auto truncatedRest = [&](ValueId x) {
    return add("Sub", {x, add("Mul", {add("Div", {x, b}), b})});
  };
  constexpr int kHasMod = 10;
  const ValueId rest =
      opset_ >= kHasMod ? add("Mod", {a, b}) : truncatedRest(add("Add", {truncatedRest(a), b}));
  return add("Div", {add("Sub", {a, rest}), b});
}

ValueId Extents::add(const char* kind, ValueIds operands, int64_t length, Attributes attributes) {
  return builder_.insert(
      {&opNamed("opaque"), std::move(operands), std::move(attributes), {.kind = kind}},
      {{DType::I64, {length}}})[0];
}

}  // namespace reaxis::onnx
