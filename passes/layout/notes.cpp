#include "passes/layout/notes.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "passes/layout/padding.h"
#include "passes/layout/padding_plan.h"
#include "passes/layout/pins.h"

namespace reaxis::layout {

void noteUnblockedOps(const Graph& graph, const Context& context, Strings& notes) {
  constexpr size_t kShown = 3;
  Strings nodes;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    if (!isSpatial(*node.def)) return;
    const Op op = graph.op(node);
    const auto isMissed = [&](const OpLayouts& wanted) { return missesBlocks(op, wanted); };
    if (std::ranges::all_of(allowedLayouts(context, graph, node, op), isMissed))
      nodes.push_back(describe(graph, node));
  });
  if (nodes.empty()) return;
  const std::string more =
      nodes.size() > kShown ? fmt::format(" and {} more", nodes.size() - kShown) : "";
  nodes.resize(std::min(nodes.size(), kShown));
  const char* cause = padsChannels(context)
                          ? "the channels fill less than half a block, or cannot be padded"
                          : "the block does not divide the channels";
  notes.push_back(
      fmt::format("Left unblocked, since {}: {}{}.", cause, fmt::join(nodes, ", "), more));
  if (!padsChannels(context) && !planPadding(graph, context).empty())
    notes.emplace_back("--pad-channels would pad channels to whole blocks.");
}

void noteMovedInitializers(const Graph& graph, Strings& notes) {
  if (std::ranges::none_of(graph.inputs,
                           [](const Port& port) { return port.fallback.has_value(); }))
    return;
  std::vector<bool> overridable(graph.valueCount());
  for (size_t i = 0; i < graph.inputs.size(); ++i)
    overridable[indexOf(graph.body().arguments[i])] = graph.inputs[i].fallback.has_value();
  int transposes = 0;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    const auto isFixedIfFrozen = [&](ValueId v) {
      return v == ValueId::None || overridable[indexOf(v)] || graph.constant(v) != nullptr;
    };
    if (node.operands.empty() || !node.regions.empty() ||
        !std::ranges::all_of(node.operands, isFixedIfFrozen))
      return;
    if (std::ranges::none_of(node.operands, [&](ValueId v) {
          return v != ValueId::None && overridable[indexOf(v)];
        }))
      return;
    for (ValueId result : node.results) overridable[indexOf(result)] = true;
    transposes += movesData(graph, node) ? 1 : 0;
  });
  if (transposes == 0) return;
  notes.push_back(fmt::format(
      "--freeze-initializers would save {} transpose{} of initializers that a caller may override.",
      transposes, transposes == 1 ? "" : "s"));
}

}  // namespace reaxis::layout
