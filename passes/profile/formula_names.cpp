#include "passes/profile/formula_names.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/layout/layout.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis::profile {
namespace {

using Port = Operation::Port;

template <class Numbers>
Value listOf(const Numbers& numbers) {
  Values values;
  for (const auto number : numbers) values.push_back(Value::of(static_cast<double>(number)));
  return {std::move(values)};
}

Value extentValue(const Subject& subject, const Dim& extent) {
  if (extent.isStatic()) return Value::of(static_cast<double>(extent.value()));
  return subject.sizeOf ? Value::of(subject.sizeOf(extent)) : Value{};
}

Value extentValues(const Subject& subject, const Dims& extents) {
  Values values;
  for (const Dim& extent : extents) values.push_back(extentValue(subject, extent));
  return {std::move(values)};
}

Value productOf(const Subject& subject, const Dims& extents) {
  double product = 1;
  for (const Dim& extent : extents) {
    const Value factor = extentValue(subject, extent);
    if (factor.isUnknown()) return {};
    product *= factor.number();
  }
  return {product};
}

Value bytesOf(const Subject& subject) {
  double bytes = 0;
  for (const Port& port : subject.operation.ports) {
    if (!port.present || port.isConstant || subject.operation.isReshape) continue;
    const Value size = productOf(subject, port.type.shape);
    if (size.isUnknown()) return {};
    bytes += size.number() * bitWidth(port.type.dtype) / 8;
  }
  return {bytes};
}

Value multiplyAddsOf(const Subject& subject) {
  const Dims& factors = subject.operation.workFactors;
  return factors.empty() ? Value::of(0) : productOf(subject, factors);
}

/// `ifAbsent` is for a port that the operation lacks.
Function onPort(Value (*fact)(const Subject&, const Port&), const Value& ifAbsent = {}) {
  return {1, 1, [=](const Subject& subject, const Values& arguments) {
            const std::vector<Port>& ports = subject.operation.ports;
            const int64_t index = arguments[0].integer();
            const bool isPresent = index >= 0 && index < std::ssize(ports) && ports[index].present;
            return isPresent ? fact(subject, ports[index]) : ifAbsent;
          }};
}

/// For a function of a list of numbers, which may also be given one by one.
Function onNumberList(Value (*compute)(Floats), size_t mostArguments = 1) {
  return {1, mostArguments, [=](const Subject& /*subject*/, const Values& arguments) {
            Floats numbers;
            for (const Value& element : arguments.size() == 1 ? arguments[0].list() : arguments) {
              // A NaN has no place in an order.
              if (element.isUnknown() || std::isnan(element.number())) return Value{};
              numbers.push_back(element.number());
            }
            return compute(std::move(numbers));
          }};
}

Function onNumber(double (*compute)(double)) {
  return {1, 1, [=](const Subject& /*subject*/, const Values& arguments) {
            return Value::of(compute(arguments[0].number()));
          }};
}

/// `any` if one true element decides, and `all` if a false one does.
Function quantifier(bool deciding) {
  return {1, 1, [=](const Subject& /*subject*/, const Values& arguments) {
            for (const Value& element : arguments[0].list()) {
              if (!element.isUnknown() && element.isTrue() == deciding) return Value::of(deciding);
            }
            return arguments[0].isKnown() ? Value::of(!deciding) : Value{};
          }};
}

Function onTranspose(Value (*fact)(const Reordering&)) {
  return {2, 2, [=](const Subject& /*subject*/, const Values& arguments) {
            if (!arguments[0].isKnown() || !arguments[1].isKnown()) return Value{};
            Dims shape;
            Ints perm;
            for (const Value& extent : arguments[0].list()) shape.emplace_back(extent.integer());
            for (const Value& axis : arguments[1].list())
              perm.push_back(axis.integer() + (axis.integer() < 0 ? std::ssize(shape) : 0));
            const auto isPositive = [](const Dim& extent) { return extent.value() > 0; };
            if (!std::ranges::is_permutation(perm, countUp(0, std::ssize(shape))) ||
                !std::ranges::all_of(shape, isPositive))
              return Value{};
            return fact(Layout::transposed(shape, perm).reordering());
          }};
}

Value runLengthOf(const Reordering& merged) {
  const bool keepsLast = !merged.perm.empty() && merged.perm.back() + 1 == std::ssize(merged.perm);
  return Value::of(keepsLast ? static_cast<double>(merged.shape.back().value()) : 1);
}

Value innerExtentsOf(const Reordering& merged) {
  if (merged.perm.empty()) return listOf(Ints{1, 1});
  return listOf(toInts({merged.shape.back(), merged.shape[merged.perm.back()]}));
}

Value rangeOf(const Subject& /*subject*/, const Values& bounds) {
  constexpr int64_t kLongest = 1 << 20;
  const int64_t first = bounds.size() == 2 ? bounds[0].integer() : 0;
  const int64_t end = std::max(first, bounds.back().integer());
  check(end <= first + kLongest, "expected a range of at most {} numbers", kLongest);
  return listOf(countUp(first, end));
}

}  // namespace

