#include "core/ir/fingerprint.h"

#include <bit>

#include "core/ir/hash.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

class Fingerprint {
 public:
  uint64_t value() const { return state_; }

  void add(uint64_t word) {
    state_ = (state_ ^ word) * 0x9e3779b97f4a7c15 + 1;
    state_ ^= state_ >> 32;
  }
  void add(int64_t number) { add(static_cast<uint64_t>(number)); }
  void add(bool flag) { add(uint64_t{flag}); }
  void add(double number) { add(std::bit_cast<uint64_t>(number)); }
  void add(DType dtype) { add(static_cast<uint64_t>(dtype)); }
  void add(const std::string& text) { addBytes(text); }

  void add(const Dim& dim) {
    add(dim.isStatic());
    add(dim.isStatic() ? static_cast<uint64_t>(dim.value()) : uint64_t{hashOf(dim)});
  }

  template <class T>
  void add(const std::vector<T>& list) {
    add(uint64_t{list.size()});
    for (const T& entry : list) add(entry);
  }

  void add(const Tensor& data) {
    add(data.dtype());
    add(data.shape());
    if (data.size() > kMaxTrackedElements) return;
    const std::span<const std::byte> bytes = data.bytes();
    addBytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

  void add(const Attributes& attributes) {
    for (const auto& [name, value] : attributes) {
      add(name);
      add(uint64_t{value.variant().index()});
      std::visit([this](const auto& held) { this->add(held); }, value.variant());
    }
  }

  void add(const Graph& graph, const ValueIds& values) {
    add(uint64_t{values.size()});
    for (ValueId id : values) {
      add(id == ValueId::None);
      if (id == ValueId::None) continue;
      const Value& value = graph[id];
      add(value.type.dtype);
      add(value.type.ranked);
      add(value.type.shape);
      add(value.contents.has_value());
      if (value.contents) add(*value.contents);
      const Tensor* data = graph.constant(id);
      add(data != nullptr);
      if (data != nullptr) add(*data);
    }
  }

 private:
  void addBytes(std::string_view bytes) { add(uint64_t{std::hash<std::string_view>()(bytes)}); }

  uint64_t state_ = 0;
};

}  // namespace

uint64_t fingerprintOf(const Graph& graph, const Node& node) {
  Fingerprint fingerprint;
  fingerprint.add(uint64_t{std::hash<const OpDef*>()(node.def)});
  fingerprint.add(node.attributes);
  fingerprint.add(graph, node.operands);
  fingerprint.add(graph, node.results);
  return fingerprint.value();
}

}  // namespace reaxis
