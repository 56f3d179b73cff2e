#include "passes/narrow/interest.h"

#include <algorithm>
#include <unordered_set>

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/rewrite/walk.h"

namespace reaxis {
namespace {

/// Hands each interval on to the operands' axes with the same label, where the op treats all
/// indices alike.
void carry(const Op& op, const AxisRule& rule, const Box& wanted, Narrowing& narrowing) {
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    const int label = (*rule.results[0].labels)[axis];
    const Role role = rule.labels[label].role;
    bool carries = wanted[axis] && (role == Role::Carried || role == Role::Row ||
                                    role == Role::Column || op.def->isView);
    std::vector<std::optional<Interval>*> parts;
    for (int i = 0; i < op.operandCount(); ++i) {
      for (int own = 0; rule.operands[i].labels && own < op.rank(i); ++own) {
        if ((*rule.operands[i].labels)[own] != label || op.shape(i)[own] == 1) continue;
        carries = carries && op.shape(i)[own] == op.results[0].shape[axis];
        parts.push_back(&narrowing.operands[i][own]);
      }
    }
    if (!carries || parts.empty()) continue;
    narrowing.result[axis] = wanted[axis];
    for (std::optional<Interval>* part : parts) *part = wanted[axis];
  }
}

/// Whether inference gives every extent, so that a second copy of the op gets the same type.
bool infersAllExtents(const Op& op) {
  return std::ranges::none_of(inferResults(op)[0].shape, &Dim::isUnknown);
}

class Analysis {
 public:
  Analysis(const Graph& graph, CroppedAxes axes)
      : graph_(graph), axes_(axes), interest_(graph.valueCount()) {
    for (ValueId input : graph.body().arguments) {
      for (const Dim& extent : graph[input].type.shape)
        extent.forEachSymbol([&](const std::string& symbol) { inputSymbols_.insert(symbol); });
    }
  }

  void visitRegion(const Region& region, bool sealed) {
    for (ValueId result : region.results) read(result, Box(graph_[result].type.rank()));
    for (auto id = region.nodes.rbegin(); id != region.nodes.rend(); ++id) {
      const Node& node = graph_[*id];
      for (RegionId inner : node.regions)
        visitRegion(graph_[inner], sealed || node.def->groupsNodes);
      Narrowing narrowing = narrowingOf(node, sealed);
      for (size_t i = 0; i < node.operands.size(); ++i)
        read(node.operands[i], narrowing.operands[i]);
      if (!isWhole(narrowing.result) || !std::ranges::all_of(narrowing.operands, isWhole))
        narrowings.emplace(node.results[0], std::move(narrowing));
    }
  }

  std::unordered_map<ValueId, Narrowing> narrowings;

 private:
  Narrowing narrowingOf(const Node& node, bool sealed) const {
    const Op op = graph_.op(node);
    Narrowing narrowing{.attributes = node.attributes};
    for (const Operand& operand : op.operands) narrowing.operands.emplace_back(operand.type.rank());
    const std::optional<AxisRule> rule =
        sealed || op.results.size() != 1 || !op.regions.empty() ? std::nullopt : axisRuleOf(op);
    if (!rule || !rule->results[0].labels || !infersAllExtents(op)) return narrowing;

    narrowing.result.resize(op.results[0].rank());
    const Box wanted = interest_[indexOf(node.results[0])].value_or(narrowing.result);
    carry(op, *rule, wanted, narrowing);
    if (const auto hook = traitsOf(*op.def).narrow) hook(op, wanted, narrowing);
    return narrowing;
  }

  /// A crop may move up to the inputs, where no other symbols than theirs are defined.
  bool mayMove(const Interval& interval, const Dim& extent) const {
    if (axes_ == CroppedAxes::Static) return allStatic({extent, interval.first, interval.end});
    bool isDefined = true;
    for (const Dim& bound : {interval.first, interval.end})
      bound.forEachSymbol(
          [&](const std::string& name) { isDefined &= inputSymbols_.contains(name); });
    return isDefined;
  }

  void read(ValueId value, const Box& box) {
    if (value == ValueId::None) return;
    std::optional<Box>& known = interest_[indexOf(value)];
    if (!known) known = box;
    for (size_t axis = 0; axis < box.size(); ++axis) {
      std::optional<Interval>& part = (*known)[axis];
      const Dim& extent = graph_[value].type.shape[axis];
      part = part && box[axis] && mayMove(*box[axis], extent)
                 ? unlessWhole(hull(*part, *box[axis]), extent)
                 : std::nullopt;
    }
  }

  const Graph& graph_;
  CroppedAxes axes_;
  std::unordered_set<std::string> inputSymbols_;
  /// Nothing until a reader is seen.
  std::vector<std::optional<Box>> interest_;
};

}  // namespace

std::unordered_map<ValueId, Narrowing> findNarrowings(const Graph& graph, CroppedAxes axes) {
  Analysis analysis(graph, axes);
  analysis.visitRegion(graph.body(), false);
  return std::move(analysis.narrowings);
}

}  // namespace reaxis
