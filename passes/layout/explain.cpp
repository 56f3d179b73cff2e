#include "passes/layout/explain.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/rewrite/walk.h"
#include "core/support/check.h"
#include "passes/layout/explain_demand.h"
#include "passes/layout/pins.h"

namespace reaxis::layout {
namespace {

class ConflictFinder {
 public:
  ConflictFinder(const Graph& graph, Context& context, const Plan& plan)
      : graph_(graph),
        context_(context),
        plan_(plan),
        tracer_(graph, plan, context),
        namer_(graph, context, plan),
        sealers_(graph.nodeCount(), NodeId::None) {
    for (const auto& entry : plan.buffers().nodes()) {
      if (!graph[entry.first].def->groupsNodes) continue;
      for (RegionId region : graph[entry.first].regions)
        graph.forEachNode([&](NodeId inner) { sealers_[indexOf(inner)] = entry.first; }, region);
    }
  }

  std::vector<Conflict> run() const {
    constexpr size_t kLeastReach = 1024;
    constexpr size_t kVisitsPerSite = 64;
    const std::vector<NodeId> transposes = findMovingTransposes(graph_, context_.sizes);
    std::vector<Conflict> conflicts;
    for (NodeId id : transposes) {
      // All traces together stay linear in the size of the graph.
      const size_t reach = kVisitsPerSite * plan_.sites().all.size() / transposes.size();
      conflicts.push_back(conflictAt(id, std::max(reach, kLeastReach)));
    }
    return conflicts;
  }

 private:
  struct Side {
    Culprit culprit;
    Demand demand;
  };

  Conflict conflictAt(NodeId id, size_t reach) const {
    const Node& node = graph_[id];
    const Type& type = graph_[node.operands[0]].type;
    auto [from, to] = sidesOf(id, reach);
    return {id,
            {tensorName(node), type, graph_.op(node).ints("perm"),
             wholeBytes(context_.sizes.bytes(type)), std::move(from.demand), std::move(to.demand),
             0, timeOf(graph_.op(node))},
            {from.culprit, to.culprit}};
  }

  std::optional<double> timeOf(const Op& transpose) const {
    if (!context_.target.isTimed()) return std::nullopt;
    const std::optional<Target::Price> price = context_.priceOf(transpose, transpose);
    return price ? std::optional(price->time * context_.target.timePerByte()) : std::nullopt;
  }

  std::pair<Side, Side> sidesOf(NodeId id, size_t reach) const {
    const Node& node = graph_[id];
    if (const NodeId sealer = sealers_[indexOf(id)]; sealer != NodeId::None) {
      return {side({sealer}, "region", "calls a function that it does not pay to inline"),
              side({id}, "region", "is part of that function")};
    }
    if (!plan_.buffers().isView(node)) {
      const NodeId producer = graph_[node.operands[0]].producer;
      return {side({producer == NodeId::None ? id : producer}, "axes",
                   "has axes that cut across those of the data"),
              side({id}, "axes", "then gives an order that no layout describes")};
    }
    const ValueId root = plan_.buffers()[node.results[0]].root;
    const LayoutId read = tracer_.destinationOf(node.results[0]);
    return {traced(id, root, kRowMajor, read, reach), traced(id, root, read, kRowMajor, reach)};
  }

  Side traced(NodeId id, ValueId root, LayoutId from, LayoutId to, size_t reach) const {
    if (const std::optional<Obstacle> obstacle = tracer_.trace(root, from, to, reach))
      return {namer_.culpritOf(obstacle->use.site), namer_.demandOf(*obstacle)};
    const std::vector<SiteUse>& uses = tracer_.usesIn(root, from);
    return side(uses.empty() ? Culprit{id} : namer_.culpritOf(uses[0].site), "search",
                "could take the other order, but the solver found no gain in it");
  }

  Side side(const Culprit& culprit, std::string kind, std::string need) const {
    return {culprit, {std::move(kind), namer_.subjectOf(culprit), std::move(need)}};
  }

