// A reshape that only adds or removes unit axes passes through any op that leaves those axes alone.
// It is moved towards the inputs only if it meets its inverse on every path.
//
//     %a = reshape(%x) {shape = [1, 3, 4]}
//     %b = pad(%a) {low = [0, 0, 1]}         =>  %y = pad(%x) {low = [0, 1]}
//     %y = reshape(%b) {shape = [3, 5]}
#include <algorithm>
#include <utility>

#include "core/ir/op_hooks.h"
#include "core/rules/axis_order.h"
#include "core/support/permutation.h"
#include "passes/simplify/rules.h"

namespace reaxis {
namespace {

/// Bounds the search from one reshape, and the depth of its recursion.
constexpr int kMaxOpsInChain = 64;
/// Every target runs its ops up to this rank.
constexpr size_t kSafeRank = 4;

/// Whether the op works the same with more or fewer axes.
bool takesAnyRank(const Op& op, const AxisRule& rule) {
  const auto isPlain = [](const Label& label) {
    return label.place == Place::Anywhere &&
           (label.role == Role::Carried || label.role == Role::Touched ||
            label.role == Role::Reduced);
  };
  const auto isInOrder = [](const PortAxes& port) {
    return !port.listAxis && (!port.labels || std::ranges::is_sorted(*port.labels));
  };
  const auto& attributes = op.def->attributes;
  return op.results.size() == 1 && rule.results[0].labels && isInOrder(rule.results[0]) &&
         std::ranges::all_of(rule.labels, isPlain) &&
         std::ranges::all_of(rule.operands, isInOrder) &&
         std::ranges::count(attributes, AttributeKind::Equation, &AttributeDef::kind) == 0;
}

/// The op's labels in order, with `unitLabel` added and unit ones left out so that the result gets
/// `shape`.
std::optional<NewAxes> axesFor(const LabelledOp& op, int unitLabel, const Dims& shape) {
  const int result = op.portCount() - 1;
  const NewAxis added = {{unitLabel, 1, 1}};
  NewAxes axes;
  auto next = shape.begin();
  for (int label = 0; label < unitLabel; ++label) {
    if (op.axisOf(result, label) >= 0) {
      if (op.label(label).role == Role::Carried && op.isUnit(label)) continue;
      const Dim& extent = op.extent(result, label);
      for (; next != shape.end() && *next == 1 && extent != 1; ++next) axes.push_back(added);
      if (next == shape.end() || *next++ != extent) return std::nullopt;
    }
    axes.push_back({{label}});
  }
  axes.insert(axes.end(), shape.end() - next, added);
  return axes;
}

/// Whether each value has one reader, and that in its own region.
std::vector<bool> findPrivateValues(const Graph& graph) {
  std::vector<int> readers(graph.valueCount());
  std::vector<RegionId> home(graph.valueCount());
  std::vector<NodeId> lastReader(graph.valueCount(), NodeId::None);
  std::vector<RegionId> pending = {RegionId::Body};
  while (!pending.empty()) {
    const RegionId region = pending.back();
    pending.pop_back();
    for (NodeId id : graph[region].nodes) {
      const Node& node = graph[id];
      for (ValueId operand : node.operands) {
        if (operand == ValueId::None || std::exchange(lastReader[indexOf(operand)], id) == id)
          continue;
        readers[indexOf(operand)] += home[indexOf(operand)] == region ? 1 : 2;
      }
      for (ValueId result : node.results) home[indexOf(result)] = region;
      pending.insert(pending.end(), node.regions.begin(), node.regions.end());
    }
    for (ValueId result : graph[region].results) readers[indexOf(result)] += 2;
  }
  std::vector<bool> isPrivate;
  for (int count : readers) isPrivate.push_back(count == 1);
  return isPrivate;
}

/// The ops that one reshape passes through on its way up.
class Chain {
 public:
  Chain(Builder& builder, const std::vector<bool>& isPrivate, const FormFilter& allows)
      : builder_(builder), graph_(builder.graph()), isPrivate_(isPrivate), allows_(allows) {}

  bool cancelsAny() const { return cancelsAny_; }

