// Which axes of an op may be made longer without changing the elements that it had.
//
// For most ops the axis rule says it all: each index of a carried axis is computed by itself. A
// spatial op pins all its axes, so it says here what it does with its channels.
#pragma once

#include <optional>
#include <vector>

#include "reaxis/op.h"

namespace reaxis {

struct PaddingRule {
  /// Carried axes, rows and columns may be padded. Operands without labels stay as they are.
  AxisRule axes;

  /// If the Contracted label is a sum of products, the operands whose zeros cancel a term of it,
  /// the usual weights first.
  std::vector<int> factors;
  /// The operand that holds the code for 0 of the first factor.
  std::optional<int> zeroPoint;

  /// A label along which one port is the others in a row, as in a concat or a split.
  std::optional<int> joined;

  /// A sum of products in each of `count` equal parts of the labels `input` and `output`.
  struct Groups {
    int64_t count;
    int input, output;
    /// The kernel has one of those two only for a single group, under this label.
    int single;
  };
  std::optional<Groups> groups;

  /// Brings the attributes in line with the op's types, once those are padded.
  void (*refit)(Op&) = nullptr;
};

PaddingRule paddingRuleOf(const Op& op);

/// For OpTraits::padding: a spatial op that computes each channel by itself.
void carryChannels(const Op& op, PaddingRule& rule);

}  // namespace reaxis
