#include "passes/fuse/channel_steps.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/support/permutation.h"
#include "passes/restructure/cuts.h"

namespace reaxis::fusion {
namespace {

constexpr size_t kMostSteps = 32;
constexpr int64_t kMostEntries = 1 << 20;
/// Factors beyond this, or below its inverse, could take weights out of the range of floats.
constexpr double kLargestFactor = 1e9;

using AxisOrder = std::pair<int, Ints>;

bool isArithmetic(const Node& node) {
  return node.operands.size() == 2 &&
         (node.is("add") || node.is("sub") || node.is("mul") || node.is("div"));
}

/// Whether each element of the result depends on the same one of the operand, all in the same way.
bool convertsAlike(const Op& op) {
  if (!op.is("cast") && !op.is("quantize") && !op.is("dequantize")) return false;
  return std::all_of(op.operands.begin() + 1, op.operands.end(),
                     [](const Operand& operand) { return product(operand.type.shape) == 1; });
}

Dim strideOf(const Dims& shape, int64_t axis) {
  return extentOf(shape, axis + 1, std::ssize(shape));
}

bool isListable(const Dim& extent) {
  return extent.isStatic() && extent.value() > 0 && extent.value() <= kMostEntries;
}

std::optional<AxisOrder> reversalOf(const Dims& shape, const Ints& axes) {
  if (axes.size() != 1 || !isListable(shape[axes[0]])) return std::nullopt;
  const Ints forward = countUp(0, shape[axes[0]].value());
  return AxisOrder(axes[0], {forward.rbegin(), forward.rend()});
}

/// For a flip, a slice or a gather that gives each index of one axis once.
std::optional<AxisOrder> reorderingBy(const Op& op) {
  if (op.operands.empty() || op.type(0) != op.results[0]) return std::nullopt;
  if (op.is("flip")) return reversalOf(op.shape(0), op.ints("axes"));
  if (op.is("slice") && op.operandCount() == 1) {
    const Ints steps = op.ints("step");
    Ints axes = countUp(0, op.rank(0));
    std::erase_if(axes, [&](int64_t axis) { return steps[axis] > 0; });
    return reversalOf(op.shape(0), axes);
  }
  if (!op.is("gather") || !op.operands[1].data || op.rank(1) != 1) return std::nullopt;
  Ints picks = op.data(1).values<int64_t>();
  for (int64_t& pick : picks) pick += pick < 0 ? std::ssize(picks) : 0;
  return isPermutation(picks) ? std::optional(AxisOrder(op.axis(), picks)) : std::nullopt;
}

/// For a concat that puts the parts of one value together again: that value, and their order.
std::optional<std::pair<ValueId, Ints>> rejoinedBy(const Match& match, const Node& concat) {
  const Graph& graph = match.graph();
  const int axis = graph.op(concat).axis();
  std::set<ValueId> sources;
  std::set<const Node*> cutters;
  Ints picks;
  for (ValueId part : concat.operands) {
    // A gather of one index drops the axis, and a reshape brings it back.
    const Node* reshape = graph.producer(part, "reshape");
    const ValueId piece = reshape != nullptr ? reshape->operands[0] : part;
    if (!match.hasOneReader(part) || !match.hasOneReader(piece) || !match.isInSameRegion(piece))
      return std::nullopt;
    const Node& cutter = graph[graph[piece].producer];
    const std::optional<restructuring::Cut> cut = restructuring::cutOf(graph, cutter);
    if (!cut || cut->axis != axis) return std::nullopt;
    const auto [first, count] =
        cut->ranges[std::ranges::find(cutter.results, piece) - cutter.results.begin()];
    if (graph[part].type.shape[axis] != count || count > kMostEntries) return std::nullopt;
    for (const int64_t index : countUp(first, first + count)) picks.push_back(index);
    sources.insert(cutter.operands[0]);
    cutters.insert(&cutter);
  }
  const ValueId source = *sources.begin();
  if (sources.size() != 1 || graph[source].type != graph[concat.results[0]].type ||
      !isPermutation(picks) || match.readerCount(source) != std::ssize(cutters)) {
    return std::nullopt;
  }
  return std::pair(source, picks);
}

/// The axis that has all of the channels.
std::optional<int> axisHolding(const ChannelPlace& place, const Dims& shape) {
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (place.along(shape, axis)) return axis;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Ints> ChannelPlace::along(const Dims& shape, int axis) const {
  const std::optional<Dim> run = exactDiv(stride, strideOf(shape, axis));
  if (!run || !isListable(*run) || !isListable(shape[axis]) ||
      shape[axis].value() % (run->value() * count) != 0) {
    return std::nullopt;
  }
  Ints channels = countUp(0, shape[axis].value());
  for (int64_t& index : channels) index = index / run->value() % count;
  return channels;
}

ChannelSteps ChannelSteps::endingIn(const Match& match, ValueId value, Abilities abilities) {
  const Graph& graph = match.graph();
  std::vector<Step> steps;
  for (std::optional<Step> step = stepMaking(match, value); step && steps.size() < kMostSteps;) {
    steps.insert(steps.begin(), *step);
    const bool isPrivate = step->node->is("concat") || match.hasOneReader(step->operand);
    step = isPrivate ? stepMaking(match, step->operand) : std::nullopt;
  }
  for (auto first = steps.begin(); first != steps.end(); ++first) {
    ChannelSteps run(first->operand);
    const auto fits = [&](const Step& step) { return run.append(graph, step, abilities); };
    if (std::all_of(first, steps.end(), fits)) return run;
  }
  return ChannelSteps(value);
}

std::optional<ChannelSteps::Step> ChannelSteps::stepMaking(const Match& match, ValueId value) {
  const Graph& graph = match.graph();
  if (!match.isInSameRegion(value)) return std::nullopt;
  const Node& node = graph[graph[value].producer];
  if (node.is("concat")) {
    const auto rejoined = rejoinedBy(match, node);
    if (!rejoined) return std::nullopt;
    return Step{&node, rejoined->first, AxisOrder(graph.op(node).axis(), rejoined->second)};
  }
  if (node.operands.empty() || node.operands[0] == ValueId::None || !node.regions.empty())
    return std::nullopt;
  const bool isSecond = isArithmetic(node) && graph.constant(node.operands[0]) != nullptr;
  const ValueId operand = node.operands[isSecond ? 1 : 0];
  if (!graph[operand].type.ranked) return std::nullopt;
  const Op op = graph.op(node);
  const Step step = {&node, operand, reorderingBy(op)};
  const bool isStep = step.reordering || isArithmetic(node) || convertsAlike(op) ||
                      ((node.def->isView || node.is("pad")) && node.operands.size() == 1);
  return isStep ? std::optional(step) : std::nullopt;
}

bool ChannelSteps::append(const Graph& graph, const Step& step, Abilities abilities) {
  const Node& node = *step.node;
  if (step.reordering) {
    ++absorbed_;
    const auto& [axis, picks] = *step.reordering;
    return abilities.order && reorder(graph[step.operand].type.shape, axis, picks);
  }
  if (isArithmetic(node)) {
    ++absorbed_;
    return abilities.scale && compute(graph, step);
  }
  kept_.push_back(&node);
  const Op op = graph.op(node);
  return convertsAlike(op) ? !hasComputed_ : move(op);
}

bool ChannelSteps::setPlace(const Dims& shape, int axis) {
  if (!isListable(shape[axis])) return false;
  const ChannelPlace place = {strideOf(shape, axis), shape[axis].value()};
  if (place_) return place_->stride == place.stride && place_->count == place.count;
  // An earlier pad may have added to this axis, but the shift is then the same for all channels.
  place_ = place;
  order_ = countUp(0, place.count);
  scale_.resize(place.count, scale_[0]);
  shift_.resize(place.count, shift_[0]);
  return true;
}

bool ChannelSteps::reorder(const Dims& shape, int axis, const Ints& picks) {
  if (!setPlace(shape, axis)) return false;
  order_ = permuted(order_, picks);
  scale_ = permuted(scale_, picks);
  return true;
}

bool ChannelSteps::compute(const Graph& graph, const Step& step) {
  const Node& node = *step.node;
  const Type& type = graph[step.operand].type;
  const bool isSecond = step.operand != node.operands[0];
  const Tensor* data = graph.constant(node.operands[isSecond ? 0 : 1]);
  if (data == nullptr || type.dtype != DType::F32 || type != graph[node.results[0]].type ||
      data->size() == 0 || (isSecond && node.is("div"))) {
    return false;
  }
  if (data->size() > 1) {
    const auto own = std::ranges::find(data->shape(), data->size());
    if (own == data->shape().end() ||
        !setPlace(type.shape, type.rank() - static_cast<int>(data->shape().end() - own))) {
      return false;
    }
  }
  const bool adds = node.is("add") || node.is("sub");
  if (adds && (padsAfterShift_ || (place_ && !axisHolding(*place_, type.shape)))) return false;
  const Floats numbers = data->values<double>();
  for (size_t c = 0; c < scale_.size(); ++c) {
    const double number = numbers[c % numbers.size()];
    if (isSecond && node.is("sub")) scale_[c] = -scale_[c];
    if (adds) {
      shift_[order_[c]] += (node.is("sub") && !isSecond ? -number : number) / scale_[c];
    } else {
      scale_[c] *= node.is("div") ? 1 / number : number;
    }
    const double size = std::abs(scale_[c]);
    const bool isTame = size <= kLargestFactor && size >= 1 / kLargestFactor &&
                        std::abs(shift_[order_[c]]) <= kLargestFactor * kLargestFactor;
    if (!isTame) return false;
  }
  hasComputed_ = true;
  if (adds) {
    keptBeforeShift_ = kept_.size();
    placeAtShift_ = place_;
  }
  return true;
}

bool ChannelSteps::move(const Op& op) {
  const bool pads = op.is("pad");
  padsAfterShift_ = padsAfterShift_ || (pads && shifts());
  if (!place_ || op.is("reshape")) return true;
  const std::optional<int> axis = axisHolding(*place_, op.shape(0));
  if (!axis) return false;
  if (pads && (op.dims("low")[*axis] != 0 || op.dims("high")[*axis] != 0 ||
               op.dims("interior")[*axis] != 0)) {
    return false;
  }
  const int64_t now = pads ? *axis : inverted(op.ints("perm"))[*axis];
  const Dim run = exactDiv(place_->stride, strideOf(op.shape(0), *axis)).value();
  place_->stride = run * strideOf(op.results[0].shape, now);
  return true;
}

bool ChannelSteps::shifts() const {
  return std::ranges::any_of(shift_, [](double shift) { return shift != 0; });
}

ValueId ChannelSteps::buildBase(Builder& builder, bool withShift) const {
  ValueId x = source_;
  for (size_t i = 0; i <= kept_.size(); ++i) {
    if (withShift && i == keptBeforeShift_) x = buildShift(builder, x);
    if (i == kept_.size()) break;
    Node again = *kept_[i];
    again.operands[0] = x;
    x = builder.insert(std::move(again))[0];
  }
  return x;
}

// As a difference, which is how a mean is usually written.
ValueId ChannelSteps::buildShift(Builder& builder, ValueId x) const {
  const Dims shape = builder.type(x).shape;
  Ints extents;
  Floats means = {shift_[0]};
  if (placeAtShift_) {
    const int axis = axisHolding(*placeAtShift_, shape).value();
    means = permuted(shift_, placeAtShift_->along(shape, axis).value());
    extents.assign(shape.size() - axis, 1);
    extents[0] = std::ssize(means);
  }
  for (double& mean : means) mean = -mean;
  return builder.add("sub", {x, builder.constant(Tensor::of(DType::F32, extents, means))});
}

}  // namespace reaxis::fusion
