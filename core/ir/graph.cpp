#include "reaxis/graph.h"

#include <charconv>

#include "core/ir/extent_bounds.h"
#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/ir/source_names.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

std::vector<Type> typesOf(const Graph& graph, const ValueIds& values) {
  std::vector<Type> types;
  types.reserve(values.size());
  for (ValueId value : values) types.push_back(graph[value].type);
  return types;
}

void visitNodes(const Graph& graph, const std::function<void(NodeId)>& visit, RegionId region,
                int depth) {
  check(depth <= kMaxRegionDepth, "regions nest deeper than {}, or one holds itself",
        kMaxRegionDepth);
  const std::vector<NodeId>& nodes = graph[region].nodes;
  for (size_t i = 0, count = nodes.size(); i < count; ++i) {
    const NodeId id = nodes[i];
    visit(id);
    for (RegionId inner : graph[id].regions) visitNodes(graph, visit, inner, depth + 1);
    check(nodes.size() == count,
          "the nodes changed during forEachNode; collect their ids first, or use applyRewrites");
  }
}

}  // namespace

void Graph::throwUnknownId(size_t index, size_t count, const char* kind) {
  check(index != UINT32_MAX, "expected a {}, found None; test for None before you use an id", kind);
  check(count > 0 || kind != std::string_view("region"),
        "this graph has been moved from; use the one that it was moved to");
  fail("the graph has no {} {}; use an id only with the graph that gave it, or with a copy", kind,
       index);
}

ValueId Graph::addValue(Value value) {
  check(value.type.axisNames.empty() || value.type.axisNames.size() == value.type.shape.size(),
        "expected no axis names or one for each of {} axes, found {}", value.type.rank(),
        value.type.axisNames.size());
  for (const Dim& extent : value.type.shape) {
    const std::string* symbol = extent.symbolName();
    if (symbol == nullptr || !symbol->starts_with('?')) continue;
    int number = -1;
    std::from_chars(symbol->data() + 1, symbol->data() + symbol->size(), number);
    freshSymbols_ = std::max(freshSymbols_, int64_t{number} + 1);
  }
  for (Dim& extent : value.type.shape) {
    if (extent.isUnknown()) extent = freshSymbolFor(*this, extent);
  }
  values_.add(std::move(value));
  return static_cast<ValueId>(values_.size() - 1);
}

NodeId Graph::addNode(Node node) {
  definitionOf(node.def);
  const auto id = static_cast<NodeId>(nodes_.size());
  for (ValueId result : node.results) (*this)[result].producer = id;
  nodes_.add(std::move(node));
  return id;
}

RegionId Graph::addRegion() {
  regions_.add(Region());
  return static_cast<RegionId>(regions_.size() - 1);
}

Dim Graph::freshSymbol() { return Dim::symbol(fmt::format("?{}", freshSymbols_++)); }

const Node* Graph::producer(ValueId value, std::string_view opName) const {
  if (value == ValueId::None || (*this)[value].producer == NodeId::None) return nullptr;
  const Node& node = (*this)[(*this)[value].producer];
  return node.is(opName) ? &node : nullptr;
}

const Tensor* Graph::constant(ValueId value) const {
  const NodeId producer = value == ValueId::None ? NodeId::None : (*this)[value].producer;
  if (producer == NodeId::None || !isConstant((*this)[producer])) return nullptr;
  const Attribute* data = (*this)[producer].attributes.find("value");
  return data != nullptr ? &data->get<Tensor>() : nullptr;
}

Op Graph::op(const Node& node) const {
  Op op{&definitionOf(node.def), node.attributes, {}, typesOf(*this, node.results)};
  op.operands.reserve(node.operands.size());
  for (ValueId id : node.operands) {
    Operand& operand = op.operands.emplace_back();
    operand.present = id != ValueId::None;
    if (!operand.present) continue;
    operand.type = (*this)[id].type;
    operand.contents = (*this)[id].contents;
    if (const Tensor* data = constant(id)) operand.data = *data;
  }
  for (RegionId id : node.regions) {
    op.regions.push_back(
        {typesOf(*this, (*this)[id].arguments), typesOf(*this, (*this)[id].results)});
  }
  return op;
}

void Graph::forEachNode(const std::function<void(NodeId)>& visit, RegionId region) const {
  check(visit != nullptr, "forEachNode: expected a function, found none");
  visitNodes(*this, visit, region, 0);
}

std::string describe(const Graph& graph, const Node& node) {
  const std::string& name = sourceNameOf(graph, node);
  return name.empty() ? sourceKindOf(node) : fmt::format("{} `{}`", sourceKindOf(node), name);
}

}  // namespace reaxis
