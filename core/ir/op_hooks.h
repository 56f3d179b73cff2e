// The way to call an op's hooks. These functions add what is common to all ops: the checks that
// follow from the definition, and the translation from and to channels first.
#pragma once

#include <optional>
#include <vector>

#include "core/layout/named_layout.h"
#include "reaxis/error.h"
#include "reaxis/op.h"

namespace reaxis {

/// A program's own op may have the name of a built-in one that came later. These tell them apart.
const OpDef& builtInOp(std::string_view name);
bool isBuiltIn(const OpDef& def);

/// Throws Error for null.
inline const OpDef& definitionOf(const OpDef* def) {
  if (def == nullptr) throw Error("a node or op has no definition; set its `def` from opNamed()");
  return *def;
}

bool isPerAxis(AttributeKind kind);
inline bool isOpaque(const OpDef& def) { return !def.infer; }
/// Whether the op has a Layout attribute.
bool isSpatial(const OpDef& def);
/// Of any operand or result.
int highestRank(const Op& op);
NamedLayout layoutOf(const Op& op, const AttributeDef& attribute);

/// Checks operand counts and attribute types, and brings the op to its canonical spelling:
/// attributes in the order of the definition, and none that equals its default.
void canonicalize(Op& op);

/// The rest take a canonical op, and all but inferResults need its result types.
std::vector<Type> inferResults(const Op& op);
std::optional<AxisRule> axisRuleOf(const Op& op);
std::optional<Dims> trackResult(const Op& op, size_t result);

/// A spatial op as its hooks see it. Operand data is permuted lazily.
Op asChannelsFirst(Op op);

/// How the message ends for an op that no inputs would let run.
constexpr std::string_view kNoDefinition = "the op has no definition, so it cannot be evaluated";

/// Canonicalises, checks and evaluates an op whose operands all have data.
std::vector<Tensor> evaluateOp(Op op);

/// The facts about an operand with this data.
Operand operandOf(const Tensor& data);

}  // namespace reaxis
