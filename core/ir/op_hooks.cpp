#include "core/ir/op_hooks.h"

#include <algorithm>

#include "core/ir/own_ops.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

bool isTrackable(const Type& type) {
  const bool integral =
      type.dtype == DType::I64 || type.dtype == DType::I32 || type.dtype == DType::Bool;
  return integral && type.isStatic() && type.rank() <= 2 &&
         product(type.shape).value() <= kMaxTrackedElements;
}

/// Calls `onOperand` and `onResult` for each port that a Layout attribute describes.
template <class OnOperand, class OnResult>
void forEachLaidOutPort(const Op& op, size_t results, OnOperand onOperand, OnResult onResult) {
  for (const AttributeDef& attribute : op.def->attributes) {
    if (attribute.kind != AttributeKind::Layout) continue;
    const NamedLayout layout = layoutOf(op, attribute);
    for (int operand : attribute.operands) {
      if (op.has(operand)) onOperand(operand, layout);
    }
    for (int result : attribute.results) {
      if (result < static_cast<int>(results)) onResult(result, layout);
    }
  }
}

void skipPort(int /*port*/, const NamedLayout& /*layout*/) {}

// Runs the op on positions in a table of the operands' elements, and looks the answers up.
std::optional<Dims> trackCopies(Op op, size_t result) {
  const int copied = op.def->copiedOperands < 0 ? op.operandCount() : op.def->copiedOperands;
  if (std::none_of(op.operands.begin(), op.operands.begin() + std::min(copied, op.operandCount()),
                   [](const Operand& operand) { return operand.contents.has_value(); })) {
    return std::nullopt;
  }
  Dims table;
  for (int i = 0; i < op.operandCount(); ++i) {
    Operand& operand = op.operands[i];
    if (!operand.present || (i >= copied && operand.data)) continue;
    if (!isTrackable(operand.type)) return std::nullopt;
    const Ints shape = toInts(operand.type.shape);
    const Dims elements =
        operand.contents.value_or(Dims(product(operand.type.shape).value(), Dim::unknown()));
    if (i >= copied) {
      operand = operandOf(Tensor::of(operand.type.dtype, shape, toInts(elements)));
      continue;
    }
    const Ints positions = countUp(std::ssize(table), std::ssize(table) + std::ssize(elements));
    operand = operandOf(Tensor::of(DType::I64, shape, positions));
    table.insert(table.end(), elements.begin(), elements.end());
  }
  return permuted(table, evaluateOp(std::move(op)).at(result).values<int64_t>());
}

}  // namespace

bool isPerAxis(AttributeKind kind) {
  return kind >= AttributeKind::PerAxis && kind <= AttributeKind::PerAxisFloat;
}

bool isSpatial(const OpDef& def) {
  return std::ranges::find(def.attributes, AttributeKind::Layout, &AttributeDef::kind) !=
         def.attributes.end();
}

int highestRank(const Op& op) {
  int rank = 0;
  for (const Operand& operand : op.operands) rank = std::max(rank, operand.type.rank());
  for (const Type& result : op.results) rank = std::max(rank, result.rank());
  return rank;
}

NamedLayout layoutOf(const Op& op, const AttributeDef& attribute) {
  return {op.text(attribute.name), attribute.leadingAxes};
}

Op asChannelsFirst(Op op) {
  for (const AttributeDef& attribute : op.def->attributes) {
    if (attribute.kind != AttributeKind::Layout) continue;
    const NamedLayout layout = layoutOf(op, attribute);
    const auto undo = [&](Type& type) { type = {type.dtype, layout.undo(type.shape)}; };
    for (const int i : attribute.operands) {
      if (!op.has(i)) continue;
      Operand& operand = op.operands[i];
      undo(operand.type);
      if (operand.data && !layout.isChannelsFirst()) operand.data = layout.undo(*operand.data);
    }
    for (const int i : attribute.results) {
      if (i < std::ssize(op.results)) undo(op.results[i]);
    }
    if (layout.isChannelsFirst()) continue;
    op.attributes.set(
        attribute.name,
        NamedLayout::channelsFirst(attribute.leadingAxes, layout.spatialRank()).name());
  }
  return op;
}

