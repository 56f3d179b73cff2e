// simplify removes ops that do nothing, and merges neighbours that do one op's work.
//
//     %a = reshape(%x) {shape = [6, 4]}
//     %y = reshape(%a) {shape = [24]}      =>  %y = reshape(%x) {shape = [24]}
//
// Every rewrite here is exact. Choosing where transposes go is left to convert-layout.
#include "passes/simplify/simplify.h"
#include "core/ir/references.h"
#include "core/support/permutation.h"
#include "passes/cleanup/cleanup.h"
#include "passes/simplify/rules.h"
#include "reaxis/pass.h"

namespace reaxis {
namespace {

Replacement dropIdentity(const Match& match) {
  const OpDef& def = *match.node().def;
  if (!def.isIdentity || !def.isIdentity(match.op())) return std::nullopt;
  return ValueIds{match.operand(0)};
}

Replacement mergeReshapes(const Match& match) {
  Builder& builder = match.builder();
  const Node* first = match.producer(0, "reshape");
  if (match.node().operands.size() > 1 || first == nullptr ||
      !builder.type(first->operands[0]).ranked) {
    return std::nullopt;
  }
  return ValueIds{builder.reshape(first->operands[0], match.op().results[0].shape)};
}

Replacement mergeTransposes(const Match& match) {
  Builder& builder = match.builder();
  const Graph& graph = match.graph();
  const Node& node = match.node();
  const Node* first = match.producer(0, "transpose");
  if (first == nullptr) return std::nullopt;
  const Ints perm = permuted(graph.op(*first).ints("perm"), graph.op(node).ints("perm"));
  // Were the first one read elsewhere too, a free second one would become a second copy.
  const bool secondIsFree =
      !reorders(builder.type(node.operands[0]).shape, graph.op(node).ints("perm"));
  if (secondIsFree && reorders(builder.type(first->operands[0]).shape, perm)) return std::nullopt;
  return ValueIds{builder.transpose(first->operands[0], perm)};
}

bool simplifyWith(Graph& graph, const FormFilter& allows) {
  static const std::vector<Rewrite> kRewrites = {
      {"drop-identity", {}, dropIdentity},
      reshapeMerging(),
      {"merge-transposes", {"transpose"}, mergeTransposes},
      implicitBroadcasting(),
      {"merge-pads", {"pad"}, mergePads},
      {"fold-pad-into-conv", {"conv"}, foldPadIntoConv},
      {"drop-requantize", {"quantize"}, dropRequantize},
      {"reshape-before-dequantize", {"reshape"}, reshapeBeforeDequantize},
      {"reshape-after-quantize", {"quantize"}, reshapeAfterQuantize}};
  bool changed = applyRewrites(graph, kRewrites);
  // Each round removes a reshape, so they end.
  while (cancelUnitAxes(graph, allows)) {
    removeDeadNodes(graph);
    applyRewrites(graph, kRewrites);
    changed = true;
  }
  return changed;
}

}  // namespace

bool simplify(Graph& graph) {
  checkReferences(graph);
  // Runtimes resize only along certain axes, and without a target nothing says which.
  return simplifyWith(graph, [](const Op& proposed, const Op&) { return !proposed.is("resize"); });
}

Rewrite reshapeMerging() { return {"merge-reshapes", {"reshape"}, mergeReshapes}; }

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
