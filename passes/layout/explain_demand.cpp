#include "passes/layout/explain_demand.h"

#include "core/ir/op_hooks.h"
#include "core/rules/axis_order.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis::layout {
namespace {

std::string attributeText(const Attribute& value) {
  if (const auto* dims = value.getIf<Dims>()) return toString(*dims);
  if (const auto* floats = value.getIf<Floats>())
    return fmt::format("[{}]", fmt::join(*floats, ", "));
  if (const auto* number = value.getIf<int64_t>()) return std::to_string(*number);
  if (const auto* flag = value.getIf<bool>()) return fmt::to_string(*flag);
  const auto* text = value.getIf<std::string>();
  return text != nullptr ? *text : "...";
}

/// How `proposed` differs from `current`, such as "with axes = [1]".
std::string differenceText(Op proposed, const Op& current, int port) {
  canonicalize(proposed);
  Strings changes;
  for (const auto& [name, value] : proposed.attributes) {
    const Attribute* old = current.attributes.find(name);
    if (old == nullptr || *old != value) changes.push_back(name + " = " + attributeText(value));
  }
  if (changes.empty()) return fmt::format("on {}", Arrangement::portType(proposed, port));
  return fmt::format("with {}", fmt::join(changes, " and "));
}

std::string pinText(const Op& op, int port) {
  for (const AttributeDef& attribute : op.def->attributes) {
    if (attribute.kind != AttributeKind::Layout) continue;
    const std::string name = layoutOf(op, attribute).name();
    if (contains(attribute.results, port - op.operandCount())) return "writes " + name;
    if (!contains(attribute.operands, port)) continue;
    return attribute.leadingAxes == "NC" ? "needs " + name : "needs its kernel as " + name;
  }
  return "";
}

/// Why the op's own rule has no arrangement with `port` in `layout`.
std::string ruleText(const Op& op, const AxisRule& rule, int port, const Layout& layout) {
  const LabelledOp labelled(op, rule);
  const Dims& shape = Arrangement::portType(op, port).shape;
  if (!labelled.axes(port).labels) return "takes this value only as it is";
  if (!layout.isRowMajor() && !layout.cut(shape))
    return fmt::format("sees it as {}, whose axes the other order cuts across", shape);
  if (!labelled.cut(port, layout)) return "works along an axis that the other order would split";
  if (std::ranges::count(rule.labels, Role::Contracted, &Label::role) > 0)
    return "needs the axes of its matrices last, each in one piece";
  return "needs its axes where they are";
}

}  // namespace

Culprit DemandNamer::culpritOf(size_t site) const {
  const Sites& sites = plan_.sites();
  if (sites.all[site].node != NodeId::None) return {sites.all[site].node};
  const bool isInput = site < sites.firstOutput;
  return {NodeId::None, isInput, isInput ? site : site - sites.firstOutput};
}

std::string DemandNamer::subjectOf(const Culprit& culprit) const {
  if (culprit.node != NodeId::None) return describe(graph_, graph_[culprit.node]);
  const Port& port = (culprit.isInput ? graph_.inputs : graph_.outputs)[culprit.position];
  return fmt::format("{} `{}`", culprit.isInput ? "input" : "output", port.name);
}

Demand DemandNamer::demandOf(const Obstacle& obstacle) const {
  Reason reason = reasonFor(obstacle);
  return {std::move(reason.kind), subjectOf(culpritOf(obstacle.use.site)), std::move(reason.need)};
}

DemandNamer::Reason DemandNamer::reasonFor(const Obstacle& obstacle) const {
  const Site& site = plan_.sites().all[obstacle.use.site];
  const int port = obstacle.use.port;
  const ValueId value = site.uses[port].value;
  if (site.node == NodeId::None) return portIsFixed(culpritOf(obstacle.use.site), value);
  if (obstacle.kind == Obstacle::IsTorn) return {"both", "meets the same data in both orders"};
  if (obstacle.kind == Obstacle::Slows)
    return {"target", "would make the next transpose one that the target runs slowly"};
  if (obstacle.kind == Obstacle::Charges) return opCharges(site.menu->op(), obstacle);

  const Node& node = graph_[site.node];
  if (isOpaque(*node.def)) return {"opaque", "is unknown to Reaxis, so it keeps its layout"};
  if (!node.regions.empty()) return {"region", "keeps the layout of what passes through it"};
  if (node.is("reshape")) return {"axes", "has a shape that cannot be followed ahead of time"};
  if (site.menu == nullptr) return {"axes", "has no axis rule, so it keeps its layout"};
  if (std::string pin = pinText(site.menu->op(), port); !pin.empty()) return {"pinned", pin};
  const std::optional<LayoutId> own =
      context_.table.between(plan_.buffers()[value].layout, obstacle.layout);
  if (!own) return {"axes", "reads it through a reshape that cuts across the other order"};
  return opRefuses(*site.menu, port, *own);
}

DemandNamer::Reason DemandNamer::portIsFixed(const Culprit& culprit, ValueId value) const {
  if (culprit.isInput && graph_.inputs[culprit.position].fallback)
    return {"initializer", "has a default value that a caller may override"};
  const std::string& name = layoutNames_[indexOf(value)];
  return {culprit.isInput ? "input" : "output",
          "is fixed as " + (name.empty() ? toString(graph_[value].type) : name)};
}

// Each of the menu's tests in turn, to see which one fails.
DemandNamer::Reason DemandNamer::opRefuses(Menu& menu, int port, LayoutId layout) const {
  constexpr int kAnyRank = 64;
  if (!menu.with(port, layout).empty()) return {"search", "has no candidate in the other order"};
  const Op& op = menu.op();
  const AxisRule rule = axisRuleOf(op).value();
  const Layout wanted = context_.table[layout];
  if (arrange(op, rule, {port, wanted, kAnyRank}).empty())
    return {"axes", ruleText(op, rule, port, wanted)};
  const int maxRank = context_.target.maxRank(op);
  const std::vector<Arrangement> allowed = arrange(op, rule, {port, wanted, maxRank});
  if (allowed.empty())
    return {"target", fmt::format("would need more than the target's {} axes", maxRank)};
  return {"target", "cannot run on the target " + differenceText(allowed[0].op, op, port)};
}

DemandNamer::Reason DemandNamer::opCharges(const Op& op, const Obstacle& obstacle) const {
  const Op& proposed = obstacle.candidate->option->arrangement.op;
  const std::string how = differenceText(proposed, op, obstacle.use.port);
  const std::string price = bytesText(wholeBytes(obstacle.bytes));
  if (!obstacle.candidate->option->copiesShortRuns ||
      context_.target.penalty(proposed, op, context_.dataLayout) > 0)
    return {"target", fmt::format("would cost the target {} more {}", price, how)};
  return {"copies", fmt::format("would copy short runs {}, as slow as moving {}", how, price)};
}

}  // namespace reaxis::layout
