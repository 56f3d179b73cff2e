#include <unordered_set>

#include "core/ir/inference.h"
#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/ir/references.h"
#include "core/ir/signature.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "reaxis/graph.h"

namespace reaxis {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph) {}

  void verifyRegion(const Region& region) {
    Strings scope;
    for (ValueId argument : region.arguments) define(argument, scope);
    for (NodeId id : region.nodes) {
      const Node& node = graph_[id];
      withContext([&] { return describe(graph_, node); }, [&] { verifyNode(node, scope); });
    }
    for (const std::string& symbol : scope) symbols_.erase(symbol);
  }

 private:
  void verifyNode(const Node& node, Strings& scope) {
    forEachSymbolicDim(node.attributes, [&](const Dim& dim) { checkSymbols(dim); });
    for (RegionId region : node.regions) verifyRegion(graph_[region]);
    for (ValueId result : node.results) define(result, scope);
    if (isOpaque(*node.def)) return;
    if (isPlainConstant(node) && node.results.size() == 1 &&
        node.attributes.find("value")->get<Tensor>().type() == graph_[node.results[0]].type) {
      return checkType(graph_[node.results[0]].type);
    }
    if (!isBuiltIn(*node.def) || !node.regions.empty()) return checkTypes(node);
    // Most nodes have not changed since the last pass, or look like others.
    constexpr size_t kRemembered = 1 << 13;
    thread_local std::vector<uint64_t> passed(kRemembered);
    const uint64_t hash = Signature(graph_, node, kMaxTrackedElements).hash();
    if (passed[hash % kRemembered] == hash) return;
    checkTypes(node);
    passed[hash % kRemembered] = hash;
  }

  void checkTypes(const Node& node) const {
    Op op = graph_.op(node);
    canonicalize(op);
    std::vector<Type> inferred = inferResults(op);
    check(inferred.size() == op.results.size(), "expected {} results, found {}", inferred.size(),
          op.results.size());
    for (size_t i = 0; i < inferred.size(); ++i) mergeDeclared(inferred[i], op.results[i]);
  }

  /// Adds the symbols that the value brings to `scope`.
  void define(ValueId id, Strings& scope) {
    const Value& value = graph_[id];
    // Shape inference checks the results of a defined op.
    if (value.producer == NodeId::None || isOpaque(*graph_[value.producer].def))
      checkType(value.type);
    if (allStatic(value.type.shape)) return;
    for (const Dim& extent : value.type.shape) {
      const std::string* symbol = extent.symbolName();
      if (symbol != nullptr && symbols_.insert(*symbol).second) scope.push_back(*symbol);
    }
    for (const Dim& extent : value.type.shape) checkSymbols(extent);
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
  std::unordered_set<std::string> symbols_;
};

}  // namespace

void verify(const Graph& graph) {
  checkReferences(graph);
  Verifier(graph).verifyRegion(graph.body());
}

}  // namespace reaxis