  /// Values that the conversion added have no names, so this looks back through views for one.
  std::string tensorName(const Node& transpose) const {
    ValueId value = transpose.operands[0];
    while (graph_[value].name.empty() && graph_[value].producer != NodeId::None) {
      const Node& producer = graph_[graph_[value].producer];
      if (!producer.def->isView) break;
      value = producer.operands[0];
    }
    return graph_[graph_[value].name.empty() ? transpose.results[0] : value].name;
  }

  const Graph& graph_;
  Context& context_;
  const Plan& plan_;
  Tracer tracer_;
  DemandNamer namer_;
  /// For each node, the call that hides it from the solver.
  std::vector<NodeId> sealers_;
};

/// All that is said of a conflict, apart from names.
std::string likenessOf(const Graph& graph, const Conflict& conflict) {
  const KeptTranspose& kept = conflict.transpose;
  std::string likeness =
      fmt::format("{} {} {} {}", kept.type, kept.perm, kept.from.need, kept.to.need);
  for (const Culprit& culprit : conflict.culprits) {
    if (culprit.node == NodeId::None) continue;
    likeness += ' ' + graph[culprit.node].def->name + ' ' + graph[culprit.node].origin.kind;
  }
  return likeness;
}

std::vector<Conflict> grouped(const Graph& graph, std::vector<Conflict> conflicts) {
  std::vector<std::vector<Conflict>> groups;
  std::map<std::string, size_t> numbers;
  for (Conflict& conflict : conflicts) {
    const auto [entry, isNew] = numbers.try_emplace(likenessOf(graph, conflict), groups.size());
    if (isNew) groups.emplace_back();
    groups[entry->second].push_back(std::move(conflict));
  }
  std::ranges::stable_sort(groups, std::greater(), [](const std::vector<Conflict>& group) {
    return static_cast<double>(group.size()) * static_cast<double>(group[0].transpose.bytes);
  });
  conflicts.clear();
  for (int number = 0; number < std::ssize(groups); ++number) {
    for (Conflict& conflict : groups[number])
      conflicts.emplace_back(std::move(conflict)).transpose.group = number;
  }
  return conflicts;
}

/// Blocked data has no one channel axis, so its name is handed on from op to op.
void nameBlockedResults(const Graph& graph, const Node& node, Strings& names) {
  if (node.operands.empty() || node.operands[0] == ValueId::None || node.results.empty()) return;
  std::string& operand = names[indexOf(node.operands[0])];
  if (const auto layout = dataLayoutOf(graph.op(node)); layout && layout->isBlocked())
    operand = layout->name();
  const bool keepsAxes = node.def->axes && !node.def->isView &&
                         graph[node.results[0]].type.rank() == graph[node.operands[0]].type.rank();
  if (keepsAxes) names[indexOf(node.results[0])] = operand;
}

}  // namespace

Diagnosis diagnose(const Graph& graph, LayoutOptions options) {
  if (!options.target) options.target = std::make_shared<Target>();
  Context context(graph, options);
  Menus menus(context);
  const Plan plan(graph, context, menus, {});

  Diagnosis diagnosis{grouped(graph, ConflictFinder(graph, context, plan).run())};
  for (const Site& site : plan.sites().all) diagnosis.candidates += std::ssize(site.candidates);
  const solver::Cost gap =
      plan.currentCost().value_or(plan.solution().cost) - plan.solution().lowerBound;
  diagnosis.gapBytes = std::max<solver::Cost>(gap, 0) / kCostPerByte;
  constexpr int kCheapPlansPerAllowance = 3;
  diagnosis.isCostly =
      context.work > planAllowance(plan.sites().all.size()) / kCheapPlansPerAllowance;
  return diagnosis;
}

Strings nameLayouts(const Graph& graph) {
  Strings names(graph.valueCount());
  graph.forEachNode([&](NodeId id) { nameBlockedResults(graph, graph[id], names); });
  const std::vector<int> channelAxes = findChannelAxes(graph);
  for (size_t i = 0; i < names.size(); ++i) {
    const auto layout = imageLayout(graph[static_cast<ValueId>(i)].type, channelAxes[i]);
    if (layout && names[i].empty()) names[i] = layout->name();
  }
  return names;
}

}  // namespace reaxis::layout
