#include "reaxis/convert_layout.h"

#include "core/ir/arenas.h"
#include "core/ir/op_hooks.h"
#include "core/ir/references.h"
#include "core/rewrite/walk.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/cleanup/cleanup.h"
#include "passes/layout/emit.h"
#include "passes/layout/notes.h"
#include "passes/layout/padding.h"
#include "passes/layout/pins.h"

namespace reaxis {
namespace layout {
namespace {

/// Each round lowers the cost, so this only guards against a target whose prices keep shifting.
constexpr int kMaxRounds = 20;
/// The parts of a form may take forms in turn.
constexpr int kMaxFormRounds = 4;

/// Whether a conversion has worked so much that it should start nothing that it can do without.
bool isExhausted(const Graph& graph, const Context& context) {
  constexpr int kFullPlans = 3;
  size_t nodes = 0;
  graph.forEachNode([&](NodeId /*id*/) { ++nodes; });
  return context.work >= kFullPlans * planAllowance(nodes);
}

/// What one plan has done to the graph.
enum class Round : uint8_t { Nothing, Layouts, Forms, NoFormAfterAll };

Round planAndApply(Graph& graph, Context& context, Menus& menus, FormMenus* formMenus,
                   std::vector<PortChange>& portChanges, LayoutReport& report) {
  const Plan plan(graph, context, menus, portChanges, formMenus);
  if (plan.improves() && !plan.forms().empty()) {
    const std::vector<ChosenForm> built = applyForms(graph, context, plan);
    report.forms.insert(report.forms.end(), built.begin(), built.end());
    return built.empty() ? Round::NoFormAfterAll : Round::Forms;
  }
  if (plan.improves()) applyPlan(graph, context, plan);
  for (const PortChange& change : std::exchange(portChanges, {})) {
    const size_t site = (change.isInput ? 0 : plan.sites().firstOutput) + change.position;
    finishPortChange(graph, change,
                     plan.improves() ? std::optional(plan.solution().choices[site]) : std::nullopt,
                     report);
  }
  return plan.improves() ? Round::Layouts : Round::Nothing;
}

/// A rewrite can bring new candidates into reach, so it takes rounds. The first gives a valid
/// graph. Returns whether any changed it.
bool convertInRounds(Graph& graph, Context& context, std::vector<PortChange> portChanges,
                     LayoutReport& report) {
  Menus menus(context);
  FormMenus formMenus(context);
  int formRoundsLeft = context.options.forms ? kMaxFormRounds : 0;
  bool changed = removeDeadNodes(graph);
  for (int count = 0; count < kMaxRounds; ++count) {
    Arenas::compact(graph);
    const Round round = planAndApply(
        graph, context, menus, formRoundsLeft > 0 ? &formMenus : nullptr, portChanges, report);
    if (round == Round::Nothing) break;
    menus.dropVastMenus();
    changed = removeDeadNodes(graph) || changed || round != Round::NoFormAfterAll;
    if (round != Round::Layouts) {
      const bool mayGoOn = round == Round::Forms && !isExhausted(graph, context);
      formRoundsLeft = mayGoOn ? formRoundsLeft - 1 : 0;
      continue;
    }
    // Ops that now read one buffer may be equal, and then their results can share conversions.
    if (mergeCommonSubexpressions(graph)) removeDeadNodes(graph);
    if (isExhausted(graph, context)) break;
  }
  return changed;
}

bool missesPin(const Graph& graph, const Context& context, RegionId region) {
  bool misses = false;
  graph.forEachNode(
      [&](NodeId id) {
        if (!isSpatial(*graph[id].def)) return;
        const Op op = graph.op(graph[id]);
        const auto isMet = [&](const OpLayouts& wanted) {
          return pinnedArrangement(op, wanted).op.attributes == op.attributes &&
                 !(padsChannels(context) && missesBlocks(op, wanted));
        };
        misses =
            misses || std::ranges::none_of(allowedLayouts(context, graph, graph[id], op), isMet);
      },
      region);
  return misses;
}

/// Gives each transpose of a dequantized value a dequantize of its own, so that it can move the
/// integers instead, and the other readers keep theirs next to them.
bool unshareDequantizeOps(Graph& graph) {
  const auto unshare = [&](const Match& match) -> Replacement {
    Builder& builder = match.builder();
    if (!movesData(graph, match.node())) return std::nullopt;
    std::vector<Node> chain = {match.node()};
    if (const Node* reshape = match.producer(0, "reshape")) chain.push_back(*reshape);
    const ValueId shared = chain.back().operands[0];
    const Node* dequantize = graph.producer(shared, "dequantize");
    if (dequantize == nullptr || match.hasOneReader(shared)) return std::nullopt;
    chain.push_back(*dequantize);
    chain.back().origin.name.clear();
    ValueIds results = builder.insert(chain.back());
    for (auto link = chain.rbegin() + 1; link != chain.rend(); ++link) {
      link->operands[0] = results[0];
      results = builder.insert(*link);
    }
    return results;
  };
  return applyRewrites(graph, {{"unshare-dequantize", {"transpose"}, unshare}});
}

struct Outcome {
  bool changed = false;
  LayoutReport report;
};

Outcome convertFlat(Graph& graph, Context& context) {
  Outcome outcome;
  std::vector<PortChange> portChanges =
      findPortChanges(graph, context.options, outcome.report.notes);
  const auto pad = [&] { return padsChannels(context) && padChannels(graph, context); };
  outcome.changed = pad();
  outcome.changed |= convertInRounds(graph, context, std::move(portChanges), outcome.report);
  // A form may have brought new spatial ops, and those that had other blocks have now lost them.
  if (pad()) {
    convertInRounds(graph, context, {}, outcome.report);
    outcome.changed = true;
  }
  if (unshareDequantizeOps(graph)) {
    convertInRounds(graph, context, {}, outcome.report);
    outcome.changed = true;
  }
  return outcome;
}

/// A function that holds a spatial op in the wrong layout has to be inlined. The others are inlined
/// only if that saves data movement, which takes a trial conversion for each.
Outcome convertWithCalls(Graph& graph, Context& context) {
  constexpr size_t kMaxTrials = 8;
  const bool inlinedSome = inlineGroups(graph, [&](const Node& group) {
    return group.is("fused") || missesPin(graph, context, group.regions[0]);
  });
  Strings functions;
  graph.forEachNode([&](NodeId id) {
    if (graph[id].is("call") && !contains(functions, graph[id].origin.kind))
      functions.push_back(graph[id].origin.kind);
  });
  const std::optional<Graph> source = functions.empty() ? std::nullopt : std::optional(graph);
  Outcome outcome = convertFlat(graph, context);
  outcome.changed = outcome.changed || inlinedSome;

  const auto bytesOf = [&](const Graph& g) {
    return measureMovement(g, context.options.assumedSizes).bytes;
  };
  const auto tryKeeping = [&](const Strings& kept, int64_t allowedBytes) {
    Graph trial = *source;
    inlineGroups(trial, [&](const Node& call) { return !contains(kept, call.origin.kind); });
    LayoutReport report = convertFlat(trial, context).report;
    if (bytesOf(trial) > allowedBytes) return false;
    graph = std::move(trial);
    outcome = {true, std::move(report)};
    return true;
  };
  if (!source || !tryKeeping({}, bytesOf(graph) - 1)) return outcome;
  Strings kept;
  for (size_t i = 0; i < std::min(functions.size(), kMaxTrials) && functions.size() > 1; ++i) {
    if (isExhausted(graph, context)) break;
    kept.push_back(functions[i]);
    if (!tryKeeping(kept, bytesOf(graph))) kept.pop_back();
  }
  return outcome;
}

}  // namespace
}  // namespace layout

Pass convertLayout(LayoutOptions options, std::shared_ptr<LayoutReport> report) {
  layout::checkOptions(options);
  if (!options.target) options.target = std::make_shared<Target>();
  check(options.target->maxTransposeRank() >= 2 && options.target->timePerByte() > 0,
        "expected a target whose maxTransposeRank is at least 2, and whose timePerByte is above 0");
  return {"convert-layout",
          [options = std::move(options), report = std::move(report)](Graph& graph) {
            checkReferences(graph);
            layout::Context context(graph, options);
            auto [changed, found] = layout::convertWithCalls(graph, context);
            if (report) {
              layout::noteUnblockedOps(graph, context, found.notes);
              layout::noteMovedInitializers(graph, found.notes);
              *report = std::move(found);
            }
            return changed;
          }};
}

}  // namespace reaxis
