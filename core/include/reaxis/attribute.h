#pragma once

#include <atomic>
#include <concepts>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "reaxis/tensor.h"

namespace reaxis {

using Floats = std::vector<double>;
using Strings = std::vector<std::string>;

/// A value that is fixed when a node is built. Lists of integers are Dims, so they may be symbolic.
class Attribute {
 public:
  using Variant =
      std::variant<bool, int64_t, double, std::string, DType, Dims, Floats, Strings, Tensor>;

  // NOLINTBEGIN(google-explicit-constructor): attributes are written as {"axis", 1}.
  Attribute(bool value) : value_(value) {}
  template <std::integral T>
  Attribute(T value) : value_(static_cast<int64_t>(value)) {}
  Attribute(double value) : value_(value) {}
  Attribute(const char* value) : value_(std::string(value)) {}
  Attribute(std::string value) : value_(std::move(value)) {}
  Attribute(DType value) : value_(value) {}
  Attribute(Dims value) : value_(std::move(value)) {}
  Attribute(const Ints& value) : value_(toDims(value)) {}
  Attribute(Floats value) : value_(std::move(value)) {}
  Attribute(Strings value) : value_(std::move(value)) {}
  Attribute(Tensor value) : value_(std::move(value)) {}
  // NOLINTEND(google-explicit-constructor)

  template <class T>
  const T* getIf() const {
    return std::get_if<T>(&value_);
  }
  /// Throws Error if it holds another type.
  template <class T>
  const T& get() const {
    if (const T* value = getIf<T>()) return *value;
    throwWrongType(Variant(placeholder<T>()).index());
  }
  const Variant& variant() const { return value_; }
  /// "an integer", "a list of floats" and so on.
  std::string_view typeName() const;

  friend bool operator==(const Attribute& a, const Attribute& b);

 private:
  template <class T>
  static T placeholder() {
    if constexpr (std::same_as<T, Tensor>)
      return Tensor::list({});
    else
      return T{};
  }
  [[noreturn]] void throwWrongType(size_t expectedIndex) const;

  Variant value_;
};

/// Named attributes, in the order in which they were set. Copies share them until one changes, so
/// look an attribute up again after `set` or `erase`.
class Attributes {
 public:
  using Entry = std::pair<std::string, Attribute>;

  Attributes() = default;
  Attributes(std::initializer_list<Entry> entries);

  const Attribute* find(std::string_view name) const {
    for (const Entry& entry : *this) {
      if (entry.first == name) return &entry.second;
    }
    return nullptr;
  }
  bool has(std::string_view name) const { return find(name) != nullptr; }
  void set(std::string_view name, Attribute value);
  void erase(std::string_view name);

  bool empty() const { return begin() == end(); }
  std::vector<Entry>::const_iterator begin() const {
    return shared_ ? shared_->entries.cbegin() : std::vector<Entry>::const_iterator();
  }
  std::vector<Entry>::const_iterator end() const {
    return shared_ ? shared_->entries.cend() : std::vector<Entry>::const_iterator();
  }

  friend bool operator==(const Attributes& a, const Attributes& b) {
    return a.shared_ == b.shared_ || a.hasEntriesOf(b);
  }

 private:
  /// See core/ir/hash.h.
  friend uint64_t hashOf(const Attributes& attributes);

  struct Shared {
    std::vector<Entry> entries;
    /// 0 until it is asked for.
    std::atomic<uint64_t> hash = 0;
  };

  bool hasEntriesOf(const Attributes& other) const;
  std::vector<Entry>& ownEntries();

  std::shared_ptr<Shared> shared_;
};

}  // namespace reaxis
