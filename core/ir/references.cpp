#include "core/ir/references.h"

#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

class ReferenceChecker {
 public:
  explicit ReferenceChecker(const Graph& graph) : graph_(graph), states_(graph.valueCount()) {}

  void checkRegion(const Region& region, int depth) {
    check(depth <= kMaxRegionDepth, "regions nest deeper than {}", kMaxRegionDepth);
    for (ValueId argument : region.arguments) define(argument, NodeId::None);
    for (NodeId id : region.nodes) {
      definitionOf(graph_[id].def);
      withContext([&] { return describe(graph_, graph_[id]); }, [&] { checkNode(id, depth); });
    }
    for (ValueId result : region.results) checkVisible(result);
    if (depth == 0) return;
    for (ValueId argument : region.arguments) states_[indexOf(argument)] = State::OutOfScope;
    for (NodeId id : region.nodes) {
      for (ValueId result : graph_[id].results) states_[indexOf(result)] = State::OutOfScope;
    }
  }

 private:
  enum class State : uint8_t { Undefined, Visible, OutOfScope };

  void checkNode(NodeId id, int depth) {
    const Node& node = graph_[id];
    for (ValueId operand : node.operands) {
      if (operand != ValueId::None) checkVisible(operand);
    }
    for (RegionId region : node.regions) checkRegion(graph_[region], depth + 1);
    for (ValueId result : node.results) define(result, id);
  }

  void define(ValueId id, NodeId producer) {
    check(indexOf(id) < states_.size(), "defines a value of another graph");
    const Value& value = graph_[id];
    check(states_[indexOf(id)] == State::Undefined && value.producer == producer,
          "value `{}` is defined twice", value.name);
    states_[indexOf(id)] = State::Visible;
  }

  void checkVisible(ValueId id) const {
    check(id != ValueId::None, "expected a value as the result of a region, found None");
    check(indexOf(id) < states_.size(), "uses a value of another graph");
    if (states_[indexOf(id)] == State::Visible) return;
    bool isListed = graph_[id].producer == NodeId::None;
    graph_.forEachNode([&](NodeId node) { isListed = isListed || node == graph_[id].producer; });
    check(isListed,
          "value `{}` is stale, since its node has been removed; after a pass, look values up "
          "again, or ask findDecisions where they went",
          graph_[id].name);
    fail("value `{}` is used before its definition or outside its region", graph_[id].name);
  }

  const Graph& graph_;
  std::vector<State> states_;
};

}  // namespace

void checkReferences(const Graph& graph) {
  const Region& body = graph.body();
  check(graph.inputs.size() == body.arguments.size() && graph.outputs.size() == body.results.size(),
        "expected a port for each input and output of the graph; add both with the Builder");
  ReferenceChecker(graph).checkRegion(body, 0);
}

}  // namespace reaxis
