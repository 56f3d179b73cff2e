#include <unordered_set>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "reaxis/graph.h"

namespace reaxis {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph), states_(graph.valueCount()) {}

  void verifyRegion(const Region& region, int depth) {
    check(depth <= kMaxRegionDepth, "regions nest deeper than {}", kMaxRegionDepth);
    Scope scope;
    for (ValueId argument : region.arguments) define(argument, NodeId::None, scope);
    for (NodeId id : region.nodes) {
      withContext([&] { return describe(graph_, graph_[id]); },
                  [&] { verifyNode(id, depth, scope); });
    }
    for (ValueId result : region.results) checkVisible(result);
    for (ValueId value : scope.values) states_[indexOf(value)] = State::OutOfScope;
    for (const std::string& symbol : scope.symbols) symbols_.erase(symbol);
  }

 private:
  enum class State : uint8_t { Undefined, Visible, OutOfScope };
  struct Scope {
    ValueIds values;
    Strings symbols;
  };

  void verifyNode(NodeId id, int depth, Scope& scope) {
    const Node& node = graph_[id];
    for (ValueId operand : node.operands) {
      if (operand != ValueId::None) checkVisible(operand);
    }
    forEachDim(node.attributes, [&](const Dim& dim) { checkSymbols(dim); });
    for (RegionId region : node.regions) verifyRegion(graph_[region], depth + 1);
    for (ValueId result : node.results) define(result, id, scope);
    if (isOpaque(*node.def)) return;

    Op op = graph_.op(node);
    canonicalize(op);
    std::vector<Type> inferred = inferResults(op);
    check(inferred.size() == op.results.size(), "expected {} results, found {}", inferred.size(),
          op.results.size());
    for (size_t i = 0; i < inferred.size(); ++i) mergeDeclared(inferred[i], op.results[i]);
  }

  void define(ValueId id, NodeId producer, Scope& scope) {
    check(indexOf(id) < states_.size(), "defines a value of another graph");
    const Value& value = graph_[id];
    check(states_[indexOf(id)] == State::Undefined && value.producer == producer,
          "value `{}` is defined twice", value.name);
    // Shape inference checks the results of a defined op.
    if (producer == NodeId::None || isOpaque(*graph_[producer].def)) checkType(value.type);
    states_[indexOf(id)] = State::Visible;
    scope.values.push_back(id);
    for (const Dim& extent : value.type.shape) {
      const std::string* symbol = extent.symbolName();
      if (symbol != nullptr && symbols_.insert(*symbol).second) scope.symbols.push_back(*symbol);
    }
    for (const Dim& extent : value.type.shape) checkSymbols(extent);
  }

  void checkVisible(ValueId id) const {
    check(indexOf(id) < states_.size(), "uses a value of another graph");
    check(states_[indexOf(id)] == State::Visible,
          "value `{}` is used before its definition or outside its region", graph_[id].name);
  }

  void checkSymbols(const Dim& dim) const {
    if (dim.isStatic()) return;
    check(!dim.isUnknown(), "expected a number or a symbol, found ?");
    dim.forEachSymbol([&](const std::string& symbol) {
      check(symbols_.contains(symbol), "symbol '{}' is not the extent of any earlier value",
            symbol);
    });
  }

  const Graph& graph_;
  std::vector<State> states_;
  std::unordered_set<std::string> symbols_;
};

}  // namespace

void verify(const Graph& graph) {
  const Region& body = graph.body();
  check(graph.inputs.size() == body.arguments.size() && graph.outputs.size() == body.results.size(),
        "expected a port for each input and output of the graph");
  Verifier(graph).verifyRegion(body, 0);
}

}  // namespace reaxis
