#include "passes/legalize/outlook.h"

#include <algorithm>

#include "passes/target/limits.h"

namespace reaxis::legalization {
namespace {

constexpr int kDeepestTrial = 5;
constexpr int kNodesPerTrial = 2000;

bool readsOnlyConstants(const Graph& graph, const Node& node) {
  return std::ranges::all_of(node.operands, [&](ValueId id) {
    return id == ValueId::None || graph.constant(id) != nullptr;
  });
}

}  // namespace

const Decomposition* Planner::bestFor(Builder& builder, const Node& node,
                                      const std::vector<Target::Limit>& limits) {
  nodesLeft_ = kNodesPerTrial;
  return choose(builder, node, limits, 0, stage_).decomposition;
}

Outlook Planner::outlookOf(Builder& builder, const Node& node) {
  nodesLeft_ = kNodesPerTrial;
  return ofNode(builder, node, 0);
}

Outlook Planner::ofNode(Builder& builder, const Node& node, int depth) {
  const Graph& graph = builder.graph();
  // Constants are folded, and a reshape merges with those around it, whatever its rank.
  if (readsOnlyConstants(graph, node) || node.is("reshape")) return {};
  std::vector<Target::Limit> limits = target_.limitsOn(graph, node);
  // Layouts are for the solver to mend.
  if (stage_ != Stage::AfterLayout)
    std::erase_if(limits, [](const Target::Limit& limit) { return limit.on == "layout"; });
  const Strings ofFormat = namesOf(limits, false);
  for (const Decomposition& decomposition : allDecompositions()) {
    if (!lifts(decomposition, ofFormat, stage_, Stage::AfterLayout, graph, node)) continue;
    if (const auto parts = ofParts(decomposition, builder, node, depth)) return *parts;
  }
  Outlook outlook = choose(builder, node, limits, depth, Stage::AfterLayout).outlook;
  const bool isRefused = std::ranges::any_of(
      limits, [](const Target::Limit& limit) { return !limit.fallsBack && !limit.reason.empty(); });
  outlook.fits = outlook.fits && !isRefused;
  return outlook;
}

std::optional<Outlook> Planner::ofParts(const Decomposition& decomposition, Builder& builder,
                                        const Node& node, int depth) {
  if (depth >= kDeepestTrial || nodesLeft_ <= 0) return std::nullopt;
  Graph& graph = builder.graph();
  const size_t firstNew = graph[builder.region()].nodes.size();
  std::optional<Outlook> whole;
  if (decompose(decomposition, builder, node)) {
    whole.emplace();
    const size_t end = graph[builder.region()].nodes.size();
    nodesLeft_ -= static_cast<int>(end - firstNew);
    for (size_t i = firstNew; i < end; ++i) {
      const Outlook part = ofNode(builder, graph[graph[builder.region()].nodes[i]], depth + 1);
      *whole = {whole->time + part.time, whole->fits && part.fits};
    }
  }
  graph[builder.region()].nodes.resize(firstNew);
  return whole;
}

Planner::Choice Planner::choose(Builder& builder, const Node& node,
                                const std::vector<Target::Limit>& limits, int depth, Stage latest) {
  const bool fallsBack = std::ranges::any_of(
      limits, [](const Target::Limit& limit) { return limit.fallsBack && !limit.reason.empty(); });
  const Strings ofBackEnd = namesOf(limits, true);
  Choice best = {nullptr, {timeOf(builder.graph(), node), !fallsBack}};
  for (const Decomposition& decomposition : allDecompositions()) {
    if (!lifts(decomposition, ofBackEnd, stage_, latest, builder.graph(), node)) continue;
    const std::optional<Outlook> parts = ofParts(decomposition, builder, node, depth);
    if (!parts || !parts->fits) continue;
    // A preference holds whatever the price.
    const bool beats = best.decomposition != nullptr
                           ? parts->time < best.outlook.time
                           : !fallsBack || parts->time <= best.outlook.time;
    if (beats) best = {&decomposition, *parts};
  }
  return best;
}

double Planner::timeOf(const Graph& graph, const Node& node) const {
  const Op op = withWeights(graph, node);
  return target_.price({op, op, "", sizeOf_}).value_or(Target::Price()).time;
}

std::optional<Target::Price> priceOnceLegal(const Target& target,
                                            const Target::Proposal& proposal) {
  std::optional<Target::Price> price = target.price(proposal);
  if (!price || !price->mayBeReplaced) return price;
  Graph graph;
  Builder builder(graph);
  Node node = {.def = proposal.op.def, .attributes = proposal.op.attributes};
  for (const Operand& operand : proposal.op.operands) {
    node.operands.push_back(!operand.present ? ValueId::None
                            : operand.data   ? builder.constant(*operand.data)
                                             : builder.input("", operand.type));
  }
  const ValueId result = builder.insert(std::move(node), proposal.op.results)[0];
  price->time = Planner(target, Stage::AfterLayout, proposal.sizeOf)
                    .outlookOf(builder, graph[graph[result].producer])
                    .time;
  return price;
}

}  // namespace reaxis::legalization
