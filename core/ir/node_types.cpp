#include "core/ir/node_types.h"

#include <algorithm>

#include "core/ir/extent_bounds.h"
#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

void nameResultAxes(Op& op) {
  for (Type& result : op.results) result.axisNames.clear();
  if (std::ranges::all_of(op.operands, [](const Operand& o) { return o.type.axisNames.empty(); }))
    return;
  if (const auto hook = traitsOf(*op.def).nameAxes) hook(op);
  const std::optional<AxisRule> rule = axisRuleOf(op);
  if (!rule) return;

  Strings names(rule->labels.size());
  for (int i = 0; i < op.operandCount(); ++i) {
    if (!rule->operands[i].labels) continue;
    for (size_t axis = 0; axis < op.type(i).axisNames.size(); ++axis) {
      std::string& name = names[(*rule->operands[i].labels)[axis]];
      if (name.empty()) name = op.type(i).axisNames[axis];
    }
  }
  for (size_t i = 0; i < op.results.size(); ++i) {
    if (!rule->results[i].labels) continue;
    for (int axis = 0; axis < op.results[i].rank(); ++axis) {
      nameAxis(op.results[i], axis, names[(*rule->results[i].labels)[axis]]);
    }
  }
}

}  // namespace

void nameAxis(Type& type, int axis, const std::string& name) {
  if (name.empty()) return;
  type.axisNames.resize(type.shape.size());
  type.axisNames[axis] = name;
}

Op inferNode(const Graph& graph, Node& node) {
  Op op = graph.op(node);
  op.results.clear();
  if (isOpaque(*op.def)) return op;
  canonicalize(op);
  op.results = inferResults(op);
  nameResultAxes(op);
  boundUnknownExtents(graph, node, op);

  node.def = op.def;
  node.attributes = op.attributes;
  node.operands.resize(op.operands.size());
  for (int i = 0; i < op.operandCount(); ++i) {
    if (!op.has(i)) node.operands[i] = ValueId::None;
  }
  return op;
}

void mergeDeclared(Type& inferred, const Type& declared) {
  const auto require = [&](bool holds) {
    check(holds, "expected the result type {}, found {}", inferred, declared);
  };
  if (inferred.dtype == DType::Unknown) inferred.dtype = declared.dtype;
  require(declared.dtype == DType::Unknown || declared.dtype == inferred.dtype);
  if (!declared.ranked) return;
  if (inferred.shape != declared.shape) checkType(declared);
  if (!inferred.ranked) inferred = {inferred.dtype, declared.shape};
  require(inferred.rank() == declared.rank());
  for (int axis = 0; axis < declared.rank(); ++axis) {
    if (inferred.shape[axis].isUnknown() && !declared.shape[axis].isUnknown())
      inferred.shape[axis] = declared.shape[axis];
    require(declared.shape[axis].isUnknown() || declared.shape[axis] == inferred.shape[axis]);
    if (!declared.axisNames.empty()) nameAxis(inferred, axis, declared.axisNames[axis]);
  }
}

bool fitsType(const Type& found, const Type& expected) {
  return (expected.dtype == DType::Unknown || expected.dtype == found.dtype) &&
         (!expected.ranked ||
          std::ranges::equal(expected.shape, found.shape, std::not_fn(provedDifferent)));
}

void checkFallback(const Type& type, const Tensor& fallback) {
  check(fitsType(fallback.type(), type), "expected a default of type {}, found {}", type,
        fallback.type());
}

Attributes withChangedDims(const Node& node, const std::function<Dims(Dims)>& change) {
  Attributes changed = node.attributes;
  for (const auto& [name, value] : node.attributes) {
    const auto* dims = value.getIf<Dims>();
    if (dims == nullptr || allStatic(*dims)) continue;
    const Dims now = change(*dims);
    changed.set(name, now);
    if (const auto hook = traitsOf(*node.def).afterDimsChange) hook(*dims, now, changed);
  }
  return changed;
}

}  // namespace reaxis
