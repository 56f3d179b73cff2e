// dce removes nodes that nothing reads, and nodes that repeat an earlier one.
//
//     %a = relu(%x)
//     %b = relu(%x)         %a = relu(%x)
//     %c = tanh(%x)     =>  %y = add(%a, %a)
//     %y = add(%a, %b)
//
// Random ops, opaque ops, which may be random, and large constants are never merged. An opaque op
// with the attribute `effects` is never removed.
#include <unordered_map>

#include "core/ir/hash.h"
#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/ir/references.h"
#include "core/rewrite/walk.h"
#include "core/shape/bounds.h"
#include "passes/cleanup/cleanup.h"
#include "reaxis/pass.h"

namespace reaxis {
namespace {

/// Nothing for a node that must not be merged.
std::optional<size_t> hashOfNode(const Node& node, RegionId region) {
  if (isOpaque(*node.def) || traitsOf(*node.def).isRandom || !node.regions.empty())
    return std::nullopt;
  if (isConstant(node) &&
      node.attributes.find("value")->get<Tensor>().size() > kMaxTrackedElements) {
    return std::nullopt;
  }
  size_t hash = mixHash(std::hash<const OpDef*>()(node.def), indexOf(region));
  for (ValueId operand : node.operands) hash = mixHash(hash, indexOf(operand));
  return mixHash(hash, hashOf(node.attributes));
}

}  // namespace

bool mergeCommonSubexpressions(Graph& graph) {
  std::unordered_multimap<size_t, std::pair<RegionId, const Node*>> seen;
  seen.reserve(graph.nodeCount());
  return rewriteNodes(graph, [&](Builder& builder, const Node& node) -> Replacement {
    const std::optional<size_t> hash = hashOfNode(node, builder.region());
    if (!hash) return std::nullopt;
    for (auto [entry, end] = seen.equal_range(*hash); entry != end; ++entry) {
      const auto [region, earlier] = entry->second;
      if (region == builder.region() && earlier->def == node.def &&
          earlier->operands == node.operands && earlier->attributes == node.attributes) {
        return earlier->results;
      }
    }
    seen.emplace(*hash, std::pair(builder.region(), &node));
    return std::nullopt;
  });
}

Pass eliminateDeadCode() {
  return {"dce", [](Graph& graph) {
            checkReferences(graph);
            const bool merged = mergeCommonSubexpressions(graph);
            return removeDeadNodes(graph) || merged;
          }};
}

}  // namespace reaxis
