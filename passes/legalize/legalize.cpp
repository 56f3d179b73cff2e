#include "passes/legalize/legalize.h"

#include <algorithm>
#include <span>

#include "core/ir/op_hooks.h"
#include "core/ir/source_names.h"
#include "core/rewrite/walk.h"
#include "passes/cleanup/cleanup.h"
#include "passes/cleanup/nominal_sizes.h"
#include "passes/legalize/lineage.h"
#include "passes/legalize/outlook.h"
#include "passes/legalize/widening.h"
#include "passes/simplify/simplify.h"
#include "passes/target/limits.h"

namespace reaxis {
namespace legalization {
namespace {

class Legalizer {
 public:
  Legalizer(Graph& graph, const Target& target, Stage stage, bool onlyFallbacks = false)
      : graph_(graph),
        target_(target),
        stage_(stage),
        onlyFallbacks_(onlyFallbacks),
        firstNewValue_(graph.valueCount()),
        lineage_(graph),
        widening_(target),
        planner_(target, stage, NominalSizes(graph, {}).asFunction()) {}

  bool run() {
    const Rewrite merging = reshapeMerging();
    return applyRewrites(
        graph_, {{"fold", {}, tidying(foldToConstants)},
                 {merging.name, merging.ops, tidying(merging.apply)},
                 {"legalize", {}, [this](const Match& match) { return legalize(match); }}});
  }

 private:
  /// Applies `rewrite` only where this pass has been at work.
  std::function<Replacement(const Match&)> tidying(
      std::function<Replacement(const Match&)> rewrite) {
    return [this, rewrite = std::move(rewrite)](const Match& match) -> Replacement {
      const auto isNew = [&](ValueId id) {
        return id != ValueId::None && indexOf(id) >= firstNewValue_;
      };
      const Node& node = match.node();
      const bool isTouched =
          std::ranges::any_of(node.results, isNew) || std::ranges::any_of(node.operands, isNew);
      return isTouched ? rewrite(match) : std::nullopt;
    };
  }

  Replacement legalize(const Match& match) {
    const std::vector<Target::Limit> limits = target_.limitsOn(graph_, match.node());
    if (limits.empty()) return std::nullopt;
    const Strings broken = namesOf(limits, false);
    if (onlyFallbacks_ && broken.size() == limits.size()) return std::nullopt;
    std::vector<NodeId>& nodes = graph_[match.builder().region()].nodes;
    const size_t firstNew = nodes.size();
    Replacement replacement;
    const Decomposition* winner =
        planner_.cheapestCompetitor(match.builder(), match.node(), limits);
    for (const Decomposition* decomposition :
         decompositionsLifting(broken, stage_, stage_, graph_, match.node())) {
      if (decomposition->competes && decomposition != winner) continue;
      replacement = decompose(*decomposition, match.builder(), match.node());
      if (replacement) break;
      nodes.resize(firstNew);
    }
    if (!replacement && contains(broken, "type") && mayWiden(match.node()))
      replacement = widening_.widen(match.builder(), match.node());
    const Decomposition* best = nullptr;
    if (!replacement && broken.size() < limits.size() && !willJoinItsHost(match)) {
      best = planner_.bestFor(match.builder(), match.node(), limits);
      if (best != nullptr && lineage_.allows(match.node(), *best))
        replacement = decompose(*best, match.builder(), match.node());
    }
    if (!replacement) return std::nullopt;
    lineage_.handOn(match.node(), best, std::span(nodes).subspan(firstNew));
    if (stage_ == Stage::AfterLayout) {
      keepOrigin(match.node(), std::span(nodes).subspan(firstNew));
    } else {
      handOnOrigin(match.node(), std::span(nodes).subspan(firstNew));
    }
    return replacement;
  }

  bool willJoinItsHost(const Match& match) const {
    return willBeFused(target_, graph_, match.node(), [&](ValueId value) {
      return match.hasOneReader(value) && match.isInSameRegion(value);
    });
  }

  /// A view may yet dissolve into a layout.
  bool mayWiden(const Node& node) const {
    return stage_ >= (node.def->isView ? Stage::AfterLayout : Stage::BeforeLayout);
  }

  /// Any of the parts may outlive the others, and a refusal of it must name the source's op.
  void handOnOrigin(const Node& node, std::span<const NodeId> parts) {
    const Origin origin = {.name = sourceNameOf(graph_, node), .kind = sourceKindOf(node)};
    for (NodeId id : parts) {
      if (!graph_[id].operands.empty()) graph_[id].origin = origin;
    }
  }

  /// The first part that is the same op stands for the source's, and alone keeps its bytes.
  void keepOrigin(const Node& node, std::span<const NodeId> parts) {
    const auto heir = std::ranges::find(parts, node.def, [&](NodeId id) { return graph_[id].def; });
    if (heir == parts.end()) return;
    graph_[*heir].origin = node.origin;
    Node& last = graph_[parts.back()];
    if (last.origin == Origin{} && !last.def->isView && !last.operands.empty())
      last.origin = {.name = node.origin.name, .kind = node.origin.kind};
  }

  Graph& graph_;
  const Target& target_;
  Stage stage_;
  bool onlyFallbacks_;
  size_t firstNewValue_;
  Lineage lineage_;
  Widening widening_;
  Planner planner_;
};

bool decomposeOnce(Graph& graph, const Decomposition& decomposition) {
  const bool changed = rewriteNodes(graph, [&](Builder& builder, const Node& node) {
    return replaces(decomposition, graph, node) ? decompose(decomposition, builder, node)
                                                : std::nullopt;
  });
  return removeDeadNodes(graph) || changed;
}

}  // namespace
}  // namespace legalization

Pass legalize(NamedTarget target, Stage stage) {
  return {"legalize", [target = std::move(target), stage](Graph& graph) {
            return legalization::Legalizer(graph, *target.create(graph), stage).run();
          }};
}

Pass legalize(const NamedTarget& target) {
  return {"legalize", [first = legalize(target, Stage::BeforeLayout),
                       last = legalize(target, Stage::AfterLayout)](Graph& graph) {
            const bool changed = first.run(graph);
            return last.run(graph) || changed;
          }};
}

Pass legalizeFallbacks(NamedTarget target) {
  return {"legalize", [target = std::move(target)](Graph& graph) {
            return legalization::Legalizer(graph, *target.create(graph), Stage::BeforeLayout, true)
                .run();
          }};
}

Pass decomposeWith(const std::string& name) {
  Strings names;
  for (const legalization::Decomposition& decomposition : legalization::allDecompositions()) {
    names.push_back(decomposition.name);
    if (decomposition.name != name) continue;
    return {"decompose", [&decomposition](Graph& graph) {
              return legalization::decomposeOnce(graph, decomposition);
            }};
  }
  fail("expected a decomposition, one of {}; found '{}'", fmt::join(names, ", "), name);
}

}  // namespace reaxis
