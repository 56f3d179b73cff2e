#include "core/ir/padding_rule.h"

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"

namespace reaxis {

PaddingRule paddingRuleOf(const Op& op) {
  PaddingRule rule{axisRuleOf(op).value_or(AxisRule{})};
  rule.axes.operands.resize(op.operands.size());
  rule.axes.results.resize(op.results.size());
  if (const auto hook = traitsOf(*op.def).padding) hook(op, rule);
  return rule;
}

void carryChannels(const Op& op, PaddingRule& rule) {
  // The indices that a pool may also give count the channels.
  if (op.results.size() == 1) rule.axes.labels[1].role = Role::Carried;
}

}  // namespace reaxis
