// What passes know of a built-in op, beyond its public definition. An op states it with
// `.traits = withTraits({...})`, and a pass asks traitsOf() instead of testing the op's name. Every
// hook is optional, and every default is safe for an op that says nothing.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/ir/box.h"
#include "reaxis/graph.h"

namespace reaxis {

/// Values around and inside a control-flow node that stand for each other, so that they can only
/// change their layout together: a loop's initial value, argument, yield and result, for one.
struct ValueChain {
  /// Operands of the node, and results of its regions, by position.
  std::vector<int> operands;
  struct Yield {
    int region, position;
  };
  std::vector<Yield> yields;
  /// Arguments of its regions, and results of the node.
  ValueIds defined;
  /// The value outside the region has an extra first axis that counts the iterations.
  bool stacked = false;
};

struct PaddingRule;

struct OpTraits {
  /// Its result is the tensor in its attribute `value`.
  bool isConstant = false;
  /// It runs its first region if its operand holds, or else its second.
  bool isBranch = false;
  /// It may give other results in each run, so two nodes never stand for each other.
  bool isRandom = false;
  /// As one element of one operand grows, each element of the result moves in one direction only.
  /// Its extremes are then found among the extremes of the operands.
  bool isMonotone = false;
  /// An operand that lists integers, such that no extent of a result shrinks as one of them grows.
  std::optional<int> enlargingOperand;
  /// The data decides how many entries it finds, and that may be none.
  bool selects = false;

  /// For an op with regions: the values that can change their layout with those around it.
  std::vector<ValueChain> (*valueChains)(const Graph&, const Node&) = nullptr;
  /// For an op that repeats its region: how often at most, or Dim::unknown().
  Dim (*tripCount)(const Op&) = nullptr;

  /// For a view that reorders axes: the operand's axis behind each axis of the result.
  Ints (*axisOrder)(const Node&) = nullptr;
  /// For an op without an axis rule: hands the names of its operands' axes on to its results.
  void (*nameAxes)(Op&) = nullptr;
  /// Keeps the op's meaning when the symbolic Dims of an attribute are replaced.
  void (*afterDimsChange)(const Dims& before, const Dims& now, Attributes&) = nullptr;

  /// Adds to the narrowing the axes that the op touches, where it needs only a part of them to give
  /// the `wanted` part of its result.
  void (*narrow)(const Op&, const Box& wanted, Narrowing&) = nullptr;
  /// Adds what the axis rule does not tell about padding the op's channels. The rule starts out as
  /// the axis rule.
  void (*padding)(const Op&, PaddingRule&) = nullptr;
  /// Roughly how many steps its evaluation takes, if neither the size of its values nor that of a
  /// window or a kernel tells. Every shape is static here.
  double (*work)(const Op&) = nullptr;

  /// The operand types and attributes for which `reaxis ops` shows its axis rule, in text IR. It is
  /// needed if the op has a required attribute, or takes only certain shapes.
  const char* example = nullptr;
};

inline std::shared_ptr<const OpTraits> withTraits(const OpTraits& traits) {
  return std::make_shared<const OpTraits>(traits);
}

inline const OpTraits& traitsOf(const OpDef& def) {
  static constexpr OpTraits kNone;
  return def.traits ? *def.traits : kNone;
}

inline bool isConstant(const Node& node) { return traitsOf(*node.def).isConstant; }

inline std::vector<ValueChain> valueChains(const Graph& graph, const Node& node) {
  const auto hook = traitsOf(*node.def).valueChains;
  return hook != nullptr ? hook(graph, node) : std::vector<ValueChain>{};
}

}  // namespace reaxis
