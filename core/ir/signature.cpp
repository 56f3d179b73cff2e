#include "core/ir/signature.h"

#include <algorithm>
#include <cstring>

#include "core/ir/hash.h"

namespace reaxis {
namespace {

enum OperandKind : uint8_t { kOmitted, kVariable, kKnown, kConstant };

}  // namespace

Signature::Signature(const Op& op, int64_t mostCompared)
    : def_(op.def), attributes_(op.attributes) {
  start(op.operands.size(), op.results.size());
  for (const Operand& operand : op.operands) {
    if (operand.present) {
      addOperand(operand.type, operand.contents, operand.data ? &*operand.data : nullptr,
                 mostCompared);
    } else {
      add(kOmitted);
    }
  }
  for (const Type& result : op.results) addType(result);
}

Signature::Signature(const Graph& graph, const Node& node, int64_t mostCompared)
    : def_(node.def), attributes_(node.attributes) {
  start(node.operands.size(), node.results.size());
  for (ValueId id : node.operands) {
    if (id != ValueId::None) {
      const Value& operand = graph[id];
      addOperand(operand.type, operand.contents, graph.constant(id), mostCompared);
    } else {
      add(kOmitted);
    }
  }
  for (ValueId result : node.results) addType(graph[result].type);
}

void Signature::add(std::string_view text) {
  add(text.size());
  if (text.empty()) return;
  const size_t first = words_.size();
  words_.resize(first + (text.size() + sizeof(uint64_t) - 1) / sizeof(uint64_t));
  std::memcpy(&words_[first], text.data(), text.size());
}

uint64_t Signature::hash() const {
  uint64_t hash = mixHash(hashOf(attributes_), std::hash<const OpDef*>()(def_));
  for (uint64_t word : words_) hash = mixHash(hash, word);
  return hash;
}

void Signature::start(size_t operands, size_t results) {
  constexpr size_t kUsualWordsPerPort = 8;
  words_.reserve(kUsualWordsPerPort * (operands + results + 1));
  add(uint64_t{operands} << 32 | results);
}

void Signature::addOperand(const Type& type, const std::optional<Dims>& contents,
                           const Tensor* data, int64_t mostCompared) {
  const bool isKnown = contents && mostCompared != kNoElements;
  add(data != nullptr ? kConstant : (isKnown ? kKnown : kVariable));
  addType(type);
  if (data != nullptr && data->size() <= mostCompared) {
    const std::span<const std::byte> bytes = data->bytes();
    add({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  } else if (data == nullptr && isKnown) {
    add(contents->size());
    addDims(*contents);
  }
}

void Signature::addType(const Type& type) {
  add(uint64_t{type.shape.size()} << 32 | type.axisNames.size() << 9 |
      static_cast<uint64_t>(type.dtype) << 1 | (type.ranked ? 1U : 0U));
  addDims(type.shape);
  for (const std::string& name : type.axisNames) add(name);
}

void Signature::addDims(const Dims& dims) {
  for (const Dim& dim : dims) {
    if (!dim.isStatic()) symbolic_.insert(symbolic_.end(), {std::ssize(words_), dim});
    add(hashOf(dim));
  }
}

}  // namespace reaxis
