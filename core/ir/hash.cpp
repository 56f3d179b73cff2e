#include "core/ir/hash.h"

#include <bit>

#include "core/shape/bounds.h"

namespace reaxis {
namespace {

struct AttributeHash {
  template <class T>
  uint64_t operator()(const T& value) const {
    return static_cast<uint64_t>(value);
  }

  template <class T>
  uint64_t operator()(const std::vector<T>& list) const {
    uint64_t hash = mixHash(0, list.size());
    for (const T& entry : list) hash = mixHash(hash, (*this)(entry));
    return hash;
  }

  uint64_t operator()(double real) const { return std::bit_cast<uint64_t>(real); }
  uint64_t operator()(const std::string& text) const { return hashOfText(text); }
  uint64_t operator()(const Dim& dim) const { return hashOf(dim); }

  uint64_t operator()(const Tensor& data) const {
    const uint64_t ofType = mixHash((*this)(data.shape()), (*this)(data.dtype()));
    if (data.size() > kMaxTrackedElements) return ofType;
    const std::span<const std::byte> bytes = data.bytes();
    return mixHash(ofType, hashOfText({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  }
};

}  // namespace

uint64_t hashOf(const Attributes& attributes) {
  if (attributes.empty()) return 0;
  uint64_t hash = attributes.shared_->hash.load(std::memory_order_relaxed);
  if (hash != 0) return hash;
  for (const auto& [name, value] : attributes) {
    hash = mixHash(mixHash(hash, hashOfText(name)), value.variant().index());
    hash = mixHash(hash, std::visit(AttributeHash(), value.variant()));
  }
  attributes.shared_->hash.store(hash, std::memory_order_relaxed);
  return hash;
}

}  // namespace reaxis
