#include "passes/layout/ports.h"

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/layout/pins.h"

namespace reaxis::layout {
namespace {

void seedChannelAxes(const Op& op, const Node& node, std::vector<int>& channelAxes) {
  const std::optional<NamedLayout> layout = dataLayoutOf(op);
  if (!layout || layout->isBlocked()) return;
  const auto channels = static_cast<int>(inverted(layout->sourceAxes())[1]);
  channelAxes[indexOf(node.operands[0])] = channels;
  channelAxes[indexOf(node.results[0])] = channels;
}

/// An identity, or a transpose of a single channel in the way that exporters write it.
std::optional<AxisRule> reshapeRule(const Op& op) {
  if (op.rank(0) < 3) return std::nullopt;
  const Ints same = countUp(0, op.rank(0));
  const Ints toLast =
      NamedLayout("NHWC", "NC").withSpatialRank(std::min(op.rank(0) - 2, 3)).sourceAxes();
  for (const Ints& perm : {same, toLast, inverted(toLast)}) {
    if (permuted(op.shape(0), perm) != op.results[0].shape || perm.size() != same.size() ||
        reorders(op.shape(0), perm))
      continue;
    AxisRule rule = AxisRule::carried(op.rank(0));
    rule.results[0].labels = {perm.begin(), perm.end()};
    return rule;
  }
  return std::nullopt;
}

/// Hands the channel axis of one port of a node on to those that have none yet.
void shareChannelAxis(const Graph& graph, const Node& node, std::vector<int>& channelAxes) {
  const Op op = graph.op(node);
  if (isSpatial(*op.def)) return seedChannelAxes(op, node, channelAxes);
  const std::optional<AxisRule> rule = node.is("reshape") ? reshapeRule(op) : axisRuleOf(op);
  if (!rule) return;
  std::vector<std::pair<ValueId, const std::vector<int>*>> ports;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    if (i < rule->operands.size() && rule->operands[i].labels)
      ports.emplace_back(node.operands[i], &*rule->operands[i].labels);
  }
  for (size_t i = 0; i < node.results.size(); ++i) {
    if (rule->results[i].labels) ports.emplace_back(node.results[i], &*rule->results[i].labels);
  }
  const auto known = std::ranges::find_if(
      ports, [&](const auto& port) { return channelAxes[indexOf(port.first)] >= 0; });
  if (known == ports.end()) return;
  const int label = (*known->second)[channelAxes[indexOf(known->first)]];
  for (const auto& [value, labels] : ports) {
    const auto axis = std::ranges::find(*labels, label);
    if (channelAxes[indexOf(value)] < 0 && axis != labels->end())
      channelAxes[indexOf(value)] = static_cast<int>(axis - labels->begin());
  }
}

class PortFinder {
 public:
  PortFinder(const Graph& graph, bool isInput, const std::vector<int>& channelAxes, Strings& notes)
      : graph_(graph),
        isInput_(isInput),
        channelAxes_(channelAxes),
        notes_(notes),
        ports_(isInput ? graph.inputs : graph.outputs),
        kind_(isInput ? "input" : "output") {}

  void addChanges(const std::vector<PortLayout>& wishes, std::vector<PortChange>& changes) const {
    Strings names;
    for (const Port& port : ports_) names.push_back(port.name);
    const PortLayout* general = nullptr;
    for (const PortLayout& wish : wishes) {
      if (wish.name.empty()) general = &wish;
      check(wish.name.empty() || contains(names, wish.name),
            "no {0} is named `{1}`; the {0}s are: {2}", kind_, wish.name, fmt::join(names, ", "));
    }
    const size_t before = changes.size();
    for (size_t i = 0; i < ports_.size(); ++i) {
      const auto named = std::ranges::find(wishes, names[i], &PortLayout::name);
      const PortLayout* wish = named != wishes.end() ? &*named : general;
      if (wish == nullptr) continue;
      if (std::optional<PortChange> change = changeOf(i, *wish))
        changes.push_back(std::move(*change));
    }
    if (general != nullptr && changes.size() == before)
      notes_.push_back(fmt::format("No {} looks like an image, so none was changed.", kind_));
  }

