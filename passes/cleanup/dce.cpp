// dce removes nodes that nothing reads, and nodes that repeat an earlier one.
//
//     %a = relu(%x)
//     %b = relu(%x)         %a = relu(%x)
//     %c = tanh(%x)     =>  %y = add(%a, %a)
//     %y = add(%a, %b)
//
// Opaque ops are never merged, since they may be random, and neither are large constants. One with
// the attribute `effects` is never removed.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/eval/fold.h"
#include "core/ir/hash.h"
#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/rewrite/walk.h"
#include "core/shape/bounds.h"
#include "passes/cleanup/cleanup.h"
#include "reaxis/pass.h"

namespace reaxis {
namespace {

using SymbolSet = std::unordered_set<std::string>;

class DeadNodeRemover {
 public:
  explicit DeadNodeRemover(Graph& graph)
      : graph_(graph), live_(graph.valueCount()), definesSymbol_(graph.valueCount()) {
    SymbolSet visible;
    findDefinitions(graph.body(), visible);
  }

  bool sweep(Region& region) {
    for (ValueId result : region.results) live_[indexOf(result)] = true;
    bool changed = false;
    for (auto id = region.nodes.rbegin(); id != region.nodes.rend(); ++id) {
      const Node& node = graph_[*id];
      const bool hasEffects = isOpaque(*node.def) && node.attributes.has("effects");
      if (!hasEffects &&
          !std::ranges::any_of(node.results, [&](ValueId result) { return isNeeded(result); })) {
        for (ValueId result : node.results) releaseConstant(graph_, result);
        *id = NodeId::None;
        changed = true;
        continue;
      }
      for (ValueId operand : node.operands) {
        if (operand != ValueId::None) live_[indexOf(operand)] = true;
      }
      forEachDim(node.attributes, [&](const Dim& dim) { noteUse(dim); });
      for (ValueId result : node.results) {
        for (const Dim& extent : graph_[result].type.shape) noteUse(extent);
      }
      for (RegionId inner : node.regions) changed = sweep(graph_[inner]) || changed;
    }
    std::erase(region.nodes, NodeId::None);
    return changed;
  }

 private:
  void findDefinitions(const Region& region, SymbolSet& visible) {
    std::vector<const std::string*> own;
    const auto define = [&](ValueId value) {
      for (const Dim& extent : graph_[value].type.shape) {
        const std::string* symbol = extent.symbolName();
        if (symbol == nullptr || !visible.insert(*symbol).second) continue;
        definesSymbol_[indexOf(value)].push_back(symbol);
        own.push_back(symbol);
      }
    };
    std::ranges::for_each(region.arguments, define);
    for (NodeId id : region.nodes) {
      for (RegionId inner : graph_[id].regions) findDefinitions(graph_[inner], visible);
      std::ranges::for_each(graph_[id].results, define);
    }
    for (const std::string* symbol : own) visible.erase(*symbol);
  }

  bool isNeeded(ValueId value) const {
    return live_[indexOf(value)] ||
           std::ranges::any_of(definesSymbol_[indexOf(value)], [&](const std::string* symbol) {
             return usedSymbols_.contains(*symbol);
           });
  }

  void noteUse(const Dim& dim) {
    if (!dim.isStatic())
      dim.forEachSymbol([&](const std::string& symbol) { usedSymbols_.insert(symbol); });
  }

  Graph& graph_;
  std::vector<bool> live_;
  std::vector<std::vector<const std::string*>> definesSymbol_;
  SymbolSet usedSymbols_;
};

/// Nothing for a node that must not be merged.
std::optional<size_t> hashOfNode(const Node& node, RegionId region) {
  if (isOpaque(*node.def) || !node.regions.empty()) return std::nullopt;
  if (node.is("constant") &&
      node.attributes.find("value")->get<Tensor>().size() > kMaxTrackedElements) {
    return std::nullopt;
  }
  size_t hash = mixHash(std::hash<const OpDef*>()(node.def), indexOf(region));
  for (ValueId operand : node.operands) hash = mixHash(hash, indexOf(operand));
  return mixHash(hash, hashOf(node.attributes));
}

}  // namespace

bool removeDeadNodes(Graph& graph) { return DeadNodeRemover(graph).sweep(graph.body()); }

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
            const bool merged = mergeCommonSubexpressions(graph);
            return removeDeadNodes(graph) || merged;
          }};
}

}  // namespace reaxis
