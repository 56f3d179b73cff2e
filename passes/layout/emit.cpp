#include "passes/layout/emit.h"

#include "core/eval/fold.h"
#include "core/ir/op_traits.h"
#include "core/rewrite/walk.h"
#include "core/support/check.h"
#include "passes/layout/holdings.h"

namespace reaxis::layout {
namespace {

class Emitter {
 public:
  Emitter(Graph& graph, Context& context, const Plan& plan)
      : graph_(graph), context_(context), plan_(plan), holdings_(graph, context, plan) {}

  void run() {
    Region& body = graph_.body();
    holdings_.setOpen(RegionId::Body, true);
    for (size_t i = 0; i < body.arguments.size(); ++i) body.arguments[i] = defineArgument({i, 0});
    emitNodes(RegionId::Body);
    for (size_t i = 0; i < body.results.size(); ++i)
      body.results[i] = read({plan_.sites().firstOutput + i, 0});
  }

 private:
  /// One use of one site.
  struct Slot {
    size_t site;
    int port;
  };

  const Use& useOf(Slot slot) const { return plan_.sites().all[slot.site].uses[slot.port]; }
  LayoutId layoutOf(Slot slot) const { return plan_.chosen(slot.site).layouts[slot.port]; }

  const Type& typeOf(Slot slot) const {
    const Option* option = plan_.chosen(slot.site).option;
    return option != nullptr ? option->arrangement.type(slot.port) : graph_[useOf(slot).value].type;
  }

  ValueId read(Slot slot) {
    return holdings_.read(useOf(slot), layoutOf(slot), typeOf(slot).shape);
  }

  ValueId defineArgument(Slot slot) {
    const ValueId old = useOf(slot).value;
    const bool same = layoutOf(slot) == kRowMajor && typeOf(slot) == graph_[old].type;
    const ValueId argument = same ? old : graph_.addValue({typeOf(slot), graph_[old].name});
    holdings_.noteWritten(old, layoutOf(slot), argument);
    return argument;
  }

  void emitNodes(RegionId region) {
    const std::vector<NodeId> old = std::exchange(graph_[region].nodes, {});
    graph_[region].nodes.reserve(old.capacity());
    for (NodeId id : old) {
      const Node& node = graph_[id];
      if (plan_.buffers().isView(node)) {
        if (holdings_.keepView(node, region)) graph_[region].nodes.push_back(id);
      } else if (!node.regions.empty() && !node.def->groupsNodes) {
        emitControlFlow(id, region);
      } else if (const Option* option = isConstant(node) ? nullptr : optionFor(id);
                 option != nullptr && option->changes > 0) {
        emitRearranged(id, region, *option);
      } else {
        for (ValueId& operand : graph_[id].operands)
          operand = holdings_.readAsItWas({operand, region});
        keep(id, region);
      }
    }
  }

  void keep(NodeId id, RegionId region) {
    graph_[region].nodes.push_back(id);
    for (ValueId result : graph_[id].results) holdings_.noteWritten(result, kRowMajor, result);
  }

  /// A layout leaves open where unit axes go. They follow the largest operand, to save a reshape.
  const Option* optionFor(NodeId id) const {
    const size_t number = plan_.sites().ofNode[indexOf(id)];
    const Site& site = plan_.sites().all[number];
    const Candidate& chosen = plan_.chosen(number);
    if (chosen.option == nullptr) return nullptr;
    const Option* option = chosen.option;
    double largest = 0;
    for (int port = 0; port < static_cast<int>(site.reads); ++port) {
      const ValueId value = site.uses[port].value;
      const Dims* shape =
          value == ValueId::None ? nullptr : holdings_.writtenShape(value, chosen.layouts[port]);
      if (shape == nullptr || context_.sizes.bytes(graph_[value].type) <= largest) continue;
      largest = context_.sizes.bytes(graph_[value].type);
      option = &site.menu->shapedLike(*chosen.option, port, *shape);
    }
    return option;
  }

