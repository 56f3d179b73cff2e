#include "passes/layout/sites.h"

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/rewrite/walk.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/layout/pins.h"

namespace reaxis::layout {
namespace {

class SiteFinder {
 public:
  SiteFinder(const Graph& graph, Context& context, Menus& menus, const Buffers& buffers,
             std::set<NodeId>& obstacles)
      : graph_(graph),
        context_(context),
        menus_(menus),
        buffers_(buffers),
        obstacles_(obstacles),
        channelAxes_(context.target.pricesLayouts() ? findChannelAxes(graph) : std::vector<int>()) {
  }

  Sites run(const std::vector<PortChange>& portChanges) {
    sites_.ofNode.resize(graph_.nodeCount());
    sites_.all.reserve(graph_.inputs.size() + buffers_.nodes().size() + graph_.outputs.size());
    addPorts(true, portChanges);
    for (const auto& entry : buffers_.nodes()) {
      const Node& node = graph_[entry.first];
      sites_.ofNode[indexOf(entry.first)] = sites_.all.size();
      if (buffers_.isView(node) || isConstant(node)) continue;
      withContext([&] { return describe(graph_, node); },
                  [&] { addNode(entry.first, entry.second); });
    }
    sites_.firstOutput = sites_.all.size();
    addPorts(false, portChanges);
    return std::move(sites_);
  }

 private:
  /// A site without a node of its own is given to menus as an opaque op with its types.
  Op standIn(const Site& site) const {
    Op op{&opNamed("opaque")};
    for (size_t i = 0; i < site.uses.size(); ++i) {
      const Type& type = graph_[site.uses[i].value].type;
      i < site.reads ? op.operands.push_back({type}) : op.results.push_back(type);
    }
    return op;
  }

  void addPorts(bool isInput, const std::vector<PortChange>& changes) {
    const ValueIds& values = isInput ? graph_.body().arguments : graph_.body().results;
    for (size_t position = 0; position < values.size(); ++position) {
      Site site{
          NodeId::None, RegionId::Body, {{values[position], RegionId::Body}}, isInput ? 0U : 1U};
      for (const PortChange& change : changes) {
        if (change.isInput == isInput && change.position == position)
          site.menu = portMenu(standIn(site), change);
      }
      add(std::move(site));
    }
  }

  Menu* portMenu(const Op& op, const PortChange& change) {
    std::vector<Arrangement> choices;
    for (const NamedLayout& layout : change.choices) {
      Arrangement& choice = choices.emplace_back(Arrangement::asIs(op));
      Type& type = change.isInput ? choice.op.results[0] : choice.op.operands[0].type;
      std::tie(choice.layouts[0], type) = relayout(type, change.current, layout).value();
    }
    return menus_.add(op, std::move(choices));
  }

  void addNode(NodeId id, RegionId region) {
    const Node& node = graph_[id];
    if (!node.regions.empty() && !node.def->groupsNodes) return addControlFlow(id, region);
    Site site{id, region, {}, node.operands.size()};
    for (ValueId operand : node.operands) site.uses.push_back({operand, region});
    for (ValueId result : node.results) site.uses.push_back({result, region});
    if (node.def->axes) site.menu = nodeMenu(node);
    add(std::move(site));
  }

  /// The integer kernel of a product with weights takes its data and gives its result in one order
  /// only. In any other, a runtime would dequantize the weights and compute in float.
  Strings flagsOfIntegerKernel(const Node& node) const {
    const auto dequantizeOf = [&](int operand) {
      return graph_.producer(buffers_[node.operands[operand]].root, "dequantize");
    };
    Strings flags;
    int weights = 0;
    for (const AttributeDef& attribute : node.def->attributes) {
      if (attribute.kind != AttributeKind::Transposed) continue;
      const Node* source =
          attribute.operands.empty() ? nullptr : dequantizeOf(attribute.operands[0]);
      if (!attribute.operands.empty() && source == nullptr) return {};
      const bool isWeight = source != nullptr && buffers_.isConstant(source->operands[0]);
      weights += isWeight ? 1 : 0;
      if (!isWeight) flags.push_back(attribute.name);
    }
    return weights > 0 ? flags : Strings{};
  }

