#include "passes/legalize/legalize.h"

#include <algorithm>
#include <span>

#include "core/ir/op_hooks.h"
#include "core/rewrite/walk.h"
#include "passes/cleanup/cleanup.h"
#include "passes/legalize/decomposition.h"
#include "passes/legalize/widening.h"
#include "passes/simplify/simplify.h"

namespace reaxis {
namespace legalization {
namespace {

/// One that is made for certain ops can rearrange elements of a type that is not known.
bool suitsTypes(const Decomposition& decomposition, const Graph& graph, const Node& node) {
  return std::ranges::all_of(node.operands, [&](ValueId id) {
    if (id == ValueId::None) return true;
    const Type& type = graph[id].type;
    return type.ranked && (isComputable(type.dtype) ||
                           (type.dtype == DType::Unknown && !decomposition.ops.empty()));
  });
}

bool replaces(const Decomposition& decomposition, const Graph& graph, const Node& node) {
  return (decomposition.ops.empty() ||
          (contains(decomposition.ops, node.def->name) && isBuiltIn(*node.def))) &&
         !isOpaque(*node.def) && node.regions.empty() && suitsTypes(decomposition, graph, node);
}

class Legalizer {
 public:
  Legalizer(Graph& graph, const Target& target, Stage stage)
      : graph_(graph),
        target_(target),
        stage_(stage),
        firstNewValue_(graph.valueCount()),
        widening_(target) {}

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
    Strings broken;
    for (Target::Limit& limit : target_.limitsOn(graph_, match.node()))
      broken.push_back(std::move(limit.on));
    if (broken.empty()) return std::nullopt;
    std::vector<NodeId>& nodes = graph_[match.builder().region()].nodes;
    const size_t firstNew = nodes.size();
    Replacement replacement;
    for (const Decomposition& decomposition : allDecompositions()) {
      if (!helps(decomposition, match.node(), broken)) continue;
      replacement = decompose(decomposition, match.builder(), match.node());
      if (replacement) break;
      nodes.resize(firstNew);
    }
    if (!replacement && contains(broken, "type") && mayWiden(match.node()))
      replacement = widening_.widen(match.builder(), match.node());
    if (!replacement) return std::nullopt;
    if (stage_ == Stage::AfterLayout) {
      keepOrigin(match.node(), std::span(nodes).subspan(firstNew));
    } else {
      handOnOrigin(match.node(), std::span(nodes).subspan(firstNew));
    }
    return replacement;
  }

  bool helps(const Decomposition& decomposition, const Node& node, const Strings& broken) const {
    return decomposition.stage <= stage_ && stage_ <= decomposition.lastStage &&
           std::ranges::find_first_of(decomposition.lifts, broken) != decomposition.lifts.end() &&
           replaces(decomposition, graph_, node);
  }

  /// A view may yet dissolve into a layout.
  bool mayWiden(const Node& node) const {
    return stage_ >= (node.def->isView ? Stage::AfterLayout : Stage::BeforeLayout);
  }

  /// Any of the parts may outlive the others, and a refusal of it must name the source's op.
  void handOnOrigin(const Node& node, std::span<const NodeId> parts) {
    const Origin origin = {
        .name = node.origin.name.empty() ? graph_[node.results[0]].name : node.origin.name,
        .kind = node.origin.kind.empty() ? node.def->name : node.origin.kind};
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
  size_t firstNewValue_;
  Widening widening_;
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
