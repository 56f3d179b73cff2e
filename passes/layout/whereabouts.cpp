#include "passes/layout/whereabouts.h"

#include <algorithm>

#include "core/ir/op_traits.h"

namespace reaxis::layout {
namespace {

bool onlyDropsTheEnd(const Op& slice) {
  const auto isAll = [&](std::string_view name, int64_t entry) {
    return slice.dims(name) == Dims(slice.rank(0), entry);
  };
  return slice.operandCount() == 1 && isAll("start", 0) && isAll("step", 1);
}

}  // namespace

Whereabouts::Whereabouts(const Graph& graph)
    : graph_(graph), isLive_(graph.valueCount()), moves_(graph.valueCount()) {
  const auto mark = [&](const ValueIds& values) {
    for (ValueId value : values) isLive_[indexOf(value)] = true;
  };
  mark(graph.body().arguments);
  graph.forEachNode([&](NodeId id) {
    mark(graph[id].results);
    for (RegionId region : graph[id].regions) mark(graph[region].arguments);
  });
  for (const Journal::Move& move : Journal::of(graph)) moves_[indexOf(move.from)].push_back(&move);
}

std::optional<Trail> Whereabouts::stepFrom(ValueId value) const {
  if (const auto& moves = moves_[indexOf(value)]; !moves.empty()) {
    // A constant or a view may have been made anew for each of its readers.
    const auto isLive = [&](const Journal::Move* move) { return isLive_[indexOf(move->to)]; };
    const auto live = std::ranges::find_if(moves, isLive);
    const Journal::Move& move = live != moves.end() ? **live : *moves.back();
    // narrow replaces a value by the part of it that is read.
    if (provedDifferent(product(graph_[value].type.shape), product(graph_[move.to].type.shape)))
      return std::nullopt;
    return move.order ? Trail{move.to, *move.order} : Trail{move.to};
  }
  if (graph_[value].producer == NodeId::None) return std::nullopt;
  const Node& node = graph_[graph_[value].producer];
  const bool isCrop = node.is("slice") && onlyDropsTheEnd(graph_.op(node));
  if (!isCrop && !node.def->isView) return std::nullopt;
  const Type& whole = graph_[node.operands[0]].type;
  if (isCrop) return Trail{node.operands[0], {}, whole.shape};
  const auto axisOrder = traitsOf(*node.def).axisOrder;
  if (axisOrder == nullptr) return Trail{node.operands[0]};
  if (!hasLayouts(whole.shape)) return std::nullopt;
  return Trail{node.operands[0], Layout::transposed(whole.shape, axisOrder(node)).inverse()};
}

ValueIds Whereabouts::stepsFrom(ValueId value) const {
  ValueIds steps = {value};
  while (!isLive_[indexOf(steps.back())]) {
    const std::optional<Trail> step = stepFrom(steps.back());
    if (!step || steps.size() > isLive_.size()) break;
    steps.push_back(step->holder);
  }
  return steps;
}

std::optional<Trail> Whereabouts::find(ValueId value) const {
  Trail trail = {value};
  for (size_t taken = 0; !isLive_[indexOf(trail.holder)]; ++taken) {
    const std::optional<Trail> next = stepFrom(trail.holder);
    // A trail with more steps than there are values goes round in a circle.
    if (!next || taken == isLive_.size()) return std::nullopt;
    const Trail& step = *next;
    if (!step.padded.empty()) {
      const bool isAsItWas = trail.layout.isRowMajor() && trail.padded.empty() &&
                             graph_[trail.holder].type.shape == graph_[value].type.shape;
      if (!isAsItWas) return std::nullopt;
      trail.padded = step.padded;
    } else if (trail.layout.isRowMajor()) {
      trail.layout = step.layout;
    } else if (!step.layout.isRowMajor()) {
      const std::optional<Layout> both = trail.layout.then(step.layout);
      if (!both) return std::nullopt;
      trail.layout = *both;
    }
    trail.holder = step.holder;
  }
  return trail;
}

}  // namespace reaxis::layout