const std::map<std::string, Value (*)(const Subject&)>& formulaVariables() {
  using S = const Subject&;
  static const std::map<std::string, Value (*)(const Subject&)> kVariables = {
      {"true", [](S) { return Value::of(1); }},
      {"false", [](S) { return Value::of(0); }},
      {"name", [](S s) { return Value{s.operation.name}; }},
      {"version", [](S s) { return Value::of(s.operation.version); }},
      {"source_domain", [](S s) { return Value{s.operation.sourceDomain}; }},
      {"source_kind", [](S s) { return Value{s.operation.sourceKind}; }},
      {"operands", [](S s) { return Value::of(s.operation.operands); }},
      {"out", [](S s) { return Value::of(s.operation.operands); }},
      {"results",
       [](S s) { return Value::of(double(s.operation.ports.size()) - s.operation.operands); }},
      {"bytes", bytesOf},
      {"multiply_adds", multiplyAddsOf},
  };
  return kVariables;
}

const std::map<std::string, Function>& formulaFunctions() {
  using S = const Subject&;
  using P = const Port&;
  using R = const Reordering&;
  static const std::map<std::string, Function> kFunctions = {
      {"has", onPort([](S, P) { return Value::of(1); }, Value::of(0))},
      {"is_constant", onPort([](S, P p) { return Value::of(p.isConstant); }, Value::of(0))},
      {"is_static", onPort([](S, P p) { return Value::of(p.type.isStatic()); })},
      {"type", onPort([](S, P p) { return Value{toString(p.type.dtype)}; })},
      {"shape",
       onPort([](S s, P p) { return p.type.ranked ? extentValues(s, p.type.shape) : Value{}; })},
      {"rank", onPort([](S, P p) { return p.type.ranked ? Value::of(p.type.rank()) : Value{}; })},
      {"size",
       onPort([](S s, P p) { return p.type.ranked ? productOf(s, p.type.shape) : Value{}; })},
      {"is_dequantized",
       onPort([](S, P p) { return Value::of(p.isConstant && !p.data); }, Value::of(0))},
      {"tensor",
       onPort([](S, P p) { return p.identity ? Value::of(double(*p.identity)) : Value{}; })},
      {"layout_of", onPort([](S, P p) { return Value{p.layout}; })},
      {"made_by", onPort([](S, P p) { return Value{p.maker}; })},
      {"values", onPort([](S, P p) {
         const bool isKnown = p.data && isComputable(p.data->dtype());
         return isKnown ? listOf(p.data->values<double>()) : Value{};
       })},
      {"scales",
       onPort([](S, P p) { return listOf(p.quantization.value_or(Quantization()).scales); })},
      {"zero_points",
       onPort([](S, P p) { return listOf(p.quantization.value_or(Quantization()).zeroPoints); })},

      {"merged_shape", onTranspose([](R merged) { return listOf(toInts(merged.shape)); })},
      {"merged_perm", onTranspose([](R merged) { return listOf(merged.perm); })},
      {"inner_extents", onTranspose(innerExtentsOf)},
      {"run_length", onTranspose(runLengthOf)},

      {"len", {1, 1, [](S, const Values& x) { return Value::of(double(x[0].list().size())); }}},
      {"sum", onNumberList([](Floats x) { return Value{std::reduce(x.begin(), x.end())}; })},
      {"product", onNumberList([](Floats x) {
         return Value{std::reduce(x.begin(), x.end(), 1.0, std::multiplies())};
       })},
      {"min",
       onNumberList([](Floats x) { return x.empty() ? Value{} : Value{std::ranges::min(x)}; },
                    SIZE_MAX)},
      {"max",
       onNumberList([](Floats x) { return x.empty() ? Value{} : Value{std::ranges::max(x)}; },
                    SIZE_MAX)},
      {"sorted", onNumberList([](Floats x) {
         std::ranges::sort(x);
         return listOf(x);
       })},
      {"all", quantifier(false)},
      {"any", quantifier(true)},
      {"range", {1, 2, rangeOf}},
      {"abs", onNumber([](double x) { return std::abs(x); })},
      {"ceil", onNumber([](double x) { return std::ceil(x); })},
  };
  return kFunctions;
}

Value attributeValue(const Subject& subject, const std::string& name) {
  const Attribute* attribute = subject.operation.attributes.find(name);
  if (attribute == nullptr) return {};
  if (const auto* flag = attribute->getIf<bool>()) return Value::of(*flag);
  if (const auto* integer = attribute->getIf<int64_t>()) return {static_cast<double>(*integer)};
  if (const auto* real = attribute->getIf<double>()) return {*real};
  if (const auto* text = attribute->getIf<std::string>()) return {*text};
  if (const auto* dtype = attribute->getIf<DType>()) return {toString(*dtype)};
  if (const auto* dims = attribute->getIf<Dims>()) return extentValues(subject, *dims);
  if (const auto* reals = attribute->getIf<Floats>()) return listOf(*reals);
  return {};
}

}  // namespace reaxis::profile
