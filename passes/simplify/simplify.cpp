// simplify removes ops that do nothing, and merges neighbours that do one op's work.
//
//     %a = reshape(%x) {shape = [6, 4]}
//     %y = reshape(%a) {shape = [24]}      =>  %y = reshape(%x) {shape = [24]}
//
// Every rewrite here is exact. Choosing where transposes go is left to convert-layout.
#include "core/support/permutation.h"
#include "passes/cleanup/cleanup.h"
#include "passes/simplify/rules.h"
#include "passes/simplify/simplify_for.h"
#include "reaxis/pass.h"

namespace reaxis {
namespace {

Replacement dropIdentity(Builder& builder, const Node& node) {
  if (!node.def->isIdentity || !node.def->isIdentity(builder.graph().op(node))) return std::nullopt;
  return ValueIds{node.operands[0]};
}

Replacement mergeReshapes(Builder& builder, const Node& node) {
  const Graph& graph = builder.graph();
  if (!node.is("reshape") || node.operands.size() > 1) return std::nullopt;
  const Node* first = graph.producer(node.operands[0], "reshape");
  if (first == nullptr || !builder.type(first->operands[0]).ranked) return std::nullopt;
  return ValueIds{builder.reshape(first->operands[0], builder.type(node.results[0]).shape)};
}

Replacement mergeTransposes(Builder& builder, const Node& node) {
  const Graph& graph = builder.graph();
  if (!node.is("transpose")) return std::nullopt;
  const Node* first = graph.producer(node.operands[0], "transpose");
  if (first == nullptr) return std::nullopt;
  const Ints perm = permuted(graph.op(*first).ints("perm"), graph.op(node).ints("perm"));
  // Were the first one read elsewhere too, a free second one would become a second copy.
  const bool secondIsFree =
      !reorders(builder.type(node.operands[0]).shape, graph.op(node).ints("perm"));
  if (secondIsFree && reorders(builder.type(first->operands[0]).shape, perm)) return std::nullopt;
  return ValueIds{builder.transpose(first->operands[0], perm)};
}

Replacement simplifyNode(Builder& builder, const Node& node) {
  for (const auto rule : {dropIdentity, mergeReshapes, mergeTransposes, mergePads, foldPadIntoConv,
                          dropRequantize, reshapeBeforeDequantize, reshapeAfterQuantize}) {
    if (Replacement replacement = rule(builder, node)) return replacement;
  }
  return std::nullopt;
}

bool simplifyWith(Graph& graph, const FormFilter& allows) {
  bool changed = false;
  while (rewriteNodes(graph, simplifyNode) || cancelUnitAxes(graph, allows)) {
    removeDeadNodes(graph);
    changed = true;
  }
  return changed;
}

}  // namespace

bool simplify(Graph& graph) {
  // Runtimes resize only along certain axes, and without a target nothing says which.
  return simplifyWith(graph, [](const Op& proposed, const Op&) { return !proposed.is("resize"); });
}

bool mergeReshapeChains(Graph& graph) { return rewriteNodes(graph, mergeReshapes); }

Pass simplify() {
  return {"simplify", [](Graph& graph) { return simplify(graph); }};
}

Pass simplifyFor(const LayoutOptions& options) {
  if (!options.target) return simplify();
  const auto noCostlier = [target = options.target, to = options.to](const Op& proposed,
                                                                     const Op& current) {
    const std::optional<double> penalty = target->penalty(proposed, current, to);
    return penalty && *penalty <= target->penalty(current, current, to).value_or(*penalty);
  };
  return {"simplify", [noCostlier](Graph& graph) { return simplifyWith(graph, noCostlier); }};
}

}  // namespace reaxis