std::vector<Type> inferResults(const Op& op) {
  std::vector<Type> results;
  if (isSpatial(*op.def)) {
    Op seen = {op.def, op.attributes, op.operands, {}, op.regions};
    // The types of a built-in op do not depend on the elements of an image or a kernel.
    for (const AttributeDef& attribute : op.def->attributes) {
      for (const int i : attribute.operands) {
        if (op.has(i) && isBuiltIn(*op.def)) seen.operands[i].data.reset();
      }
    }
    results = op.def->infer(asChannelsFirst(std::move(seen)));
    forEachLaidOutPort(op, results.size(), skipPort, [&](int i, const NamedLayout& layout) {
      results[i].shape = layout.isBlocked() ? layout.apply(results[i].shape)
                                            : permuted(results[i].shape, layout.sourceAxes());
    });
  } else {
    results = op.def->infer(op);
  }
  for (Type& result : results) {
    if (!allStatic(result.shape))
      std::ranges::transform(result.shape, result.shape.begin(), asExtent);
    checkType(result);
  }
  return results;
}

std::optional<AxisRule> axisRuleOf(const Op& op) {
  if (!op.def->axes) return std::nullopt;
  AxisRule rule = isSpatial(*op.def) ? op.def->axes(asChannelsFirst(op)) : op.def->axes(op);
  rule.operands.resize(op.operands.size());
  rule.results.resize(op.results.size());
  for (int i = 0; i < op.operandCount(); ++i) {
    if (!op.has(i)) rule.operands[i] = PortAxes::fixed();
  }
  if (!isBuiltIn(*op.def)) checkAxisRule(isSpatial(*op.def) ? asChannelsFirst(op) : op, rule);
  const auto follow = [](std::vector<PortAxes>& ports) {
    return [&ports](int i, const NamedLayout& layout) {
      if (ports[i].labels) ports[i].labels = permuted(*ports[i].labels, layout.sourceAxes());
    };
  };
  forEachLaidOutPort(op, op.results.size(), follow(rule.operands), follow(rule.results));
  return rule;
}

std::optional<Dims> trackResult(const Op& op, size_t result) {
  if (!isTrackable(op.results[result])) return std::nullopt;
  try {
    if (op.def->track && result == 0) {
      std::optional<Dims> contents = op.def->track(op);
      if (!contents) return std::nullopt;
      checkTracked(op, *contents);
      std::ranges::transform(*contents, contents->begin(), asExtent);
      return contents;
    }
    if (op.def->copiedOperands != 0) return trackCopies(op, result);
  } catch (const Error&) {
    // Overflow, a symbolic index or one out of range: it is for run time to say what happens.
    return std::nullopt;
  }
  return std::nullopt;
}

std::vector<Tensor> evaluateOp(Op op) {
  check(op.def->evaluate != nullptr && !isOpaque(*op.def), "{}", kNoDefinition);
  canonicalize(op);
  op.results = inferResults(op);
  const auto run = [](const Op& seen) {
    std::vector<Tensor> results = seen.def->evaluate(seen);
    if (!isBuiltIn(*seen.def)) checkEvaluated(seen, results);
    return results;
  };
  if (!isSpatial(*op.def)) return run(op);
  std::vector<Tensor> results = run(asChannelsFirst(op));
  forEachLaidOutPort(op, results.size(), skipPort, [&](int i, const NamedLayout& layout) {
    results[i] = layout.apply(results[i]);
  });
  return results;
}

Operand operandOf(const Tensor& data) {
  Operand operand{.type = data.type(), .data = data};
  if (isTrackable(operand.type)) operand.contents = toDims(data.values<int64_t>());
  return operand;
}

}  // namespace reaxis
