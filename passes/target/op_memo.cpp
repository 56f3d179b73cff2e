#include "passes/target/op_memo.h"

#include <algorithm>

#include "core/ir/hash.h"

namespace reaxis {
namespace {

bool sameType(const Type& a, const Type& b) { return a == b && a.axisNames == b.axisNames; }

std::string_view comparedBytes(const Operand& operand, int64_t mostCompared) {
  if (!operand.data || operand.data->size() > mostCompared) return {};
  const std::span<const std::byte> bytes = operand.data->bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

size_t hashOfOp(const Op& op, int64_t mostCompared) {
  size_t hash = mixHash(std::hash<const OpDef*>()(op.def), hashOf(op.attributes));
  const auto mix = [&](const Dim& dim) { hash = mixHash(hash, hashOf(dim)); };
  for (const Operand& operand : op.operands) std::ranges::for_each(operand.type.shape, mix);
  for (const Operand& operand : op.operands)
    hash = mixHash(hash, std::hash<std::string_view>()(comparedBytes(operand, mostCompared)));
  for (const Type& result : op.results) std::ranges::for_each(result.shape, mix);
  return hash;
}

bool lookAlike(const Op& a, const Op& b, int64_t mostCompared) {
  return a.def == b.def && a.attributes == b.attributes &&
         std::ranges::equal(a.results, b.results, sameType) &&
         std::ranges::equal(a.operands, b.operands, [&](const Operand& x, const Operand& y) {
           return sameType(x.type, y.type) && x.present == y.present &&
                  x.data.has_value() == y.data.has_value() &&
                  comparedBytes(x, mostCompared) == comparedBytes(y, mostCompared);
         });
}

}  // namespace reaxis
