#include "passes/target/operation.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/ir/op_memo.h"
#include "core/ir/op_traits.h"
#include "core/ir/source_names.h"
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
  Strings names;
  for (const AttributeDef& attribute : opNamed(name).attributes) names.push_back(attribute.name);
  return names;
}

class OperationWalk {
 public:
  OperationWalk(const Graph& graph, int version, const Program::Visit& visit)
      : graph_(graph), version_(version), visit_(visit), writers_(graph.valueCount(), -1) {}

  void visitRegion(RegionId region) {
    for (NodeId id : graph_[region].nodes) {
      const Node& node = graph_[id];
      if (isConstant(node)) continue;
      if (!node.def->groupsNodes) visitNode(node);
      const int64_t own = count_ - 1;
      // A back end takes an op that Reaxis does not know with all that is in it, or not at all.
      for (RegionId inner : node.regions) {
        if (!isOpaque(*node.def)) visitRegion(inner);
      }
      for (ValueId result : node.results)
        writers_[indexOf(result)] = node.def->groupsNodes ? count_ - 1 : own;
    }
  }

 private:
  const Operation& operationFor(const Node& node) {
    constexpr int64_t kLongestList = 16;
    Signature signature(graph_, node, kLongestList);
    signature.add(node.origin.domain);
    signature.add(node.origin.kind);
    for (ValueId operand : node.operands) {
      const Tensor* data = graph_.constant(operand);
      if (data != nullptr && data->size() > kLongestList) signature.add(indexOf(operand));
    }
    return operations_.find(std::move(signature), [&] {
      Operation operation = operationOf(graph_.op(node));
      operation.version = version_;
      operation.sourceDomain = node.origin.domain;
      operation.sourceKind = node.origin.kind;
      operation.likeness = count_ + 1;
      return operation;
    });
  }

  void visitNode(const Node& node) {
    sources_.clear();
    for (ValueId operand : node.operands) {
      if (operand != ValueId::None && writers_[indexOf(operand)] >= 0)
        sources_.push_back(writers_[indexOf(operand)]);
    }
    visit_(operationFor(node), sourceNameOf(graph_, node), sources_);
    ++count_;
  }

  const Graph& graph_;
  int version_;
  const Program::Visit& visit_;
  /// For each value, the number of the operation that gives it.
  Ints writers_;
  int64_t count_ = 0;
  Ints sources_;
  OpMemo<Operation> operations_{kLikenessesKept};
};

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
  // An operand that is left out keeps its number, which would otherwise be that of a result.
  for (; operation.operands < std::ssize(op.def->operands); ++operation.operands)
    operation.ports.push_back({.present = false});
  for (const Type& result : op.results) operation.ports.push_back({result});
  return operation;
}

const Vocabulary& irVocabulary() {
  static constexpr Vocabulary kVocabulary = {irNames, irAttributesOf,
                                             [](const Op& op) { return op.def->name; },
                                             [](const Op& op) {
                                               std::optional<Operations> operations(std::in_place);
                                               operations->push_back(operationOf(op));
                                               return operations;
                                             }};
  return kVocabulary;
}

Program programOf(const Graph& graph, int version) {
  bool isQuantized = false;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    isQuantized =
        isQuantized || (node.is("dequantize") && graph.constant(node.operands[0]) == nullptr);
  });
  return {isQuantized, [&graph, version](const Program::Visit& visit) {
            OperationWalk(graph, std::max(version, 1), visit).visitRegion(RegionId::Body);
          }};
}

}  // namespace reaxis
