#include "passes/layout/padding.h"

#include <algorithm>
#include <map>

#include "core/ops/operands.h"
#include "core/rewrite/dead_nodes.h"
#include "core/rewrite/walk.h"
#include "core/support/permutation.h"
#include "passes/layout/padding_plan.h"
#include "passes/layout/padding_strands.h"
#include "passes/layout/padding_values.h"

namespace reaxis::layout {
namespace {

/// Each planned node gets a padded twin, and its results become crops of the twin's. A crop dies
/// once all of its readers have twins.
class Padder {
 public:
  Padder(Graph& graph, std::unordered_map<ValueId, PaddedNode> plan)
      : graph_(graph), plan_(std::move(plan)), isRunTime_(findRunTimeValues(graph)) {}

  Replacement rewrite(Builder& builder, const Node& node) {
    const auto planned = node.results.empty() ? plan_.end() : plan_.find(node.results[0]);
    if (planned == plan_.end()) return std::nullopt;
    const ValueIds twins = addTwin(builder, node, planned->second);
    // A runtime fuses a dequantize with its reader, so its codes are cropped instead.
    const bool stays = node.is("dequantize");
    ValueIds results = node.results;
    for (size_t i = 0; i < twins.size(); ++i) {
      const Padding& padding = planned->second.ports[node.operands.size() + i];
      if (!stays) results[i] = cropped(builder, twins[i], padding, graph_[results[i]]);
      twins_.emplace(results[i], std::pair(padding, twins[i]));
    }
    return stays ? std::nullopt : Replacement(results);
  }

 private:
  ValueId cropped(Builder& builder, ValueId twin, const Padding& padding, const Value& real) {
    if (isUnpadded(padding)) return twin;
    const ValueId crop = cropPadding(builder, twin, padding, real.type.shape);
    // Without an origin of its own, it would pass for the source's operator.
    graph_[graph_[crop].producer].origin.name = real.name + "/crop";
    return crop;
  }

  ValueIds addTwin(Builder& builder, const Node& node, const PaddedNode& plan) {
    const Op op = paddedOp(graph_.op(node), plan.rule, plan.ports);
    Node twin{node.def, node.operands, op.attributes, node.origin};
    const int coded = plan.rule.zeroPoint ? plan.rule.factors[0] : -1;
    for (int i = 0; i < op.operandCount(); ++i) {
      if (i != coded) twin.operands[i] = padded(builder, node.operands[i], plan.ports[i]);
    }
    if (coded >= 0) {
      twin.operands[coded] = padded(builder, node.operands[coded], plan.ports[coded],
                                    zeroPointOf(builder, twin, plan.rule));
    }
    ValueIds results = builder.insert(std::move(twin), op.results);
    for (size_t i = 0; i < results.size(); ++i)
      graph_[results[i]].name = graph_[node.results[i]].name;
    return results;
  }

  /// In a shape that broadcasts against the codes.
  static ValueId zeroPointOf(Builder& builder, const Node& twin, const PaddingRule& rule) {
    const ValueId zero = twin.operands[*rule.zeroPoint];
    const auto& own = rule.axes.operands[*rule.zeroPoint].labels;
    if (!own) return zero;
    Dims shape;
    for (int label : *rule.axes.operands[rule.factors[0]].labels) {
      const auto axis = std::ranges::find(*own, label);
      shape.push_back(axis == own->end() ? 1 : builder.type(zero).shape[axis - own->begin()]);
    }
    return builder.reshape(zero, shape);
  }

  ValueId padded(Builder& builder, ValueId value, const Padding& padding,
                 ValueId zero = ValueId::None) {
    if (isUnpadded(padding)) return value;
    const auto twin = twins_.find(value);
    if (twin != twins_.end() && twin->second.first == padding) return twin->second.second;
    const auto key = std::tuple(builder.region(), value, zero, padding);
    if (const auto known = padded_.find(key); known != padded_.end()) return known->second;
    const std::optional<ValueId> early = paddedBeforeProducer(builder, value, padding, zero);
    const ValueId result = early ? *early : addPadding(builder, value, padding, zero);
    if (graph_.constant(result) != nullptr) graph_[result].name = graph_[value].name;
    return padded_[key] = result;
  }