 private:
  std::optional<PortChange> changeOf(size_t position, const PortLayout& wish) const {
    const Port& port = ports_[position];
    const ValueId value = (isInput_ ? graph_.body().arguments : graph_.body().results)[position];
    const Type& type = graph_[value].type;
    std::optional<NamedLayout> current = imageLayout(type, channelAxes_[indexOf(value)]);
    if (wish.name.empty() && (!current || port.fallback)) return std::nullopt;
    if (!current) {
      current = imageLayout(type, 1);
      check(current.has_value(), "expected {} `{}` to have rank 3 to 5 for a layout, found {}",
            kind_, port.name, type);
      notes_.push_back(fmt::format("Nothing shows the layout of {} `{}`, so it was taken to be {}.",
                                   kind_, port.name, current->name()));
    }
    PortChange change{isInput_, position, *current};
    for (const std::string& name :
         wish.layout == "auto" ? Strings{"NCHW", "NHWC"} : Strings{wish.layout}) {
      change.choices.push_back(NamedLayout(name, "NC").withSpatialRank(current->spatialRank()));
      check(relayout(type, *current, change.choices.back()).has_value(),
            "layout {} does not fit {} `{}` of type {}", name, kind_, port.name, type);
    }
    return change;
  }

  const Graph& graph_;
  bool isInput_;
  const std::vector<int>& channelAxes_;
  Strings& notes_;
  const std::vector<Port>& ports_;
  std::string_view kind_;
};

}  // namespace

std::vector<int> findChannelAxes(const Graph& graph) {
  std::vector<int> channelAxes(graph.valueCount(), -1);
  const auto share = [&](NodeId id) { shareChannelAxis(graph, graph[id], channelAxes); };
  std::vector<NodeId> nodes;
  graph.forEachNode([&](NodeId id) { nodes.push_back(id); });
  std::ranges::for_each(nodes, share);
  std::for_each(nodes.rbegin(), nodes.rend(), share);
  std::ranges::for_each(nodes, share);
  return channelAxes;
}

std::optional<NamedLayout> imageLayout(const Type& type, int channelAxis) {
  if (type.rank() < 3 || type.rank() > 5 || (channelAxis != 1 && channelAxis != type.rank() - 1))
    return std::nullopt;
  return NamedLayout(channelAxis == 1 ? "NCHW" : "NHWC", "NC").withSpatialRank(type.rank() - 2);
}

std::vector<PortChange> findPortChanges(const Graph& graph, const LayoutOptions& options,
                                        Strings& notes) {
  std::vector<PortChange> changes;
  if (options.inputs.empty() && options.outputs.empty()) return changes;
  const std::vector<int> channelAxes = findChannelAxes(graph);
  PortFinder(graph, true, channelAxes, notes).addChanges(options.inputs, changes);
  PortFinder(graph, false, channelAxes, notes).addChanges(options.outputs, changes);
  return changes;
}

void finishPortChange(Graph& graph, const PortChange& change, std::optional<int> choice,
                      LayoutReport& report) {
  Port& port = (change.isInput ? graph.inputs : graph.outputs)[change.position];
  const NamedLayout& layout = choice ? change.choices[*choice] : change.current;
  const Type& type = graph[change.value(graph)].type;
  if (port.fallback) port.fallback = layout.apply(change.current.undo(*port.fallback));
  if (port.declared && port.declared->rank() == change.current.rank() && !layout.isBlocked()) {
    port.declared =
        Type{port.declared->dtype, layout.apply(change.current.undo(port.declared->shape))};
  } else {
    port.declared.reset();
  }
  if (layout.name() != change.current.name()) {
    report.changedPorts.push_back(
        {change.isInput, port.name, change.current.name(), layout.name()});
  }
  report.notes.push_back(fmt::format("{} `{}` is {}{}: {}.", change.isInput ? "Input" : "Output",
                                     port.name,
                                     layout.name() == change.current.name() ? "still " : "now ",
                                     layout.name(), port.declared.value_or(type)));
}

}  // namespace reaxis::layout