  /// For each port; empty if the target has no use for them.
  Ints channelAxesOf(const Node& node) const {
    if (channelAxes_.empty()) return {};
    Ints axes;
    for (const ValueIds* ports : {&node.operands, &node.results}) {
      for (ValueId id : *ports)
        axes.push_back(id == ValueId::None ? -1 : channelAxes_[indexOf(id)]);
    }
    return axes;
  }

  /// A view of a constant has data too.
  Op opOf(const Node& node) const {
    Op op = graph_.op(node);
    for (int i = 0; i < op.operandCount(); ++i) {
      if (!op.has(i) || op.operands[i].data || !buffers_.isConstant(node.operands[i])) continue;
      const View& view = buffers_[node.operands[i]];
      op.operands[i].data =
          reordered(*graph_.constant(view.root), context_.table[view.layout], op.shape(i));
    }
    return op;
  }

  Signature signatureOf(const Node& node) const {
    const auto isViewOfConstant = [&](ValueId id) {
      return id != ValueId::None && buffers_.isConstant(id) && buffers_[id].root != id;
    };
    if (std::ranges::any_of(node.operands, isViewOfConstant))
      return {opOf(node), Signature::kNoElements};
    return {graph_, node, Signature::kNoElements};
  }

  Menu* nodeMenu(const Node& node) {
    Signature signature = signatureOf(node);
    if (isSpatial(*node.def)) return spatialMenu(node, std::move(signature));
    const Strings held = flagsOfIntegerKernel(node);
    const Ints channels = channelAxesOf(node);
    for (const std::string& flag : held) signature.add(flag);
    for (int64_t axis : channels) signature.add(axis);
    return menus_.find(*node.def, std::move(signature), [&] {
      Op op = opOf(node);
      AxisRule rule = axisRuleOf(op).value();
      return menus_.add(std::move(op), std::move(rule), held, channels);
    });
  }

  Menu* spatialMenu(const Node& node, Signature signature) {
    const Op op = opOf(node);
    const std::vector<OpLayouts> allowed = allowedLayouts(context_, graph_, node, op);
    for (const OpLayouts& layouts : allowed) {
      signature.add(layouts.data);
      signature.add(layouts.kernel);
    }
    return menus_.find(*node.def, std::move(signature), [&] {
      std::vector<Arrangement> choices;
      for (const OpLayouts& layouts : allowed) {
        const int rank = highestRank(choices.emplace_back(pinnedArrangement(op, layouts)).op);
        check(rank <= std::max(context_.target.maxRank(op), highestRank(op)),
              "{} would take {} axes, and the target allows {}", layouts.data, rank,
              context_.target.maxRank(op));
      }
      return menus_.add(op, std::move(choices));
    });
  }

  void addControlFlow(NodeId id, RegionId region) {
    const Node& node = graph_[id];
    // What no chain takes is struck from these, and stays as it is.
    ValueIds operands = node.operands;
    std::vector<ValueIds> yields;
    ValueIds defined = node.results;
    for (RegionId inner : node.regions) {
      yields.push_back(graph_[inner].results);
      defined.insert(defined.end(), graph_[inner].arguments.begin(), graph_[inner].arguments.end());
    }
    for (const ValueChain& chain : valueChains(graph_, node)) {
      Site site{id, region};
      for (int i : chain.operands)
        site.uses.push_back({std::exchange(operands[i], ValueId::None), region});
      for (const ValueChain::Yield& yield : chain.yields) {
        site.uses.push_back({std::exchange(yields[yield.region][yield.position], ValueId::None),
                             node.regions[yield.region]});
      }
      site.reads = site.uses.size();
      for (ValueId value : chain.defined) {
        site.uses.push_back({value, buffers_[value].region});
        std::erase(defined, value);
      }
      site.menu = chainMenu(site, chain.stacked);
      add(std::move(site));
    }
    Site rest{id, region};
    for (ValueId operand : operands) rest.uses.push_back({operand, region});
    for (size_t i = 0; i < yields.size(); ++i) {
      for (ValueId yield : yields[i]) rest.uses.push_back({yield, node.regions[i]});
    }
    rest.reads = rest.uses.size();
    for (ValueId value : defined) rest.uses.push_back({value, buffers_[value].region});
    add(std::move(rest));
  }

