#include "core/rewrite/dead_nodes.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

using SymbolSet = std::unordered_set<std::string>;

class DeadNodeRemover {
 public:
  explicit DeadNodeRemover(Graph& graph) : graph_(graph), live_(graph.valueCount()) {}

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
      forEachSymbolicDim(node.attributes, [&](const Dim& dim) { noteUse(dim); });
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
        (*definitions_)[value].push_back(symbol);
        own.push_back(symbol);
      }
    };
    std::ranges::for_each(region.arguments, define);
    for (NodeId id : region.nodes) {
      if (id == NodeId::None) continue;
      for (RegionId inner : graph_[id].regions) findDefinitions(graph_[inner], visible);
      std::ranges::for_each(graph_[id].results, define);
    }
    for (const std::string* symbol : own) visible.erase(*symbol);
  }

  bool isNeeded(ValueId value) {
    if (live_[indexOf(value)]) return true;
    if (allStatic(graph_[value].type.shape)) return false;
    if (!definitions_) {
      SymbolSet visible;
      definitions_.emplace();
      findDefinitions(graph_.body(), visible);
    }
    return std::ranges::any_of((*definitions_)[value], [&](const std::string* symbol) {
      return usedSymbols_.contains(*symbol);
    });
  }

  void noteUse(const Dim& dim) {
    if (!dim.isStatic())
      dim.forEachSymbol([&](const std::string& symbol) { usedSymbols_.insert(symbol); });
  }

  Graph& graph_;
  std::vector<bool> live_;
  /// The symbols that each value defines, once an unread value has symbolic extents.
  std::optional<std::unordered_map<ValueId, std::vector<const std::string*>>> definitions_;
  SymbolSet usedSymbols_;
};

}  // namespace

bool removeDeadNodes(Graph& graph) { return DeadNodeRemover(graph).sweep(graph.body()); }

void releaseConstant(Graph& graph, ValueId value) {
  const Tensor* data = graph.constant(value);
  if (data == nullptr || data->size() <= kMaxTrackedElements) return;
  graph[graph[value].producer].attributes.set(
      "value", Tensor::deferred(data->dtype(), data->shape(), [](std::span<std::byte> /*bytes*/) {
        throw InternalError(
            "this constant has been removed from its graph; copy its Tensor before a pass runs");
      }));
}

}  // namespace reaxis
