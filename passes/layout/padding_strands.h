// A strand is one label of a node that may be padded, with the axes of its ports that bear it.
#pragma once

#include <vector>

#include "core/ir/padding_rule.h"
#include "reaxis/graph.h"

namespace reaxis::layout {

/// One axis of one operand or result. Ports are numbered through the operands, then the results.
struct StrandEnd {
  int port, axis;
  ValueId value;
  int64_t extent;
};

struct Strand {
  enum class Kind : uint8_t {
    Carried,  ///< All ends are padded alike, with copies.
    Summed,   ///< The same, but one factor gets zeros. No result has it.
    Joined,   ///< The only end on one side is the ends of the other side in a row.
    Grouped,  ///< Padded as the groups need it.
  };

  Kind kind;
  int label;
  std::vector<StrandEnd> reads, writes;

  /// Of a Joined strand.
  const StrandEnd& whole() const { return writes.size() == 1 ? writes[0] : reads[0]; }
  const std::vector<StrandEnd>& parts() const { return writes.size() == 1 ? reads : writes; }
};

/// Only labels with static extents have one. An operand that is broadcast along a label is no end
/// of its strand.
std::vector<Strand> strandsOf(const Graph& graph, const Node& node, const PaddingRule& rule);

}  // namespace reaxis::layout
