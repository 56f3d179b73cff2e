#include "passes/target/operation.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

Dims joinedDims(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Dims workFactorsOf(const Op& op) {
  if (const AttributeDef* kernel = op.def->findAttribute("kernel_layout")) {
    const Dims shape = layoutOf(op, *kernel).undo(op.shape(kernel->operands[0]));
    // Each element of the side that the kernel's first axis stands for meets the rest of it.
    return joinedDims({shape.begin() + 1, shape.end()},
                      kernel->leadingAxes == "OI" ? op.results[0].shape : op.shape(0));
  }
  if (isSpatial(*op.def) && op.attributes.has("window"))
    return joinedDims(op.dims("window"), op.results[0].shape);
  for (const AttributeDef& flag : op.def->attributes) {
    if (flag.kind != AttributeKind::Transposed || !contains(flag.operands, 0)) continue;
    return joinedDims({op.shape(0).end()[op.flag(flag.name) ? -2 : -1]}, op.results[0].shape);
  }
  return {};
}

Attributes attributesWithDefaults(const Op& op) {
  Attributes all = op.attributes;
  for (const AttributeDef& attribute : op.def->attributes) {
    const std::string& name = attribute.name;
    const AttributeKind kind = attribute.kind;
    if (kind == AttributeKind::Layout) {
      all.set(name, layoutOf(op, attribute).withSpatialRank(2).name());
    } else if (all.has(name)) {
      continue;
    } else if (attribute.fallback && isPerAxis(kind)) {
      all.set(name, kind == AttributeKind::PerAxisFloat ? Attribute(op.floats(name))
                                                        : Attribute(op.dims(name)));
    } else if (attribute.fallback) {
      all.set(name, *attribute.fallback);
    } else if (kind == AttributeKind::Ints || kind == AttributeKind::Dims) {
      all.set(name, Dims{});
    }
  }
  return all;
}

Strings irNames() {
  Strings names;
  for (const OpDef* def : registeredOps()) names.push_back(def->name);
  return names;
}

Strings irAttributesOf(const std::string& name) {
  const OpDef& def = opNamed(name);
  Strings names = isOpaque(def) ? Strings{"domain", "kind"} : Strings{};
  for (const AttributeDef& attribute : def.attributes) names.push_back(attribute.name);
  return names;
}

void visitRegion(const Graph& graph, RegionId region, const Program::Visit& visit, Ints& writers,
                 int64_t& count) {
  for (NodeId id : graph[region].nodes) {
    const Node& node = graph[id];
    if (isConstant(node)) continue;
    if (!node.def->groupsNodes) {
      Operation operation = operationOf(graph.op(node));
      if (isOpaque(*node.def))
        operation.attributes = {{"domain", node.origin.domain}, {"kind", node.origin.kind}};
      Ints sources;
      for (ValueId operand : node.operands) {
        if (operand != ValueId::None && writers[indexOf(operand)] >= 0)
          sources.push_back(writers[indexOf(operand)]);
      }
      const bool hasOwnName = !node.origin.name.empty() || node.results.empty();
      visit(operation, hasOwnName ? node.origin.name : graph[node.results[0]].name, sources);
      ++count;
    }
    const int64_t own = count - 1;
    // A back end takes an op that Reaxis does not know with all that is in it, or not at all.
    for (RegionId inner : isOpaque(*node.def) ? std::vector<RegionId>{} : node.regions)
      visitRegion(graph, inner, visit, writers, count);
    for (ValueId result : node.results)
      writers[indexOf(result)] = node.def->groupsNodes ? count - 1 : own;
  }
}

}  // namespace

Operation operationOf(const Op& op) {
  Operation operation = {.name = op.def->name,
                         .attributes = attributesWithDefaults(op),
                         .operands = op.operandCount(),
                         .isReshape = op.def->isView && !(op.is("transpose") &&
                                                          reorders(op.shape(0), op.ints("perm"))),
                         .workFactors = workFactorsOf(op)};
  operation.ports.reserve(op.operands.size() + op.results.size());
  for (const Operand& operand : op.operands)
    operation.ports.push_back(
        {operand.type, operand.present, operand.data.has_value(), operand.data});
  for (const Type& result : op.results) operation.ports.push_back({result});
  return operation;
}

const Vocabulary& irVocabulary() {
  static constexpr Vocabulary kVocabulary = {
      irNames, irAttributesOf, [](const Op& op) { return op.def->name; },
      [](const Op& op) { return std::optional(Operations{operationOf(op)}); }};
  return kVocabulary;
}

Program programOf(const Graph& graph) {
  bool isQuantized = false;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    isQuantized =
        isQuantized || (node.is("dequantize") && graph.constant(node.operands[0]) == nullptr);
  });
  return {isQuantized, [&graph](const Program::Visit& visit) {
            Ints writers(graph.valueCount(), -1);
            int64_t count = 0;
            visitRegion(graph, RegionId::Body, visit, writers, count);
          }};
}

}  // namespace reaxis
