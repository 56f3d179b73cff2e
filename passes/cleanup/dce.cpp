// dce removes nodes that nothing reads, and nodes that repeat an earlier one.
//
//     %a = relu(%x)
//     %b = relu(%x)         %a = relu(%x)
//     %c = tanh(%x)     =>  %y = add(%a, %a)
//     %y = add(%a, %b)
//
// Random ops, opaque ops, which may be random, and large constants are never merged. An opaque op
// with the attribute `effects` is never removed.
#include <unordered_set>
#include <utility>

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

bool mayBeMerged(const Node& node) {
  if (isOpaque(*node.def) || traitsOf(*node.def).isRandom || !node.regions.empty()) return false;
  return !isConstant(node) ||
         node.attributes.find("value")->get<Tensor>().size() <= kMaxTrackedElements;
}

/// Equal nodes read the same values. So a node that is the only reader of one, as most are, stays
/// out of the table until that value gets more readers.
class Merger {
 public:
  explicit Merger(const Graph& graph) : readers_(graph.valueCount()) {
    graph.forEachNode([&](NodeId id) {
      for (ValueId operand : graph[id].operands) {
        if (operand != ValueId::None) ++readers_[indexOf(operand)].count;
      }
    });
  }

  Replacement merge(const Node& node, RegionId region) {
    if (!mayBeMerged(node)) return std::nullopt;
    for (ValueId operand : node.operands) {
      if (operand == ValueId::None || readers_[indexOf(operand)].count > 1) continue;
      readers_[indexOf(operand)].waiting = {&node, region};
      return std::nullopt;
    }
    const auto [entry, isNew] = seen_.insert({&node, region});
    if (isNew) return std::nullopt;
    const ValueIds& results = entry->node->results;
    for (ValueId result : results) {
      Readers& readers = readers_[indexOf(result)];
      readers.count = 2;
      if (readers.waiting.node != nullptr) seen_.insert(std::exchange(readers.waiting, {}));
    }
    return results;
  }

 private:
  struct Placed {
    const Node* node = nullptr;
    RegionId region = RegionId::Body;

    bool operator==(const Placed& other) const {
      return region == other.region && node->def == other.node->def &&
             node->operands == other.node->operands && node->attributes == other.node->attributes;
    }
  };

  struct Hash {
    size_t operator()(const Placed& placed) const {
      uint64_t hash = mixHash(std::hash<const OpDef*>()(placed.node->def), indexOf(placed.region));
      for (ValueId operand : placed.node->operands) hash = mixHash(hash, indexOf(operand));
      return mixHash(hash, hashOf(placed.node->attributes));
    }
  };

  struct Readers {
    /// Only whether it is above 1 matters.
    int count = 0;
    Placed waiting;
  };

  std::vector<Readers> readers_;
  std::unordered_set<Placed, Hash> seen_;
};

}  // namespace

bool mergeCommonSubexpressions(Graph& graph) {
  Merger merger(graph);
  return rewriteNodes(graph, [&](Builder& builder, const Node& node) {
    return merger.merge(node, builder.region());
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
