// Ops of another rank. Neighbouring axes that an op treats alike become one:
//
//     add(f32[2, 3, 4, 5, 6], f32[5, 6])  =>  add(f32[24, 30], f32[1, 30])
#include "core/ir/op_hooks.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

/// The axes that it combines, if it is element-wise but for those.
std::optional<Ints> combinedAxes(const Op& op) {
  const std::optional<AxisRule> rule = axisRuleOf(op);
  if (!rule || op.results.size() != 1 || op.def->copiedOperands != 0) return std::nullopt;
  const auto isPlain = [](const Label& label) {
    return label.role == Role::Carried || label.role == Role::Reduced;
  };
  const auto hasOtherAxes = [&](const AttributeDef& attribute) {
    const bool isCombined = attribute.kind == Kind::AxisSet && attribute.name == "axes";
    return attribute.kind >= Kind::Axis && !isCombined &&
           (op.attributes.has(attribute.name) || !isPerAxis(attribute.kind));
  };
  if (!std::ranges::all_of(rule->labels, isPlain) ||
      std::ranges::any_of(op.def->attributes, hasOtherAxes)) {
    return std::nullopt;
  }
  return op.def->findAttribute("axes") != nullptr ? op.ints("axes") : Ints{};
}

/// The shape that all operands are broadcast to.
const Dims& wholeShape(const Op& op) {
  return op.def->findAttribute("axes") != nullptr ? op.shape(0) : op.results[0].shape;
}

Dims alignedShape(const Op& op, int operand) {
  Dims shape = op.shape(operand);
  shape.insert(shape.begin(), wholeShape(op).size() - shape.size(), 1);
  return shape;
}

/// Runs of axes that are all combined or all not, and along which the same operands are broadcast.
/// Axes of extent 1 are left out.
std::vector<Ints> alikeRuns(const Op& op, const Ints& combined) {
  const Dims& whole = wholeShape(op);
  const auto areAlike = [&](int64_t a, int64_t b) {
    return contains(combined, a) == contains(combined, b) &&
           std::ranges::all_of(countUp(0, op.operandCount()), [&](int64_t i) {
             if (!op.has(i)) return true;
             const Dims own = alignedShape(op, i);
             return (own[a] == 1 && own[b] == 1) || (own[a] == whole[a] && own[b] == whole[b]);
           });
  };
  std::vector<Ints> runs;
  for (int64_t axis = 0; axis < std::ssize(whole); ++axis) {
    if (whole[axis] == 1) continue;
    if (runs.empty() || !areAlike(runs.back().back(), axis)) runs.emplace_back();
    runs.back().push_back(axis);
  }
  return runs;
}

Replacement mergeAxes(const Original& op) {
  const std::optional<Ints> combined = combinedAxes(op);
  if (!combined) return std::nullopt;
  std::vector<Ints> runs = alikeRuns(op, *combined);
  Ints axes;
  for (int64_t i = 0; i < std::ssize(runs); ++i) {
    if (contains(*combined, runs[i][0])) axes.push_back(i);
  }
  // An op that combines only axes of extent 1 still needs one.
  if (axes.empty() && !combined->empty()) {
    axes.push_back(std::ssize(runs));
    runs.emplace_back();
  }
  if (runs.size() >= wholeShape(op).size()) return std::nullopt;

  Node merged = op.node;
  if (!combined->empty()) merged.attributes.set("axes", axes);
  for (int i = 0; i < op.operandCount(); ++i) {
    if (!op.has(i) || op.rank(i) == 0) continue;
    Dims shape;
    for (const Ints& run : runs) shape.push_back(product(permuted(alignedShape(op, i), run)));
    // An operand that was broadcast along the leading axes keeps its low rank.
    while (op.rank(i) < std::ssize(wholeShape(op)) && !shape.empty() && shape[0] == 1)
      shape.erase(shape.begin());
    merged.operands[i] = op.operand(i).reshaped(shape);
  }
  return op.x().with(op.builder.insert(merged)[0]).reshaped(op.result().shape);
}

/// Once no operand is broadcast, all axes of an element-wise op are alike.
Replacement broadcastBeforehand(const Original& op) {
  if (combinedAxes(op) != Ints{}) return std::nullopt;
  Node full = op.node;
  for (int i = 0; i < op.operandCount(); ++i) {
    if (op.has(i) && product(op.shape(i)) != 1 && op.shape(i) != op.result().shape)
      full.operands[i] = op.operand(i).apply("expand", {}, {{"shape", op.result().shape}});
  }
  if (full.operands == op.node.operands) return std::nullopt;
  return op.builder.insert(full);
}

/// For a back end that lines up the axes of operands only if they all have four.
Replacement giveOperandsFourAxes(const Original& op) {
  constexpr int kRank = 4;
  if (combinedAxes(op) != Ints{} || op.result().rank() > kRank) return std::nullopt;
  Node raised = op.node;
  for (int i = 0; i < op.operandCount(); ++i) {
    if (!op.has(i)) continue;
    Dims shape = op.shape(i);
    shape.insert(shape.begin(), kRank - shape.size(), 1);
    raised.operands[i] = op.operand(i).reshaped(shape);
  }
  if (raised.operands == op.node.operands) return std::nullopt;
  return op.x().with(op.builder.insert(raised)[0]).reshaped(op.result().shape);
}

Replacement reduceEachAxis(const Original& op) {
  const Strings ofThemselves = {"sum", "mean", "max", "min", "prod"};
  const bool rounds = op.text("kind") == "mean" && !isFloat(op.type(0).dtype);
  if (op.ints("axes").size() < 2 || !contains(ofThemselves, op.text("kind")) || rounds)
    return std::nullopt;
  Expression x = op.x();
  for (int64_t axis : op.ints("axes"))
    x = op.again(x, {{"kind", op.text("kind")}, {"axes", Ints{axis}}, {"keep_dims", true}});
  return x.reshaped(op.result().shape);
}

}  // namespace

Decompositions rankDecompositions() {
  return {
      {"merge-axes", {}, {"rank"}, mergeAxes, Stage::AfterLayout, true},
      {"operands-of-four-axes", {}, {"broadcast"}, giveOperandsFourAxes, Stage::AfterLayout, true},
      {"broadcast-beforehand",
       {},
       {"rank", "broadcast"},
       broadcastBeforehand,
       Stage::AfterLayout,
       true},
      {"reduce-each-axis", {"reduce"}, {"rank"}, reduceEachAxis, Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
