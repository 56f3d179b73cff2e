#include "passes/legalize/empty_tensors.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/ir/op_traits.h"
#include "core/rewrite/walk.h"
#include "core/support/permutation.h"
#include "passes/cleanup/cleanup.h"
#include "passes/legalize/expression.h"
#include "passes/legalize/legalize.h"
#include "passes/target/kernels.h"

namespace reaxis {
namespace {

using SymbolSet = std::set<std::string, std::less<>>;

bool holdsASelection(const Graph& graph, const Node& node) {
  bool found = traitsOf(*node.def).selects;
  for (RegionId region : node.regions)
    graph.forEachNode([&](NodeId id) { found |= traitsOf(*graph[id].def).selects; }, region);
  return found;
}

/// The symbols that exist before the first op that selects, or nothing if there is no such op.
std::optional<SymbolSet> symbolsBeforeSelections(const Graph& graph) {
  SymbolSet symbols;
  const auto add = [&](const ValueIds& values) {
    for (ValueId value : values) {
      for (const Dim& extent : graph[value].type.shape)
        extent.forEachSymbol([&](const std::string& symbol) { symbols.insert(symbol); });
    }
  };
  add(graph.body().arguments);
  for (NodeId id : graph.body().nodes) {
    if (holdsASelection(graph, graph[id])) return symbols;
    add(graph[id].results);
  }
  return std::nullopt;
}

Dim spareEntries(const Dim& extent) { return max(1 - extent, 0); }

std::vector<Label> labelsOf(const Op& op) { return axisRuleOf(op).value_or(AxisRule{}).labels; }

/// Padding changes nothing unless an axis is empty. If the result has that axis too, it has no
/// element that a spare entry could reach. Otherwise a product sums over it, and zeros add nothing.
class EmptyAxisPadder {
 public:
  EmptyAxisPadder(const Graph& graph, const FusingTarget& target, SymbolSet given)
      : graph_(graph), target_(target), given_(std::move(given)) {}

  Replacement rewrite(Builder& builder, const Node& node) {
    const auto isAtRisk = [&](ValueId operand) {
      return operand != ValueId::None &&
             std::ranges::any_of(graph_[operand].type.shape,
                                 [&](const Dim& extent) { return mayBeEmpty(extent); });
    };
    if (node.results.size() != 1 || std::ranges::none_of(node.operands, isAtRisk) ||
        (!target_.failsOnEmptyTensors(graph_, node) && !carriesSpareEntries(node))) {
      return std::nullopt;
    }
    const Op op = graph_.op(node);
    Node padded = node;
    for (ValueId& operand : padded.operands) {
      if (isAtRisk(operand)) operand = filled({builder, operand}, op);
    }
    if (padded.operands == node.operands) return std::nullopt;
    const Expression whole(builder, builder.insert(padded)[0]);
    Expression cropped = whole;
    for (int axis = 0; axis < whole.rank(); ++axis) {
      const Dim& extent = op.results[0].shape[axis];
      if (!contains(Dims{extent, extent + spareEntries(extent)}, whole.shape()[axis]))
        return std::nullopt;
      cropped = cropped.sliced(axis, 0, extent);
    }
    wholes_.emplace(cropped, whole);
    return cropped;
  }

 private:
  bool mayBeEmpty(const Dim& extent) const {
    bool isSelected = false;
    extent.forEachSymbol(
        [&](const std::string& symbol) { isSelected |= !given_.contains(symbol); });
    return isSelected && !provedAtMost(1, extent);
  }

  ValueId filled(Expression x, const Op& reader) const {
    const bool contracts = std::ranges::count(labelsOf(reader), Role::Contracted, &Label::role) > 0;
    bool needsZeros = false;
    Dims widths(x.rank());
    Dims shape = x.shape();
    for (int axis = 0; axis < x.rank(); ++axis) {
      const bool isKept = contains(reader.results[0].shape, shape[axis]);
      if (!mayBeEmpty(shape[axis]) || (!isKept && !contracts)) continue;
      needsZeros |= !isKept;
      widths[axis] = spareEntries(shape[axis]);
      shape[axis] = shape[axis] + widths[axis];
    }
    const auto whole = wholes_.find(x);
    if (!needsZeros && whole != wholes_.end() && graph_[whole->second].type.shape == shape)
      return whole->second;
    return x.padded(Dims(x.rank()), widths);
  }

  /// Element-wise ops pass them on, so that a network is padded only once. Arithmetic on integers
  /// does not, since it may fail on zeros.
  bool carriesSpareEntries(const Node& node) const {
    const auto isPadded = [&](ValueId operand) { return wholes_.contains(operand); };
    if (node.def->copiedOperands != 0 || std::ranges::none_of(node.operands, isPadded))
      return false;
    const Op op = graph_.op(node);
    const std::vector<Label> labels = labelsOf(op);
    return std::ranges::count(labels, Role::Carried, &Label::role) == std::ssize(labels) &&
           !labels.empty() && (isFloat(op.type(0).dtype) || isFloat(op.results[0].dtype));
  }

  const Graph& graph_;
  const FusingTarget& target_;
  SymbolSet given_;
  /// For each cropped value, the same with its spare entries.
  std::map<ValueId, ValueId> wholes_;
};

bool padForKernels(Graph& graph, const NamedTarget& named) {
  std::optional<SymbolSet> given = symbolsBeforeSelections(graph);
  if (!given) return false;
  const auto target = std::dynamic_pointer_cast<const FusingTarget>(named.create(graph));
  if (!target) return false;
  EmptyAxisPadder padder(graph, *target, std::move(*given));
  const bool padsAny = rewriteNodes(
      graph, [&](Builder& builder, const Node& node) { return padder.rewrite(builder, node); });
  const bool removesAny = removeDeadNodes(graph);
  // A pad may have a type or a rank that the target lacks.
  if (padsAny) legalize(named, Stage::AfterLayout).run(graph);
  return padsAny || removesAny;
}

}  // namespace

Pass padEmptyTensors(NamedTarget named) {
  return {"pad-empty-tensors",
          [named = std::move(named)](Graph& graph) { return padForKernels(graph, named); }};
}

}  // namespace reaxis
