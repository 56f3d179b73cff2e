// An op of which only its axis rule is known. Each node holds its own rule, so a graph needs no
// rule file once it is read.
#include "core/ops/custom.h"

#include <algorithm>

#include "core/ops/support.h"
#include "core/rules/op_rule.h"

namespace reaxis {
namespace {

/// A node's rule, spelled out for the rank of its operands.
class BoundRule {
 public:
  explicit BoundRule(const Op& op) : op_(op), rule_(ruleOf(op)) {
    for (size_t i = 0; i < rule_.operands.size(); ++i) {
      if (rule_.operands[i].form != Form::Omitted) positions_.push_back(i);
    }
    check(positions_.size() == op.operands.size(), "expected {} operands, found {}",
          positions_.size(), op.operands.size());
    check(op.attributes.has("axis") == (rule_.namedAxis() != nullptr),
          "expected the attribute 'axis' exactly if the rule has an axis with 'at'");
    shape_ = op.shape(0);
    for (int i = 1; i < op.operandCount() && operand(0).form == Form::Broadcast; ++i) {
      if (operand(i).form == Form::Broadcast) shape_ = broadcastShapes(shape_, op.shape(i));
    }
    assignLabels();
  }

  void checkOperands(bool needsProof) const {
    for (int i = 0; i < op_.operandCount(); ++i) {
      const Form form = operand(i).form;
      const Dims& own = op_.shape(i);
      if (form == Form::Axes) require(agrees(i, needsProof), i, toString(shapeOf(operand(i))));
      if (form == Form::Scalar) require(own.empty() || own == Dims{1}, i, "[] or [1]");
      if (form != Form::Broadcast) continue;
      withContext([&] { return fmt::format("operand {}", positions_[i] + 1); },
                  [&] { checkBroadcastsTo(op_, i, shape_); });
    }
  }

  Types resultTypes() const {
    Types types;
    for (const OpRule::Port& result : rule_.results) {
      if (result.form == Form::Omitted) continue;
      const auto like = std::ranges::find(positions_, result.like) - positions_.begin();
      types.push_back(
          {result.dtype.value_or(op_.type(static_cast<int>(like)).dtype), shapeOf(result)});
    }
    return types;
  }

  AxisRule axisRule() const {
    AxisRule rule;
    for (int label = 0; label < rank(); ++label) rule.addLabel(labelFor(axisOf(label)));
    for (int i = 0; i < op_.operandCount(); ++i) {
      PortAxes& port = rule.operands.emplace_back(PortAxes::fixed());
      if (operand(i).form == Form::Axes) port.labels = labelsOf(operand(i));
      if (operand(i).form == Form::Broadcast) port = AxisRule::broadcast(op_.rank(i), rank());
    }
    for (const OpRule::Port& result : rule_.results) {
      if (result.form != Form::Omitted) rule.results.push_back({labelsOf(result)});
    }
    return rule;
  }

 private:
  using Form = OpRule::Form;

  static OpRule ruleOf(const Op& op) {
    return withContext([] { return "attribute 'rule'"; },
                       [&] { return parseOpRule(op.text("rule")); });
  }

  int rank() const { return static_cast<int>(shape_.size()); }
  const OpRule::Port& operand(int i) const { return rule_.operands[positions_[i]]; }
  const OpRule::Axis& axisOf(int label) const { return rule_.axes[owners_[label]]; }
  bool hasFixedRank() const { return std::ranges::none_of(rule_.axes, &OpRule::Axis::isRun); }

  /// Runs take the axes that the letters leave; of two, the first ends at the named axis.
  void assignLabels() {
    int64_t spare = rank() - std::ranges::count(rule_.axes, false, &OpRule::Axis::isRun);
    require(hasFixedRank() ? spare == 0 : spare >= 0, 0,
            fmt::format("one of rank {}{}", rank() - spare, hasFixedRank() ? "" : " or more"));
    for (size_t i = 0; i < rule_.axes.size(); ++i) {
      int64_t count = 1;
      if (rule_.axes[i].isRun()) {
        const bool endsAtNamed =
            i + 1 < rule_.axes.size() && &rule_.axes[i + 1] == rule_.namedAxis();
        count = endsAtNamed ? op_.axis() - std::ssize(owners_) : spare;
        check(count >= 0 && count <= spare,
              "expected an axis other than the rule's first and last, found {}",
              owners_.size() + count);
        spare -= count;
      }
      owners_.insert(owners_.end(), count, i);
    }
  }

  std::vector<int> labelsOf(const OpRule::Port& port) const {
    std::vector<int> labels;
    for (int label = 0; label < rank(); ++label) {
      if (contains(port.axes, owners_[label])) labels.push_back(label);
    }
    return labels;
  }

  Dims shapeOf(const OpRule::Port& port) const {
    Dims shape;
    for (const int label : labelsOf(port))
      shape.push_back(axisOf(label).keepsExtent() ? shape_[label] : Dim::unknown());
    return shape;
  }

  bool agrees(int i, bool needsProof) const {
    const std::vector<int> labels = labelsOf(operand(i));
    return std::ranges::equal(labels, op_.shape(i), [&](int label, const Dim& extent) {
      if (needsProof && axisOf(label).isFree()) return extent == shape_[label];
      return !axisOf(label).keepsExtent() || !provedDifferent(extent, shape_[label]);
    });
  }

  void require(bool holds, int i, const std::string& shape) const {
    check(holds, "expected the shape of operand {} to be {}, found {}", positions_[i] + 1, shape,
          op_.shape(i));
  }

  /// Any Place but Anywhere keeps an axis whole, and keeps unit axes from being added or dropped.
  Label labelFor(const OpRule::Axis& axis) const {
    if (axis.place != Place::Anywhere) return {axis.role, 1, axis.place};
    // Many kernels refuse a scalar, which is what a single element could otherwise become.
    const bool keepsRank = hasFixedRank() || !axis.isFree() || product(shape_) == 1;
    return {axis.role, 1, keepsRank ? Place::Together : Place::Anywhere};
  }

  const Op& op_;
  OpRule rule_;
  /// For each operand of the node, its position in the rule.
  std::vector<size_t> positions_;
  /// The extent of each label, and the axis of the rule that it belongs to.
  Dims shape_;
  std::vector<size_t> owners_;
};

OpDef custom() {
  return {
      .name = "custom",
      .summary = "The op `op` of another domain, of which a rule file gave only the axis rule.",
      .operands = {{"first"}, {"rest", Arity::Variadic}},
      .attributes = {{"op", Kind::String},
                     {"attributes", Kind::String, ""},
                     {"rule", Kind::String},
                     {.name = "axis", .kind = Kind::Axis, .optional = true}},
      .infer =
          [](const Op& op) {
            const BoundRule rule(op);
            rule.checkOperands(false);
            return rule.resultTypes();
          },
      .axes = [](const Op& op) { return BoundRule(op).axisRule(); },
      .folds = false,
      .traits = withTraits(
          {.example = R"x((f32[2, 3, 4]) {op = "com.example.Swish", rule = "(...) -> (...)"})x"}),
  };
}

}  // namespace

void checkProvedToFit(const Op& op) { BoundRule(op).checkOperands(true); }

void addCustomOps(OpDefs& ops) { ops.push_back(custom()); }

}  // namespace reaxis
