// Constant pads that only add elements merge with each other, and zeros with a convolution.
#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/ops/pad.h"
#include "core/ops/window.h"
#include "passes/simplify/rules.h"

namespace reaxis {
namespace {

bool isPlainPad(const Op& op) {
  if (op.has(kPadWidths) || op.attributes.has("mode") || op.attributes.has("interior"))
    return false;
  const auto adds = [](const Dim& width) { return provedAtMost(0, width); };
  return std::ranges::all_of(op.dims("low"), adds) && std::ranges::all_of(op.dims("high"), adds);
}

ValueId valueOperand(const Node& pad) {
  return std::ssize(pad.operands) > kPadValue ? pad.operands[kPadValue] : ValueId::None;
}

}  // namespace

Replacement mergePads(const Match& match) {
  Builder& builder = match.builder();
  const Graph& graph = match.graph();
  const Node& node = match.node();
  const Node* earlier = match.producer(0, "pad");
  if (earlier == nullptr) return std::nullopt;
  const Op first = graph.op(*earlier);
  const Op& second = match.op();
  const bool sameValue = valueOperand(*earlier) == valueOperand(node) ||
                         (knownPadValue(first) && knownPadValue(first) == knownPadValue(second));
  if (!sameValue || !isPlainPad(first) || !isPlainPad(second)) return std::nullopt;
  Attributes widths;
  for (const char* side : {"low", "high"}) {
    Dims sums = first.dims(side);
    std::ranges::transform(sums, second.dims(side), sums.begin(), std::plus<>());
    widths.set(side, sums);
  }
  return ValueIds{addLike(builder, node, earlier->operands, widths)};
}

Replacement foldPadIntoConv(const Match& match) {
  Builder& builder = match.builder();
  const Graph& graph = match.graph();
  const Node& node = match.node();
  const Node* producer = match.producer(0, "pad");
  if (producer == nullptr) return std::nullopt;
  const Op pad = graph.op(*producer);
  const Op& conv = match.op();
  if (!isPlainPad(pad) || pad.has(kPadValue) || conv.attributes.has("padding")) return std::nullopt;

  const NamedLayout layout = layoutOf(conv, *conv.def->findAttribute("layout"));
  const Ints sourceAxes = layout.sourceAxes();
  const int64_t count = layout.spatialRank();
  Dims pads = toDims(spatialList(conv, "pads", 2 * count, 0));
  for (int axis = 0; axis < pad.rank(0); ++axis) {
    const Dim low = pad.dims("low")[axis];
    const Dim high = pad.dims("high")[axis];
    if (low == 0 && high == 0) continue;
    const int64_t spatial = sourceAxes[axis] - 2;
    const bool isBlocked = std::ranges::count(sourceAxes, sourceAxes[axis]) > 1;
    if (spatial < 0 || isBlocked || !allStatic({low, high})) return std::nullopt;
    pads[spatial] = pads[spatial] + low;
    pads[count + spatial] = pads[count + spatial] + high;
  }
  ValueIds operands = node.operands;
  operands[0] = producer->operands[0];
  Attributes attributes = node.attributes;
  attributes.set("pads", pads);
  return ValueIds{addLike(builder, node, operands, attributes)};
}

}  // namespace reaxis
