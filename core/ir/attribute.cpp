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

Attributes::Attributes(std::initializer_list<Entry> entries) {
  if (entries.size() > 0) ownEntries() = entries;
}

void Attributes::set(std::string_view name, Attribute value) {
  std::vector<Entry>& entries = ownEntries();
  const auto entry = std::ranges::find(entries, name, &Entry::first);
  if (entry == entries.end()) {
    entries.emplace_back(name, std::move(value));
  } else {
    entry->second = std::move(value);
  }
}

void Attributes::erase(std::string_view name) {
  if (!has(name)) return;
  std::erase_if(ownEntries(), [&](const Entry& entry) { return entry.first == name; });
}

bool Attributes::hasEntriesOf(const Attributes& other) const {
  return std::equal(begin(), end(), other.begin(), other.end());
}

std::vector<Attributes::Entry>& Attributes::ownEntries() {
  if (shared_.use_count() != 1) {
    auto own = std::make_shared<Shared>();
    own->entries.assign(begin(), end());
    shared_ = std::move(own);
  }
  shared_->hash.store(0, std::memory_order_relaxed);
  return shared_->entries;
}

}  // namespace reaxis
