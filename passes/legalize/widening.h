// Running an op in a wider element type, where the target has no kernel for its own.
#pragma once

#include <unordered_set>

#include "reaxis/rewrite.h"
#include "reaxis/target.h"

namespace reaxis::legalization {

class Widening {
 public:
  explicit Widening(const Target& target) : target_(target) {}

  /// The op between casts, in the first of i32, i64, f32 and f64 that gives the same values and
  /// that the target takes.
  Replacement widen(Builder& builder, const Node& node);

 private:
  Replacement widenOperands(Builder& builder, const Node& node, const Op& op, DType narrow);
  ValueId widened(Builder& builder, ValueId value, DType wide) const;

  const Target& target_;
  /// The 16-bit floats that were narrowed again after such an op. They stay wide for the next one,
  /// which with coarser floats would change the values.
  std::unordered_set<ValueId> narrowed_;
};

}  // namespace reaxis::legalization
