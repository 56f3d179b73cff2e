#include "passes/layout/buffers.h"

#include <algorithm>

#include "core/ir/op_traits.h"
#include "core/rewrite/walk.h"

namespace reaxis::layout {

Buffers::Buffers(const Graph& graph, LayoutTable& table, const NominalSizes& sizes,
                 const std::set<NodeId>& kept)
    : graph_(graph),
      table_(table),
      sizes_(sizes),
      kept_(kept),
      views_(graph.valueCount()),
      regions_(graph.regionCount()) {
  nodes_.reserve(graph.body().nodes.size());
  addRegion(RegionId::Body);
}

void Buffers::addRegion(RegionId region) {
  for (ValueId argument : graph_[region].arguments)
    views_[indexOf(argument)] = {argument, kRowMajor, region};
  for (NodeId id : graph_[region].nodes) {
    const Node& node = graph_[id];
    nodes_.emplace_back(id, region);
    for (RegionId inner : node.regions) {
      const RegionFacts& outer = (*this)[region];
      regions_[indexOf(inner)] = {region, outer.depth + 1, outer.runs * tripCount(node)};
      if (!node.def->groupsNodes) addRegion(inner);
    }
    const std::optional<View> view = viewThrough(id);
    for (ValueId result : node.results) {
      views_[indexOf(result)] =
          view.value_or(View{.root = result, .isOfConstant = reaxis::isConstant(node)});
      views_[indexOf(result)].region = region;
    }
  }
}

std::optional<View> Buffers::viewThrough(NodeId id) {
  const Node& node = graph_[id];
  if (!node.def->isView || node.operands.size() != 1) return std::nullopt;
  const auto axisOrder = traitsOf(*node.def).axisOrder;
  const bool isReshape = axisOrder == nullptr;
  if (!isReshape && kept_.contains(id)) return std::nullopt;
  const Type& source = graph_[node.operands[0]].type;
  const Dims& shape = graph_[node.results[0]].type.shape;
  if (!source.ranked || !hasLayouts(source.shape) || product(shape) != product(source.shape))
    return std::nullopt;

  View view = (*this)[node.operands[0]];
  view.reshaped = view.reshaped || isReshape;
  if (isReshape) return view;
  const std::optional<LayoutId> layout =
      table_.then(view.layout, table_.intern(Layout::transposed(source.shape, axisOrder(node))));
  if (!layout) return std::nullopt;
  view.layout = *layout;
  return view;
}

double Buffers::tripCount(const Node& node) const {
  constexpr double kUnknownTrips = 16;
  const auto hook = traitsOf(*node.def).tripCount;
  if (hook == nullptr) return 1;
  const Dim limit = hook(graph_.op(node));
  const double trips = limit.isUnknown() ? kUnknownTrips : sizes_.of(limit);
  // A huge limit stands for "until the condition fails".
  return trips >= INT32_MAX ? kUnknownTrips : std::max(trips, 2.0);
}

}  // namespace reaxis::layout
