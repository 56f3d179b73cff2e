#include "passes/profile/formula_value.h"

#include <algorithm>
#include <cmath>

#include "core/support/check.h"

namespace reaxis::profile {
namespace {

// A few nested lists could otherwise take years, or all memory.
constexpr int64_t kStepsOfAnyFormula = 100'000;
constexpr int64_t kStepsPerElement = 100;

int64_t stepsFor(const Value& value) {
  int64_t steps = 1;
  if (const auto* elements = std::get_if<Values>(&value.held)) {
    for (const Value& element : *elements) steps += stepsFor(element);
  }
  return steps;
}

std::string_view kindOf(const Value& value) {
  constexpr std::string_view kKinds[] = {"something unknown", "a number", "text", "a list"};
  return kKinds[value.held.index()];
}

Value onNumbers(std::string_view symbol, double a, double b) {
  if (symbol == "+") return {a + b};
  if (symbol == "-") return {a - b};
  if (symbol == "*") return {a * b};
  if (symbol == "<") return Value::of(a < b);
  if (symbol == "<=") return Value::of(a <= b);
  if (symbol == ">") return Value::of(a > b);
  if (symbol == ">=") return Value::of(a >= b);
  if (b == 0) return {};
  if (symbol == "/") return {a / b};
  return {symbol == "//" ? std::floor(a / b) : a - b * std::floor(a / b)};
}

}  // namespace

bool Value::isKnown() const {
  const auto* elements = std::get_if<Values>(&held);
  return elements != nullptr ? std::ranges::all_of(*elements, &Value::isKnown) : !isUnknown();
}

double Value::number() const {
  check(std::holds_alternative<double>(held), "expected a number, found {}", kindOf(*this));
  return std::get<double>(held);
}

int64_t Value::integer() const {
  check(std::abs(number()) <= 0x1p62 && number() == std::floor(number()),
        "expected an integer, found {}", number());
  return static_cast<int64_t>(number());
}

const Values& Value::list() const {
  check(std::holds_alternative<Values>(held), "expected a list, found {}", kindOf(*this));
  return std::get<Values>(held);
}

bool Value::isTrue() const {
  if (const auto* elements = std::get_if<Values>(&held)) return !elements->empty();
  return !isUnknown() && number() != 0;
}

Scope::Scope(const Operation& operation) : mostSteps_(kStepsOfAnyFormula) {
  for (const Operation::Port& port : operation.ports) {
    if (port.data) mostSteps_ += kStepsPerElement * port.data->size();
    if (port.quantization) mostSteps_ += kStepsPerElement * std::ssize(port.quantization->scales);
  }
}

Value Scope::counted(Value value) {
  steps_ += stepsFor(value);
  check(steps_ <= mostSteps_, "expected it to take at most {} steps for this op", mostSteps_);
  return value;
}

Value applyOperator(std::string_view symbol, const Value& a, const Value& b) {
  if (symbol == "+" && std::holds_alternative<Values>(a.held) && !b.isUnknown()) {
    Values joined = a.list();
    joined.insert(joined.end(), b.list().begin(), b.list().end());
    return {std::move(joined)};
  }
  if (!a.isKnown() || !b.isKnown()) return {};
  if (symbol == "==" || symbol == "!=") return Value::of((a == b) == (symbol == "=="));
  if (symbol == "in" || symbol == "not in")
    return Value::of((std::ranges::find(b.list(), a) != b.list().end()) == (symbol == "in"));
  return onNumbers(symbol, a.number(), b.number());
}

Value elementOf(const Value& list, const Value& index) {
  if (list.isUnknown() || index.isUnknown()) return {};
  const int64_t length = std::ssize(list.list());
  const int64_t position = index.integer() + (index.integer() < 0 ? length : 0);
  return position >= 0 && position < length ? list.list()[position] : Value{};
}

Value sliceOf(const Value& list, const Value& start, const Value& stop) {
  if (list.isUnknown() || start.isUnknown() || stop.isUnknown()) return {};
  const Values& elements = list.list();
  const auto place = [&](int64_t bound) {
    const int64_t length = std::ssize(elements);
    return elements.begin() + std::clamp<int64_t>(bound < 0 ? bound + length : bound, 0, length);
  };
  const auto first = place(start.integer());
  return {Values(first, std::max(first, place(stop.integer())))};
}

}  // namespace reaxis::profile
