#include "reaxis/builder.h"

#include <algorithm>
#include <utility>

#include "core/ir/inference.h"
#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/shape/completed_shape.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis {

ValueId Builder::input(std::string name, Type type) {
  Region& region = graph()[region_];
  const ValueId value = graph().addValue({std::move(type), name});
  if (region_ == RegionId::Body) graph().inputs.push_back({std::move(name)});
  region.arguments.push_back(value);
  return value;
}

void Builder::output(std::string name, ValueId value) {
  withContext([&] { return fmt::format("output `{}`", name); }, [&] { type(value); });
  if (region_ == RegionId::Body) graph().outputs.push_back({std::move(name)});
  graph()[region_].results.push_back(value);
}

ValueId Builder::add(std::string_view op, ValueIds operands, Attributes attributes) {
  const OpDef& def = opNamed(op);
  check(!isOpaque(def), "{} has no `infer`; give its result types to Builder::insert", op);
  const ValueIds results = insert({&def, std::move(operands), std::move(attributes)});
  if (!results.empty()) return results[0];
  graph()[region_].nodes.pop_back();
  fail("{} has no result; add it with Builder::insert", op);
}

ValueIds Builder::insert(Node node, const std::vector<Type>& declared) {
  std::vector<NodeId>& nodes = graph()[region_].nodes;
  definitionOf(node.def);
  node.results.clear();
  std::vector<Value> results = withContext([&] { return describe(graph(), node); },
                                           [&] { return inferNewNode(graph(), node, declared); });
  for (Value& result : results) node.results.push_back(graph().addValue(std::move(result)));
  const NodeId id = graph().addNode(std::move(node));
  if (nodes.size() == nodes.capacity() && !nodes.empty()) {
    std::vector<NodeId> larger;
    larger.reserve(2 * nodes.size());
    larger = nodes;
    graph().outgrown_.push_back(std::exchange(nodes, std::move(larger)));
  }
  nodes.push_back(id);
  return graph()[id].results;
}

ValueId Builder::constant(Tensor data, std::string name) {
  static const OpDef& kConstant = builtInOp("constant");
  Node node = {&kConstant};
  node.attributes.set("value", std::move(data));
  const ValueId value = insert(std::move(node))[0];
  graph()[value].name = std::move(name);
  return value;
}

ValueId Builder::list(const Dims& elements) {
  return allStatic(elements) ? constant(Tensor::list(toInts(elements)))
                             : add("dims", {}, {{"values", elements}});
}

ValueId Builder::reshape(ValueId value, const Dims& shape) {
  if (type(value).ranked && type(value).shape == shape) return value;
  const Tensor* data = graph().constant(value);
  if (data != nullptr && allStatic(shape) && product(shape) == data->size()) {
    return constant(data->reshaped(toInts(shape)), graph()[value].name);
  }
  Dims extents = shape;
  std::ranges::transform(shape, extents.begin(), asExtent);
  if (type(value).ranked && std::ranges::any_of(extents, &Dim::isUnknown)) {
    extents = completedShape(type(value).shape, extents);
    if (extents == type(value).shape) return value;
  }
  if (std::ranges::any_of(extents, &Dim::isUnknown)) extents = shape;
  return add("reshape", {value}, {{"shape", extents}, {"allow_zero", true}});
}

ValueId Builder::transpose(ValueId value, const Ints& perm) {
  if (perm == countUp(0, type(value).rank())) return value;
  if (const Tensor* data = graph().constant(value))
    return constant(data->transposed(perm), graph()[value].name);
  return add("transpose", {value}, {{"perm", perm}});
}

}  // namespace reaxis