  /// Whether `value` can be had in `shape` without a reshape.
  bool plan(ValueId value, const Dims& shape) {
    if (value == ValueId::None || graph_[value].type.shape == shape ||
        graph_.constant(value) != nullptr) {
      return true;
    }
    if (const Node* reshape = knownReshape(graph_, value)) {
      cancelsAny_ = true;
      return graph_[reshape->operands[0]].type.shape == shape;
    }
    if (const auto planned = ops_.find(value); planned != ops_.end())
      return planned->second.results[0].shape == shape;
    const bool mayChange = indexOf(value) < isPrivate_.size() && isPrivate_[indexOf(value)] &&
                           graph_[value].producer != NodeId::None;
    if (!mayChange || ops_.size() == kMaxOpsInChain ||
        shape.size() > std::max(graph_[value].type.shape.size(), kSafeRank)) {
      return false;
    }
    const Node& node = graph_[graph_[value].producer];
    const Op current = graph_.op(node);
    const std::optional<Op> op = withResultShape(current, shape);
    if (!op || op->operands.size() != node.operands.size() || !allows_(*op, current)) return false;
    ops_.emplace(value, *op);
    return std::ranges::all_of(countUp(0, op->operandCount()), [&](int64_t i) {
      return plan(node.operands[i], op->operands[i].type.shape);
    });
  }

  ValueId build(ValueId value, const Dims& shape) {
    if (value == ValueId::None || graph_[value].type.shape == shape) return value;
    if (graph_.constant(value) != nullptr) return builder_.reshape(value, shape);
    if (const Node* reshape = knownReshape(graph_, value)) return reshape->operands[0];
    if (built_.contains(value)) return built_.at(value);
    const Node& node = graph_[graph_[value].producer];
    const Op& op = ops_.at(value);
    ValueIds operands;
    for (int i = 0; i < op.operandCount(); ++i)
      operands.push_back(build(node.operands[i], op.shape(i)));
    return built_[value] = addLike(builder_, node, operands, op.attributes);
  }

 private:
  Builder& builder_;
  const Graph& graph_;
  const std::vector<bool>& isPrivate_;
  const FormFilter& allows_;
  std::unordered_map<ValueId, Op> ops_;
  std::unordered_map<ValueId, ValueId> built_;
  bool cancelsAny_ = false;
};

}  // namespace

std::optional<Op> withResultShape(const Op& op, const Dims& shape) {
  std::optional<AxisRule> rule = axisRuleOf(op);
  if (!rule || !takesAnyRank(op, *rule) || !hasLayouts(shape)) return std::nullopt;
  for (int i = 0; i < op.operandCount(); ++i) {
    if (rule->operands[i].labels && !hasLayouts(op.shape(i))) return std::nullopt;
  }
  const int unitLabel = rule->addLabel({});
  const LabelledOp labelled(op, *rule);
  const std::optional<NewAxes> axes = axesFor(labelled, unitLabel, shape);
  if (!axes) return std::nullopt;
  std::optional<Arrangement> arranged = labelled.realizeInOneOrder(*axes, unitLabel);
  if (!arranged) return std::nullopt;
  canonicalize(arranged->op);
  // An extent that only run time knows would get another symbol.
  if (inferResults(arranged->op)[0].shape != shape) return std::nullopt;
  return std::move(arranged->op);
}

bool cancelUnitAxes(Graph& graph, const FormFilter& allows) {
  const auto changesOnlyUnitAxes = [&](const Node& node) {
    return node.is("reshape") && knownReshape(graph, node.results[0]) != nullptr &&
           withoutUnitAxes(graph[node.results[0]].type.shape) ==
               withoutUnitAxes(graph[node.operands[0]].type.shape);
  };
  bool hasAny = false;
  graph.forEachNode([&](NodeId id) { hasAny = hasAny || changesOnlyUnitAxes(graph[id]); });
  if (!hasAny) return false;
  const std::vector<bool> isPrivate = findPrivateValues(graph);
  return rewriteNodes(graph, [&](Builder& builder, const Node& node) -> Replacement {
    if (!changesOnlyUnitAxes(node)) return std::nullopt;
    const ValueId value = node.operands[0];
    const Dims& shape = graph[node.results[0]].type.shape;
    Chain chain(builder, isPrivate, allows);
    if (!chain.plan(value, shape) || !chain.cancelsAny()) return std::nullopt;
    return ValueIds{chain.build(value, shape)};
  });
}

}  // namespace reaxis
