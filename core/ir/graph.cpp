#include "reaxis/graph.h"

#include <charconv>

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

std::vector<Type> typesOf(const Graph& graph, const ValueIds& values) {
  std::vector<Type> types;
  types.reserve(values.size());
  for (ValueId value : values) types.push_back(graph[value].type);
  return types;
}

}  // namespace

ValueId Graph::addValue(Value value) {
  for (const Dim& extent : value.type.shape) {
    const std::string* symbol = extent.symbolName();
    if (symbol == nullptr || !symbol->starts_with('?')) continue;
    int number = -1;
    std::from_chars(symbol->data() + 1, symbol->data() + symbol->size(), number);
    freshSymbols_ = std::max(freshSymbols_, int64_t{number} + 1);
  }
  for (Dim& extent : value.type.shape) {
    if (extent.isUnknown()) extent = freshSymbol();
  }
  values_.push_back(std::move(value));
  return static_cast<ValueId>(values_.size() - 1);
}

NodeId Graph::addNode(Node node) {
  const auto id = static_cast<NodeId>(nodes_.size());
  for (ValueId result : node.results) (*this)[result].producer = id;
  nodes_.push_back(std::move(node));
  return id;
}

RegionId Graph::addRegion() {
  regions_.emplace_back();
  return static_cast<RegionId>(regions_.size() - 1);
}

Dim Graph::freshSymbol() { return Dim::symbol(fmt::format("?{}", freshSymbols_++)); }

const Node* Graph::producer(ValueId value, std::string_view opName) const {
  if (value == ValueId::None || (*this)[value].producer == NodeId::None) return nullptr;
  const Node& node = (*this)[(*this)[value].producer];
  return node.is(opName) ? &node : nullptr;
}

const Tensor* Graph::constant(ValueId value) const {
  if (value == ValueId::None || (*this)[value].producer == NodeId::None) return nullptr;
  const Node& node = (*this)[(*this)[value].producer];
  return isConstant(node) ? &node.attributes.find("value")->get<Tensor>() : nullptr;
}

Op Graph::op(const Node& node) const {
  Op op{node.def, node.attributes, {}, typesOf(*this, node.results)};
  op.operands.reserve(node.operands.size());
  for (ValueId id : node.operands) {
    if (id == ValueId::None) {
      op.operands.push_back({.present = false});
      continue;
    }
    op.operands.push_back({(*this)[id].type, (*this)[id].contents});
    if (const Tensor* data = constant(id)) op.operands.back().data = *data;
  }
  for (RegionId id : node.regions) {
    op.regions.push_back(
        {typesOf(*this, (*this)[id].arguments), typesOf(*this, (*this)[id].results)});
  }
  return op;
}

void Graph::forEachNode(const std::function<void(NodeId)>& visit, RegionId region) const {
  for (NodeId id : (*this)[region].nodes) {
    visit(id);
    for (RegionId inner : (*this)[id].regions) forEachNode(visit, inner);
  }
}

std::string describe(const Graph& graph, const Node& node) {
  const std::string& kind = node.origin.kind.empty() ? node.def->name : node.origin.kind;
  if (!node.origin.name.empty()) return fmt::format("{} `{}`", kind, node.origin.name);
  if (node.results.empty() || graph[node.results[0]].name.empty()) return kind;
  return fmt::format("{} `{}`", kind, graph[node.results[0]].name);
}

}  // namespace reaxis