  /// Weights are padded ahead of time, and quantized values as codes.
  std::optional<ValueId> paddedBeforeProducer(Builder& builder, ValueId value,
                                              const Padding& padding, ValueId zero) {
    constexpr int kMostProducers = 16;
    if (graph_[value].producer == NodeId::None || depth_ == kMostProducers) return std::nullopt;
    const Node& node = graph_[graph_[value].producer];
    const bool isWeights = indexOf(value) < isRunTime_.size() && !isRunTime_[indexOf(value)];
    if (node.results.size() > 1 || !(isWeights || node.is("dequantize"))) return std::nullopt;
    const bool hasZeros = std::ranges::any_of(
        padding, [](const AxisMap& map) { return contains(map, kZeroPadding); });
    std::optional<PaddedNode> plan = planFor(node, padding);
    if (!plan || (hasZeros && !keepsZeros(builder, node, zero, *plan))) return std::nullopt;
    ++depth_;
    const ValueId twin = addTwin(builder, node, *plan)[0];
    --depth_;
    return twin;
  }

  /// The node with that padding of its result, if it carries those axes. Only the first operand
  /// gets the zeros.
  std::optional<PaddedNode> planFor(const Node& node, const Padding& padding) const {
    const Op op = graph_.op(node);
    PaddedNode plan{paddingRuleOf(op)};
    for (const Operand& operand : op.operands) plan.ports.emplace_back(operand.type.rank());
    Padding& reached = plan.ports.emplace_back(padding.size());
    for (const Strand& strand : strandsOf(graph_, node, plan.rule)) {
      if (strand.kind != Strand::Kind::Carried) continue;
      const AxisMap& map = reached[strand.writes[0].axis] = padding[strand.writes[0].axis];
      for (const StrandEnd& end : strand.reads)
        plan.ports[end.port][end.axis] = end.port == kData ? map : withCopies(map);
    }
    const bool reachesData =
        !node.operands.empty() && std::ranges::count(plan.ports[kData], false, &AxisMap::empty) ==
                                      std::ranges::count(padding, false, &AxisMap::empty);
    if (reached != padding || !reachesData ||
        !infersItsResults(paddedOp(op, plan.rule, plan.ports)))
      return std::nullopt;
    return plan;
  }

  /// Whether a 0 in the node's first operand becomes `zero`. For a dequantize, it tells the plan
  /// which code that takes.
  bool keepsZeros(Builder& builder, const Node& node, ValueId zero, PaddedNode& plan) {
    const bool hasZeroPoint = node.operands.size() > kZeroPoint;
    if (node.is("quantize") && hasZeroPoint) {
      const Tensor* own =
          graph_.constant(padded(builder, node.operands[kZeroPoint], plan.ports[kZeroPoint]));
      const Tensor* wanted = graph_.constant(zero);
      return own != nullptr && wanted != nullptr && isSameCode(*own, *wanted);
    }
    if (node.is("dequantize") && hasZeroPoint) {
      plan.rule.factors = {kData};
      plan.rule.zeroPoint = kZeroPoint;
    }
    return zero == ValueId::None &&
           (node.def->isView || node.is("quantize") || node.is("dequantize"));
  }

  /// Both are aligned with the codes at their last axes.
  static bool isSameCode(const Tensor& a, const Tensor& b) {
    const int rank = std::min(a.rank(), b.rank());
    return std::equal(a.shape().end() - rank, a.shape().end(), b.shape().end() - rank) &&
           std::ranges::equal(a.bytes(), b.bytes());
  }

  Graph& graph_;
  std::unordered_map<ValueId, PaddedNode> plan_;
  std::vector<bool> isRunTime_;
  /// By the value that stands for the real channels.
  std::unordered_map<ValueId, std::pair<Padding, ValueId>> twins_;
  std::map<std::tuple<RegionId, ValueId, ValueId, Padding>, ValueId> padded_;
  /// How many producers in a row are being padded.
  int depth_ = 0;
};

}  // namespace

bool padsChannels(const Context& context) {
  return context.options.padChannels || context.target.padsChannels();
}

bool padChannels(Graph& graph, const Context& context) {
  std::unordered_map<ValueId, PaddedNode> plan = planPadding(graph, context);
  if (plan.empty()) return false;
  Padder padder(graph, std::move(plan));
  rewriteNodes(graph,
               [&](Builder& builder, const Node& node) { return padder.rewrite(builder, node); });
  removeDeadNodes(graph);
  return true;
}

}  // namespace reaxis::layout