  Menu* chainMenu(const Site& site, bool stacked) {
    const Op op = standIn(site);
    const auto isStack = [&](const Use& use) { return stacked && use.region == site.region; };
    const int rank = graph_[site.uses[0].value].type.rank() - (isStack(site.uses[0]) ? 1 : 0);
    // Label 0 counts the iterations.
    AxisRule rule = AxisRule::carried(rank + 1, 0, 0);
    rule.labels[0] = {Role::Touched, 1, Place::First};
    for (size_t i = 0; i < site.uses.size(); ++i) {
      const Type& type = graph_[site.uses[i].value].type;
      const int first = isStack(site.uses[i]) ? 0 : 1;
      if (!type.ranked || type.rank() != rank + 1 - first) return nullptr;
      (i < site.reads ? rule.operands : rule.results).push_back(AxisRule::run(first, type.rank()));
    }
    return menus_.add(op, std::move(rule));
  }

  void add(Site added) {
    static const Options kOnlyAsItIs = {nullptr};
    Site& site = sites_.all.emplace_back(std::move(added));
    const Options& options = site.menu != nullptr ? site.menu->initial() : kOnlyAsItIs;
    for (const Option* option : options) {
      if (sites_.addCandidate(site, option, buffers_, context_.table)) continue;
      if (option == options.front() || site.node == NodeId::None) noteObstacles(site, *option);
    }
  }

  void noteObstacles(const Site& site, const Option& option) {
    for (size_t i = 0; i < site.reads; ++i) {
      ValueId value = site.uses[i].value;
      if (value == ValueId::None || context_.table.then(buffers_[value].layout, option.layouts[i]))
        continue;
      while (!movesData(graph_, graph_[graph_[value].producer]))
        value = graph_[graph_[value].producer].operands[0];
      obstacles_.insert(graph_[value].producer);
    }
  }

  const Graph& graph_;
  Context& context_;
  Menus& menus_;
  const Buffers& buffers_;
  std::set<NodeId>& obstacles_;
  std::vector<int> channelAxes_;
  Sites sites_;
};

}  // namespace

Sites findSites(const Graph& graph, Context& context, Menus& menus, const Buffers& buffers,
                const std::vector<PortChange>& portChanges, std::set<NodeId>& obstacles) {
  return SiteFinder(graph, context, menus, buffers, obstacles).run(portChanges);
}

bool Sites::addCandidate(Site& site, const Option* option, const Buffers& buffers,
                         LayoutTable& table) {
  const auto isViewed = [&](const Use& use) {
    return use.value != ValueId::None && buffers[use.value].layout != kRowMajor;
  };
  if (option != nullptr && std::ranges::none_of(site.uses, isViewed)) {
    site.candidates.push_back({option, option->layouts});
    return true;
  }
  std::vector<LayoutId> layouts(site.uses.size());
  for (size_t i = 0; i < site.uses.size(); ++i) {
    if (site.uses[i].value == ValueId::None) continue;
    const std::optional<LayoutId> layout = table.then(
        buffers[site.uses[i].value].layout, option != nullptr ? option->layouts[i] : kRowMajor);
    if (!layout) return false;
    layouts[i] = *layout;
  }
  site.candidates.push_back({option, ownLayouts.emplace_front(std::move(layouts))});
  return true;
}

}  // namespace reaxis::layout
