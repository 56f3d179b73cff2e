#include <algorithm>

#include "core/ir/op_hooks.h"
#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

bool broadcastsAnOperand(const Op& op) {
  return std::ranges::any_of(op.operands, [&](const Operand& operand) {
    return operand.type.shape != op.results[0].shape;
  });
}

void addRowLimits(const Op& op, const Mapping& mapping, Limits& limits) {
  const OperatorRow& row = rowOf(mapping.code(op));
  const DType dtype = op.type(mapping.dataOperand).dtype;
  limits.require(row.types.empty() || contains(row.types, dtype), "type",
                 "TFLite has it for {}, not for {}", fmt::join(row.types, ", "), dtype);
  const bool isWide = dtype == DType::I64 || dtype == DType::U32;
  limits.prefer(!isWide || row.types.empty() || contains(row.types, dtype), "width");
  const int rank = row.broadcastRank != 0 && broadcastsAnOperand(op) ? row.broadcastRank : row.rank;
  limits.require(!row.failsAboveRank || highestRank(op) <= rank, "rank",
                 "expected a rank of at most {}, found {}", rank, highestRank(op));
}

}  // namespace

void addOpLimits(const Op& op, Limits& limits) {
  for (const Operand& operand : op.operands) {
    const Type& type = operand.type;
    if (operand.present && (!type.ranked || type.dtype == DType::Unknown))
      return limits.require(false, "operands", "an operand is not a tensor of known type and rank");
    limits.prefer(!operand.present || !contains(type.shape, 0), "empty");
  }
  const Mapping* mapping = findMapping(*op.def);
  limits.require(mapping != nullptr, "op", "TFLite has no built-in operator that can stand for it");
  if (mapping == nullptr) return;
  if (mapping->code) addRowLimits(op, *mapping, limits);
  if (mapping->limits) mapping->limits(op, limits);
  for (const Type& result : op.results) {
    const std::string fault = whyNotWritable(result);
    limits.require(fault.empty(), "result", "{}", fault);
  }
}

bool isWritable(const Op& op) {
  Limits limits;
  addOpLimits(op, limits);
  return std::ranges::all_of(limits.take(),
                             [](const Target::Limit& limit) { return limit.reason.empty(); });
}

}  // namespace reaxis::tflite
