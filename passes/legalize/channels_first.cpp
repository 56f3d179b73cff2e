#include "passes/legalize/channels_first.h"

#include "core/ir/op_hooks.h"
#include "passes/cleanup/cleanup.h"
#include "passes/legalize/expression.h"

namespace reaxis {
namespace {

/// The transpose that brings the axes to channels first, each with its blocks right after it.
Ints channelsFirstOrder(const NamedLayout& layout) {
  const Ints sources = layout.sourceAxes();
  Ints perm = countUp(0, layout.rank());
  std::ranges::stable_sort(perm, {}, [&](int64_t axis) { return sources[axis]; });
  return perm;
}

Replacement toChannelsFirst(const Match& match) {
  if (isChannelsFirst(match.graph(), match.node())) return std::nullopt;
  return throughChannelsFirst(match.builder(), match.node(), [&](const Node& twin) {
    return Replacement(match.builder().insert(twin));
  });
}

}  // namespace

bool isChannelsFirst(const Graph& graph, const Node& node) {
  if (!isSpatial(*node.def)) return true;
  const Op op = graph.op(node);
  return std::ranges::all_of(node.def->attributes, [&](const AttributeDef& attribute) {
    if (attribute.kind != Kind::Layout) return true;
    const NamedLayout layout = layoutOf(op, attribute);
    return layout.isChannelsFirst() && !layout.isBlocked();
  });
}

Replacement throughChannelsFirst(Builder& builder, const Node& node,
                                 const std::function<Replacement(const Node&)>& replace) {
  Graph& graph = builder.graph();
  const Op op = graph.op(node);
  Node twin = node;
  std::vector<std::pair<int, Ints>> resultOrders;
  for (const AttributeDef& attribute : node.def->attributes) {
    if (attribute.kind != Kind::Layout) continue;
    const NamedLayout layout = layoutOf(op, attribute);
    const Ints order = channelsFirstOrder(layout);
    twin.attributes.erase(attribute.name);
    for (int i : attribute.operands) {
      if (!op.has(i)) continue;
      twin.operands[i] = Expression(builder, node.operands[i])
                             .transposed(order)
                             .reshaped(layout.undo(op.shape(i)));
    }
    for (int i : attribute.results) resultOrders.emplace_back(i, order);
  }
  const ValueId first = builder.insert(std::move(twin), asChannelsFirst(op).results)[0];
  graph[builder.region()].nodes.pop_back();
  Replacement results = replace(graph[graph[first].producer]);
  for (const auto& [i, order] : resultOrders) {
    if (!results || i >= std::ssize(*results)) continue;
    (*results)[i] = Expression(builder, (*results)[i])
                        .reshaped(permuted(op.results[i].shape, order))
                        .transposed(inverted(order));
  }
  return results;
}

Pass channelsFirst() {
  return rewritePass("channels-first", {{"channels-first", {}, toChannelsFirst}});
}

}  // namespace reaxis
