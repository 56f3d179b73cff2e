#include "reaxis/attribute.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/support/check.h"

namespace reaxis {
namespace {

constexpr std::array<std::string_view, std::variant_size_v<Attribute::Variant>> kTypeNames = {
    "true or false",      "an integer",       "a float",           "a string", "an element type",
    "a list of integers", "a list of floats", "a list of strings", "a tensor"};

// By bits, so that NaN equals itself and the two zeros differ.
bool sameFloat(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

}  // namespace

std::string_view Attribute::typeName() const { return kTypeNames[value_.index()]; }

void Attribute::throwWrongType(size_t expectedIndex) const {
  fail("expected {}, found {}", kTypeNames[expectedIndex], typeName());
}

bool operator==(const Attribute& a, const Attribute& b) {
  if (a.value_.index() != b.value_.index()) return false;
  if (const auto* real = a.getIf<double>()) return sameFloat(*real, b.get<double>());
  if (const auto* reals = a.getIf<Floats>())
    return std::ranges::equal(*reals, b.get<Floats>(), sameFloat);
  return a.value_ == b.value_;
}

const Attribute* Attributes::find(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::first);
  return entry == entries_.end() ? nullptr : &entry->second;
}

void Attributes::set(std::string_view name, Attribute value) {
  const auto entry = std::ranges::find(entries_, name, &Entry::first);
  if (entry == entries_.end()) {
    entries_.emplace_back(name, std::move(value));
  } else {
    entry->second = std::move(value);
  }
}

void Attributes::erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

}  // namespace reaxis
