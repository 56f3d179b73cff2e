#include "passes/layout/holdings.h"

#include "core/ir/op_traits.h"
#include "core/support/check.h"
#include "passes/layout/conversion.h"

namespace reaxis::layout {

Holdings::Holdings(Graph& graph, Context& context, const Plan& plan)
    : graph_(graph),
      context_(context),
      buffers_(plan.buffers()),
      holders_(graph.valueCount()),
      kept_(graph.valueCount()),
      inherited_(graph.valueCount()),
      open_(graph.regionCount()),
      conversions_(graph.valueCount()) {
  planConversions(plan);
}

RegionId* Holdings::plannedRegion(ValueId root, LayoutId layout) {
  for (Conversion& conversion : conversions_[indexOf(root)]) {
    if (conversion.layout == layout) return &conversion.region;
  }
  return nullptr;
}

void Holdings::planConversions(const Plan& plan) {
  for (size_t s = 0; s < plan.sites().all.size(); ++s) {
    const Site& site = plan.sites().all[s];
    for (size_t i = 0; i < site.reads; ++i) {
      if (site.uses[i].value == ValueId::None) continue;
      const ValueId root = buffers_[site.uses[i].value].root;
      const RegionId home = buffers_[root].region;
      RegionId region = buffers_.isConstant(root) ? home : site.uses[i].region;
      while (buffers_[region].runs > buffers_[home].runs) region = buffers_[region].parent;
      const LayoutId layout = plan.chosen(s).layouts[i];
      if (plannedRegion(root, layout) == nullptr)
        conversions_[indexOf(root)].push_back({layout, region});
      RegionId& common = *plannedRegion(root, layout);
      while (common != region) {
        RegionId& deeper = buffers_[common].depth > buffers_[region].depth ? common : region;
        deeper = buffers_[deeper].parent;
      }
    }
  }
}

void Holdings::noteWritten(ValueId root, LayoutId layout, ValueId holder) {
  holders_[indexOf(root)] = {{layout, holder, buffers_[root].region}};
  kept_[indexOf(root)] = holder == root;
  noteMove(root, layout, holder);
}

void Holdings::noteMove(ValueId root, LayoutId layout, ValueId holder) {
  std::shared_ptr<const Journal::Order>& order = orders_[layout];
  if (!order && layout != kRowMajor)
    order = std::make_shared<Journal::Order>(Journal::Order{context_.table[layout]});
  Journal::note(graph_, root, holder, order);
}

bool Holdings::keepView(const Node& node, RegionId region) {
  const ValueId result = node.results[0];
  const View& view = buffers_[result];
  if (!kept_[indexOf(node.operands[0])]) return false;
  if (movesData(graph_, node)) {
    const RegionId* planned = plannedRegion(view.root, view.layout);
    const bool isPlanned = planned != nullptr && *planned == region;
    if (!isPlanned || buffers_.isConstant(result) ||
        find(view.root, view.layout, nullptr) != nullptr ||
        graph_[result].type.rank() > context_.target.maxTransposeRank()) {
      return false;
    }
  }
  kept_[indexOf(result)] = true;
  if (find(view.root, view.layout, &graph_[result].type.shape) == nullptr)
    holders_[indexOf(view.root)].push_back({view.layout, result, region});
  return true;
}

const Holdings::Holder* Holdings::find(ValueId root, LayoutId layout, const Dims* shape) {
  Holders& holders = holders_[indexOf(root)];
  const auto isClosed = [&](const Holder& holder) { return !open_[indexOf(holder.region)]; };
  holders.erase(std::remove_if(holders.begin(), holders.end(), isClosed), holders.end());
  const auto found = std::ranges::find_if(holders, [&](const Holder& holder) {
    return holder.layout == layout &&
           (shape == nullptr || graph_[holder.value].type.shape == *shape);
  });
  return found == holders.end() ? nullptr : &*found;
}

ValueId Holdings::read(const Use& use, LayoutId layout, const Dims& shape) {
  const View& view = buffers_[use.value];
  const bool asItWas = layout == view.layout && shape == graph_[use.value].type.shape;
  if (asItWas && kept_[indexOf(use.value)]) return use.value;

  const size_t firstNewValue = graph_.valueCount();
  const ValueId value = findOrMake(view.root, layout, shape, use.region);
  if (!asItWas || use.value == view.root) return value;
  Journal::note(graph_, use.value, value);
  if (indexOf(value) >= firstNewValue) inheritNames(use.value, value);
  return value;
}

ValueId Holdings::findOrMake(ValueId root, LayoutId layout, const Dims& shape, RegionId region) {
  if (const Holder* exact = find(root, layout, &shape)) return exact->value;
  const Holder* other = buffers_.isConstant(root) ? nullptr : find(root, layout, nullptr);
  if (other == nullptr) return convert(root, layout, shape);
  const ValueId value = Builder(graph_, region).reshape(other->value, shape);
  holders_[indexOf(root)].push_back({layout, value, region});
  return value;
}

ValueId Holdings::readAsItWas(const Use& use) {
  return use.value == ValueId::None
             ? use.value
             : read(use, buffers_[use.value].layout, graph_[use.value].type.shape);
}

ValueId Holdings::convert(ValueId root, LayoutId layout, const Dims& shape) {
  const RegionId* region = plannedRegion(root, layout);
  ensure(region != nullptr, "each conversion has been planned");
  Builder builder(graph_, *region);
  Holders& holders = holders_[indexOf(root)];
  ValueId value = ValueId::None;
  if (const Tensor* data = graph_.constant(root)) {
    value = builder.constant(reordered(*data, context_.table[layout], shape), graph_[root].name);
    noteMove(root, layout, value);
  } else {
    const int maxRank = context_.target.maxTransposeRank();
    value = emitConversion(builder, holders[0].value,
                           conversionSteps(context_.table, holders[0].layout, layout, maxRank),
                           shape, maxRank);
  }
  holders.push_back({layout, value, builder.region()});
  return value;
}

void Holdings::inheritNames(ValueId view, ValueId holder) {
  const Node& old = graph_[graph_[view].producer];
  Node& node = graph_[graph_[holder].producer];
  if (inherited_[indexOf(view)] || isConstant(node)) return;
  inherited_[indexOf(view)] = true;
  graph_[holder].name = graph_[view].name;
  if (!graph_[view].type.axisNames.empty())
    graph_[holder].type.axisNames = graph_[view].type.axisNames;
  if (node.def == old.def) node.origin = old.origin;
}

const Dims* Holdings::writtenShape(ValueId value, LayoutId layout) const {
  const View& view = buffers_[value];
  if (view.reshaped || buffers_.isConstant(value)) return nullptr;
  const Holder& written = holders_[indexOf(view.root)][0];
  return written.layout == layout ? &graph_[written.value].type.shape : nullptr;
}

}  // namespace reaxis::layout
