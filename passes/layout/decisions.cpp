#include "reaxis/decisions.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/ir/references.h"
#include "core/ir/source_names.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/layout/whereabouts.h"

namespace reaxis {
namespace layout {
namespace {

/// As both writers settle it: ports come first, and then the first value that asks for a name.
Strings namesInFile(const Graph& graph) {
  Strings names(graph.valueCount());
  std::unordered_set<std::string_view> taken;
  const auto claim = [&](ValueId value, const std::string& name) {
    if (names[indexOf(value)].empty() && taken.insert(name).second) names[indexOf(value)] = name;
  };
  for (size_t i = 0; i < graph.inputs.size(); ++i)
    claim(graph.body().arguments[i], graph.inputs[i].name);
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    claim(graph.body().results[i], graph.outputs[i].name);
    taken.insert(graph.outputs[i].name);
  }
  const std::function<void(RegionId)> claimAll = [&](RegionId region) {
    for (ValueId argument : graph[region].arguments) claim(argument, graph[argument].name);
    for (NodeId id : graph[region].nodes) {
      for (ValueId result : graph[id].results) claim(result, graph[result].name);
      if (!graph[id].def->groupsNodes) std::ranges::for_each(graph[id].regions, claimAll);
    }
  };
  claimAll(RegionId::Body);
  return names;
}

/// The order may leave out axes of extent 1. Each goes where the holder has one, or else behind the
/// axis before it.
AxisParts withUnitAxes(AxisParts order, const Dims& shape, const Dims& held) {
  const bool mirrorsHolder = order.size() + std::ranges::count(shape, 1) == held.size() &&
                             std::ranges::count(shape, 1) == std::ranges::count(held, 1);
  auto unit = held.begin();
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 1) continue;
    const auto before = std::ranges::find(order, axis - 1, &AxisPart::axis);
    int64_t position = axis == 0 ? 0 : before - order.begin() + 1;
    if (mirrorsHolder) position = (unit = std::find(unit, held.end(), 1))++ - held.begin();
    order.insert(order.begin() + position, {axis, 1, 1});
  }
  return order;
}

void describeOrder(const Layout& layout, const Dims& shape, ValuePlace& place) {
  std::optional<AxisParts> order = layout.isRowMajor() ? wholeAxes(shape) : layout.cut(shape);
  if (!order) {
    Reordering steps = layout.reordering();
    place.shape = std::move(steps.shape);
    place.perm = std::move(steps.perm);
    return;
  }
  const AxisParts parts = withUnitAxes(std::move(*order), shape, place.holderType.shape);
  // The parts of an axis nest, so each one's stride is the extent of those inside it.
  Ints positions;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    Ints own;
    for (Dim inside = 1; own.empty() || inside != shape[axis];) {
      const auto part = std::ranges::find_if(parts, [&](const AxisPart& candidate) {
        return candidate.axis == axis && candidate.stride == inside;
      });
      ensure(part != parts.end(), "the parts of an order cover each axis");
      own.push_back(part - parts.begin());
      inside = inside * part->extent;
    }
    positions.insert(positions.end(), own.rbegin(), own.rend());
  }
  for (const int64_t position : positions) place.shape.push_back(parts[position].extent);
  place.perm = inverted(positions);
  for (const AxisPart& part : parts) {
    if (part.extent * part.stride != shape[part.axis]) place.layout += toString(part.extent);
    place.layout += static_cast<char>('a' + part.axis);
  }
}

class DecisionFinder {
 public:
  DecisionFinder(const Graph& source, const Graph& result, const LayoutReport& report)
      : source_(source), result_(result), whereabouts_(result), names_(namesInFile(result)) {
    for (const ChosenForm& chosen : report.forms) {
      forms_.emplace(chosen.result, chosen.form);
      if (!chosen.name.empty()) formsByName_.emplace(chosen.name, chosen.form);
    }
    result.forEachNode([&](NodeId id) {
      if (computes(result[id]) && !result[id].def->groupsNodes)
        byName_.emplace(sourceNameOf(result, result[id]), id);
    });
    byName_.erase("");
  }

