#include "passes/legalize/outlook.h"

#include <algorithm>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "passes/target/kernels.h"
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

/// Such a result will not be folded, and may not even fit into memory.
bool outgrowsItsOperands(const Op& op) {
  double largest = 0;
  for (const Operand& operand : op.operands)
    largest = std::max(largest, spannedElements(operand.type.shape));
  return spannedElements(op.results[0].shape) > largest + kMaxListedExtent;
}

/// Lets the nodes from `first` on read constants where they will once folding is done. The values
/// are computed only if a limit asks for them.
void standInForFolding(Builder& builder, size_t first) {
  Graph& graph = builder.graph();
  const std::vector<NodeId>& all = graph[builder.region()].nodes;
  const std::vector<NodeId> nodes(all.begin() + static_cast<int64_t>(first), all.end());
  std::map<ValueId, ValueId> folded;
  for (NodeId id : nodes) {
    Node& node = graph[id];
    for (ValueId& operand : node.operands) {
      if (folded.contains(operand)) operand = folded[operand];
    }
    if (node.operands.empty() || node.results.size() != 1 || !readsOnlyConstants(graph, node))
      continue;
    const Op op = graph.op(node);
    const Type& type = op.results[0];
    if (!type.isStatic() || node.is("dequantize") || outgrowsItsOperands(op)) continue;
    folded[node.results[0]] = builder.constant(
        Tensor::deferred(type.dtype, toInts(type.shape), [op](std::span<std::byte> out) {
          std::ranges::copy(evaluateOp(op).at(0).bytes(), out.begin());
        }));
  }
}

/// Whether the node reads a quantized value, and the target has an integer kernel for it.
bool runsOnCodes(const Target& target, const Graph& graph, const Node& node) {
  const auto* fusing = dynamic_cast<const FusingTarget*>(&target);
  if (fusing == nullptr) return false;
  const auto isDequantized = [&](ValueId id) {
    while (id != ValueId::None && graph[id].producer != NodeId::None) {
      const Node& producer = graph[graph[id].producer];
      if (producer.is("dequantize")) return graph.constant(producer.operands[0]) == nullptr;
      if (producer.def->copiedOperands == 0) break;
      id = producer.operands[0];
    }
    return false;
  };
  return std::ranges::any_of(node.operands, isDequantized) &&
         fusing->integerKernelOf(graph, node).use != IntegerUse::None;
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
  if (willBeFused(target_, graph, node, [](ValueId /*value*/) { return true; })) return {};
  std::vector<Target::Limit> limits = target_.limitsOn(graph, node);
  // Layouts are for the solver to mend.
  if (stage_ != Stage::AfterLayout)
    std::erase_if(limits, [](const Target::Limit& limit) { return limit.on == "layout"; });
  const Strings ofFormat = namesOf(limits, false);
  for (const Decomposition* decomposition :
       decompositionsLifting(ofFormat, stage_, Stage::AfterLayout, graph, node)) {
    if (const auto parts = ofParts(*decomposition, builder, node, depth)) return *parts;
  }
  Outlook outlook = choose(builder, node, limits, depth, Stage::AfterLayout).outlook;
  const bool isRefused = std::ranges::any_of(
      limits, [](const Target::Limit& limit) { return !limit.fallsBack && !limit.reason.empty(); });
  outlook.fits = outlook.fits && !isRefused;
  outlook.fitsButForTypes = outlook.fitsButForTypes && !isRefused;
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
    standInForFolding(builder, firstNew);
    for (size_t i = firstNew; i < end; ++i) {
      const Outlook part = ofNode(builder, graph[graph[builder.region()].nodes[i]], depth + 1);
      *whole = {whole->time + part.time, whole->fits && part.fits,
                whole->computations + part.computations,
                whole->fitsButForTypes && part.fitsButForTypes};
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
  Choice best = {nullptr, {}};
  // A value between two computations would have no scale, and both would run in floats.
  const bool staysOneComputation =
      !ofBackEnd.empty() && runsOnCodes(target_, builder.graph(), node);
  for (const Decomposition* decomposition :
       decompositionsLifting(ofBackEnd, stage_, latest, builder.graph(), node)) {
    if (decomposition->competes) continue;
    const std::optional<Outlook> parts = ofParts(*decomposition, builder, node, depth);
    if (!parts || (staysOneComputation && parts->computations > 1)) continue;
    // A cast of i64 indices falls back in any case, which should not hold back the rest of the op.
    const bool leavesLess = contains(ofBackEnd, "type") && parts->fitsButForTypes &&
                            parts->time < priceOf(builder.graph(), node).time;
    if (!parts->fits && !leavesLess) continue;
    if (best.decomposition == nullptr || parts->time < best.outlook.time)
      best = {decomposition, *parts};
  }
  // A preference holds whatever the price.
  const auto isLiftedPreference = [&](const Target::Limit& limit) {
    return limit.fallsBack && limit.reason.empty() && contains(best.decomposition->lifts, limit.on);
  };
  if (best.decomposition != nullptr && std::ranges::any_of(limits, isLiftedPreference)) return best;
  const Target::Price own = priceOf(builder.graph(), node);
  // A price sees the op alone, and so misses a limit that is about its neighbours.
  if (best.decomposition != nullptr && (best.outlook.time <= own.time || !own.mayBeReplaced))
    return best;
  const bool onlyTypes = std::ranges::all_of(limits, [](const Target::Limit& limit) {
    return !limit.fallsBack || limit.reason.empty() || limit.on == "type";
  });
  return {nullptr, {own.time, !fallsBack, node.def->copiedOperands == 0 ? 1 : 0, onlyTypes}};
}

Target::Price Planner::priceOf(const Graph& graph, const Node& node) const {
  const Op op = withWeights(graph, node);
  return target_.price({op, op, "", sizeOf_}).value_or(Target::Price());
}

bool willBeFused(const Target& target, const Graph& graph, const Node& node,
                 const std::function<bool(ValueId)>& hasOneReader) {
  const auto* fusing = dynamic_cast<const FusingTarget*>(&target);
  if (fusing == nullptr || (!node.is("relu") && !node.is("clip"))) return false;
  const Node* host = &node;
  do {
    const ValueId value = host->operands[0];
    if (graph[value].producer == NodeId::None || !hasOneReader(value)) return false;
    host = &graph[graph[value].producer];
  } while (host->def->isView);
  return !host->operands.empty() && fusing->takesActivation(graph, *host, node);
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
