#include "core/ir/hash.h"

#include "core/shape/bounds.h"

namespace reaxis {
namespace {

struct AttributeHash {
  template <class T>
  size_t operator()(const T& value) const {
    return std::hash<T>()(value);
  }

  template <class T>
  size_t operator()(const std::vector<T>& list) const {
    size_t hash = 0;
    for (const T& entry : list) hash = mixHash(hash, (*this)(entry));
    return hash;
  }

  size_t operator()(const Dim& dim) const { return hashOf(dim); }

  size_t operator()(const Tensor& data) const {
    if (data.size() > kMaxTrackedElements) return data.size();
    const std::span<const std::byte> bytes = data.bytes();
    return (*this)(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }
};

}  // namespace

size_t hashOf(const Attributes& attributes) {
  size_t hash = 0;
  for (const auto& [name, value] : attributes)
    hash = mixHash(hash, std::visit(AttributeHash(), value.variant()));
  return hash;
}

}  // namespace reaxis