  Decisions run() {
    Decisions found;
    for (ValueId input : source_.body().arguments) found.values.push_back(placeOf(input));
    source_.forEachNode([&](NodeId id) {
      const size_t first = found.values.size();
      for (ValueId value : source_[id].results) found.values.push_back(placeOf(value));
      if (computes(source_[id]) && found.values.size() > first)
        found.ops.push_back(decisionOn(id, found.values[first]));
    });
    return found;
  }

 private:
  static bool computes(const Node& node) { return !node.def->isView && !isConstant(node); }

  ValuePlace placeOf(ValueId value) const {
    ValuePlace place = {value, source_[value].name};
    const std::optional<Trail> trail = whereabouts_.find(value);
    if (!trail) return place;
    const Type& held = result_[trail->holder].type;
    // A value that is still there may have had its symbols fixed.
    const Dims& own = trail->holder == value ? held.shape : result_[value].type.shape;
    const Dims& shape = trail->padded.empty() ? own : trail->padded;
    if (trail->holder != value && (!hasLayouts(shape) || product(shape) != product(held.shape)))
      return place;
    place.holder = trail->holder;
    place.holderName = names_[indexOf(trail->holder)];
    place.holderType = held;
    place.padded = trail->padded;
    describeOrder(trail->layout, shape, place);
    return place;
  }

  /// Behind views, and inside a group.
  NodeId nodeBehind(ValueId value) const {
    const NodeId id = result_[value].producer;
    if (id == NodeId::None) return id;
    const Node& node = result_[id];
    if (node.def->isView) return nodeBehind(node.operands[0]);
    if (!node.def->groupsNodes) return id;
    const auto position = std::ranges::find(node.results, value) - node.results.begin();
    return nodeBehind(result_[node.regions[0]].results[position]);
  }

  OpDecision decisionOn(NodeId id, const ValuePlace& place) const {
    OpDecision decision = {id, source_[id].def->name, sourceNameOf(source_, source_[id])};
    for (ValueId step : whereabouts_.stepsFrom(place.source)) {
      if (decision.form.empty() && forms_.contains(step)) decision.form = forms_.at(step);
    }
    // An op whose result has been fused away, or has taken over a factor, keeps its name.
    if (decision.form.empty() && formsByName_.contains(decision.name))
      decision.form = formsByName_.at(decision.name);
    if (byName_.contains(decision.name)) {
      decision.node = byName_.at(decision.name);
    } else if (place.holder != ValueId::None) {
      decision.node = nodeBehind(place.holder);
    }
    if (decision.node == NodeId::None) return decision;
    const Node& node = result_[decision.node];
    decision.computedBy = node.def->name;
    decision.layout = place.layout;
    for (const AttributeDef& attribute : node.def->attributes) {
      if (attribute.kind != AttributeKind::Layout) continue;
      (attribute.leadingAxes == "NC" ? decision.layout : decision.kernelLayout) =
          result_.op(node).text(attribute.name);
    }
    return decision;
  }

  const Graph& source_;
  const Graph& result_;
  Whereabouts whereabouts_;
  Strings names_;
  std::unordered_map<ValueId, std::string> forms_;
  std::unordered_map<std::string, std::string> formsByName_;
  std::unordered_map<std::string, NodeId> byName_;
};

}  // namespace
}  // namespace layout

Decisions findDecisions(const Graph& source, const Graph& result, const LayoutReport& report) {
  checkReferences(source);
  checkReferences(result);
  bool isCopy = source.valueCount() <= result.valueCount();
  source.forEachNode([&](NodeId id) {
    isCopy = isCopy && indexOf(id) < result.nodeCount() && result[id].results == source[id].results;
  });
  check(isCopy,
        "findDecisions: expected the source, and then a copy of it on which passes have run");
  return layout::DecisionFinder(source, result, report).run();
}

}  // namespace reaxis