  void emitRearranged(NodeId id, RegionId region, const Option& option) {
    const size_t site = plan_.sites().ofNode[indexOf(id)];
    const Arrangement& arrangement = option.arrangement;
    Node node = graph_[id];
    // Its menu may be that of an op with other coefficients.
    if (!hasOnlyCoefficients(*node.def)) node.attributes = arrangement.op.attributes;
    for (int port = 0; port < std::ssize(node.operands); ++port) {
      ValueId& operand = node.operands[port];
      if (operand == ValueId::None) continue;
      operand =
          holdings_.read(useOf({site, port}), layoutOf({site, port}), arrangement.type(port).shape);
      if (arrangement.listOrders[port].empty()) continue;
      const int axis = node.def->axes(arrangement.op).operands[port].listAxis.value();
      operand = reorderList(Builder(graph_, region), operand, axis, arrangement.listOrders[port]);
    }
    std::vector<LayoutId> layouts;
    for (int i = 0; i < std::ssize(node.results); ++i)
      layouts.push_back(layoutOf({site, arrangement.op.operandCount() + i}));
    replace(id, region, std::move(node), arrangement.op.results, layouts);
  }

  ValueId reorderList(Builder builder, ValueId list, int axis, const Ints& order) {
    const ValueId gathered =
        builder.add("gather", {list, builder.list(toDims(order))}, {{"axis", axis}});
    const Replacement folded = foldNode(builder, graph_[graph_[gathered].producer], 0);
    return folded ? folded->front() : gathered;
  }

  void replace(NodeId id, RegionId region, Node node, const std::vector<Type>& types,
               const std::vector<LayoutId>& layouts) {
    ValueIds results;
    try {
      results = Builder(graph_, region).insert(std::move(node), types);
    } catch (const Error& error) {
      throw InternalError(fmt::format("an axis rule does not match its op: {}", error.what()));
    }
    for (size_t i = 0; i < results.size(); ++i) {
      const ValueId old = graph_[id].results[i];
      graph_[results[i]].name = graph_[old].name;
      holdings_.noteWritten(old, layouts[i], results[i]);
    }
  }

  /// The slots of a control-flow node's values; those in no chain have none.
  struct ChainSlots {
    std::map<int, Slot> operands;
    std::map<std::pair<int, int>, Slot> yields;
    std::map<ValueId, Slot> defined;
  };

  ChainSlots chainSlots(NodeId id) const {
    ChainSlots slots;
    size_t site = plan_.sites().ofNode[indexOf(id)];
    for (const ValueChain& chain : valueChains(graph_, graph_[id])) {
      int port = 0;
      for (int operand : chain.operands) slots.operands[operand] = {site, port++};
      for (const ValueChain::Yield& yield : chain.yields)
        slots.yields[{yield.region, yield.position}] = {site, port++};
      for (ValueId value : chain.defined) slots.defined[value] = {site, port++};
      ++site;
    }
    return slots;
  }

  void emitControlFlow(NodeId id, RegionId region) {
    const ChainSlots slots = chainSlots(id);
    Node node = graph_[id];
    for (int i = 0; i < std::ssize(node.operands); ++i) {
      node.operands[i] = slots.operands.contains(i)
                             ? read(slots.operands.at(i))
                             : holdings_.readAsItWas({node.operands[i], region});
    }
    for (int i = 0; i < std::ssize(node.regions); ++i) emitInnerRegion(node.regions[i], i, slots);
    std::vector<Type> types;
    std::vector<LayoutId> layouts;
    for (ValueId result : node.results) {
      const auto slot = slots.defined.find(result);
      types.push_back(slot != slots.defined.end() ? typeOf(slot->second) : graph_[result].type);
      layouts.push_back(slot != slots.defined.end() ? layoutOf(slot->second) : kRowMajor);
    }
    replace(id, region, std::move(node), types, layouts);
  }

  void emitInnerRegion(RegionId id, int number, const ChainSlots& slots) {
    Region& region = graph_[id];
    holdings_.setOpen(id, true);
    for (ValueId& argument : region.arguments) {
      const auto slot = slots.defined.find(argument);
      if (slot == slots.defined.end()) {
        holdings_.noteWritten(argument, kRowMajor, argument);
      } else {
        argument = defineArgument(slot->second);
      }
    }
    emitNodes(id);
    for (int i = 0; i < std::ssize(region.results); ++i) {
      const auto slot = slots.yields.find({number, i});
      region.results[i] = slot != slots.yields.end()
                              ? read(slot->second)
                              : holdings_.readAsItWas({region.results[i], id});
    }
    holdings_.setOpen(id, false);
  }

  Graph& graph_;
  Context& context_;
  const Plan& plan_;
  Holdings holdings_;
};

}  // namespace

void applyPlan(Graph& graph, Context& context, const Plan& plan) {
  Emitter(graph, context, plan).run();
}

}  // namespace reaxis::layout
