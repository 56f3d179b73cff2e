// Concats, splits and shuffles of channels only route them, and a convolution takes its channels in
// any order. So each convolution can take slices of the values that its channels came from, and the
// shuffles go. That pays only if all of their readers do so, so the whole graph is tried.
#include <algorithm>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/ops/conv_view.h"
#include "core/ops/slice.h"
#include "core/rewrite/walk.h"
#include "core/rules/arrangement.h"
#include "core/tensor/picking.h"
#include "passes/restructure/cuts.h"
#include "passes/restructure/rewrites.h"
#include "passes/restructure/trial.h"

namespace reaxis::restructuring {
namespace {

constexpr int64_t kMostChannels = 1 << 14;

/// A reshape, a transpose and a reshape back that together reorder one axis.
struct Shuffle {
  ValueId operand;
  int axis;
  AxisParts parts;
};

std::optional<Shuffle> shuffleEndingIn(const Graph& graph, const Node& last) {
  const Node* transpose =
      last.is("reshape") ? graph.producer(last.operands[0], "transpose") : nullptr;
  const Node* first =
      transpose != nullptr ? graph.producer(transpose->operands[0], "reshape") : nullptr;
  if (first == nullptr || graph[first->operands[0]].type != graph[last.results[0]].type)
    return std::nullopt;
  const Dims& shape = graph[last.results[0]].type.shape;
  const Op op = graph.op(*transpose);
  if (!hasLayouts(shape) || product(shape) != product(op.shape(0))) return std::nullopt;
  std::optional<AxisParts> parts = Layout::transposed(op.shape(0), op.ints("perm")).cut(shape);
  if (!parts || !std::ranges::is_sorted(*parts, {}, &AxisPart::axis)) return std::nullopt;
  std::erase_if(*parts, [&](const AxisPart& part) { return part.extent == shape[part.axis]; });
  if (parts->empty() || parts->front().axis != parts->back().axis) return std::nullopt;
  const int axis = parts->front().axis;
  if (!shape[axis].isStatic() || shape[axis].value() > kMostChannels) return std::nullopt;
  return Shuffle{first->operands[0], axis, *parts};
}

/// The value and the index that each entry along an axis is a copy of.
struct Route {
  using Channel = std::pair<ValueId, int64_t>;

  int axis;
  std::vector<Channel> channels;
  bool isShuffled = false;
};

class Router {
 public:
  explicit Router(const Graph& graph) : graph_(graph) {}

  /// For each copy of channels, old or new, the axis that it works on.
  const std::map<NodeId, int>& axes() const { return axes_; }

  Replacement visit(Builder& builder, const Node& node) {
    if (builder.region() != RegionId::Body || node.operands.empty()) return std::nullopt;
    if (node.is("conv")) return feed(builder, node);
    if (node.is("concat")) followConcat(node);
    if (const std::optional<Cut> cut = node.is("gather") ? std::nullopt : cutOf(graph_, node))
      followCut(node, *cut);
    if (const std::optional<Shuffle> shuffle = shuffleEndingIn(graph_, node))
      followShuffle(node, *shuffle);
    return std::nullopt;
  }

 private:
  bool isRoutable(ValueId value, int axis) const {
    const Dim& extent = graph_[value].type.shape[axis];
    return extent.isStatic() && extent.value() <= kMostChannels;
  }

  Route routeOf(ValueId value, int axis) const {
    const auto known = routes_.find(value);
    if (known != routes_.end() && known->second.axis == axis) return known->second;
    Route route = {axis};
    for (int64_t i = 0; i < graph_[value].type.shape[axis].value(); ++i)
      route.channels.emplace_back(value, i);
    return route;
  }

  void followConcat(const Node& node) {
    Route whole = {graph_.op(node).axis()};
    if (!isRoutable(node.results[0], whole.axis)) return;
    for (ValueId operand : node.operands) {
      const Route part = routeOf(operand, whole.axis);
      whole.channels.insert(whole.channels.end(), part.channels.begin(), part.channels.end());
      whole.isShuffled = whole.isShuffled || part.isShuffled;
    }
    note(node.results[0], whole.axis);
    routes_.emplace(node.results[0], std::move(whole));
  }

  void followCut(const Node& node, const Cut& cut) {
    if (!isRoutable(node.operands[0], cut.axis)) return;
    const Route whole = routeOf(node.operands[0], cut.axis);
    for (size_t i = 0; i < cut.ranges.size(); ++i) {
      const auto first = whole.channels.begin() + cut.ranges[i].first;
      routes_.emplace(node.results[i],
                      Route{cut.axis, {first, first + cut.ranges[i].count}, whole.isShuffled});
    }
    note(node.results[0], cut.axis);
  }

  void followShuffle(const Node& node, const Shuffle& shuffle) {
    Ints order = {0};
    for (const AxisPart& part : shuffle.parts) {
      Ints finer;
      for (int64_t base : order) {
        for (int64_t i = 0; i < part.extent.value(); ++i)
          finer.push_back(base + i * part.stride.value());
      }
      order = std::move(finer);
    }
    const Route before = routeOf(shuffle.operand, shuffle.axis);
    routes_.emplace(node.results[0], Route{shuffle.axis, permuted(before.channels, order), true});
    note(node.results[0], shuffle.axis);
  }

  /// A depthwise convolution keeps its channels apart, so its result is a shuffle in turn.
  Replacement feed(Builder& builder, const Node& node) {
    const auto known = routes_.find(node.operands[0]);
    if (known == routes_.end() || !known->second.isShuffled) return std::nullopt;
    const Route& route = known->second;
    const Op op = graph_.op(node);
    std::optional<ConvView> conv = ConvView::of(op);
    if (!conv || conv->channelAxis != route.axis) return std::nullopt;
    Ints order = countUp(0, std::ssize(route.channels));
    std::ranges::stable_sort(order, {}, [&](int64_t i) { return route.channels[i]; });
    if (conv->groups == 1) {
      conv->kernel = pickedAlong(conv->kernel, 1, order);
      const ValueId x = gather(builder, node.operands[0], order);
      return ValueIds{conv->build(builder, x, biasAmong(node.operands))};
    }
    const bool isDepthwise =
        conv->groups == std::ssize(order) && conv->kernel.shape()[0] == conv->groups;
    if (!isDepthwise || (op.has(kBias) && !op.operands[kBias].data)) return std::nullopt;
    conv->kernel = pickedAlong(conv->kernel, 0, order);
    const ValueId x = gather(builder, node.operands[0], order);
    const ValueId bias =
        op.has(kBias) ? builder.constant(pickedAlong(op.data(kBias), 0, order)) : ValueId::None;
    const Route sorted = routeOf(conv->build(builder, x, bias), route.axis);
    routes_.emplace(node.results[0],
                    Route{route.axis, permuted(sorted.channels, inverted(order)), true});
    return std::nullopt;
  }

  /// The channels of `value` in that order, as slices of their sources.
  ValueId gather(Builder& builder, ValueId value, const Ints& order) {
    const auto [entry, isNew] = gathered_.try_emplace(value);
    if (!isNew) return entry->second;
    const int axis = routes_.at(value).axis;
    const std::vector<Route::Channel> channels = permuted(routes_.at(value).channels, order);
    ValueIds runs;
    for (auto first = channels.begin(), end = first; first != channels.end(); first = end) {
      const auto [source, start] = *first;
      while (end != channels.end() && *end == Route::Channel(source, start + (end - first))) ++end;
      const Dims& shape = graph_[source].type.shape;
      Dims starts(shape.size());
      Dims stops(shape.size(), kSliceToEnd);
      starts[axis] = start;
      stops[axis] = start + (end - first);
      runs.push_back(
          shape[axis] == end - first
              ? source
              : note(builder.add("slice", {source}, {{"start", starts}, {"stop", stops}}), axis));
    }
    entry->second =
        runs.size() == 1 ? runs[0] : note(builder.add("concat", runs, {{"axis", axis}}), axis);
    return entry->second;
  }

  ValueId note(ValueId result, int axis) {
    axes_.emplace(graph_[result].producer, axis);
    return result;
  }

  const Graph& graph_;
  std::map<ValueId, Route> routes_;
  std::map<ValueId, ValueId> gathered_;
  std::map<NodeId, int> axes_;
};

/// A copy of channels as it will be laid out. With channels last it copies short runs.
Op inFinalLayout(const Graph& graph, const Node& node, int axis, bool isChannelsLast) {
  const Type& type = graph[node.results[0]].type;
  Ints order = countUp(0, type.rank());
  std::erase(order, axis);
  order.insert(isChannelsLast || order.empty() ? order.end() : order.begin() + 1, axis);
  const Op op = graph.op(node);
  const std::optional<Shuffle> shuffle = shuffleEndingIn(graph, node);
  if (!shuffle) {
    const std::vector<Arrangement> arranged =
        arrange(op, axisRuleOf(op).value(), {0, Layout::transposed(op.shape(0), order)});
    return arranged.empty() ? op : arranged[0].op;
  }
  const Dims shape = permuted(type.shape, order);
  AxisParts parts;
  for (const AxisPart& whole : wholeAxes(shape)) {
    for (const AxisPart& part : order[whole.axis] == axis ? shuffle->parts : AxisParts{whole})
      parts.push_back({whole.axis, part.extent, part.stride});
  }
  const Reordering steps = Layout::ofParts(shape, parts).reordering();
  return {&opNamed("transpose"),
          {{"perm", steps.perm}},
          {{{type.dtype, steps.shape}}},
          {{type.dtype, permuted(steps.shape, steps.perm)}}};
}

}  // namespace

bool routeChannels(Graph& graph, Ledger& ledger, bool isChannelsLast) {
  const auto shuffle = std::ranges::find_if(
      graph.body().nodes, [&](NodeId id) { return shuffleEndingIn(graph, graph[id]).has_value(); });
  if (shuffle == graph.body().nodes.end()) return false;
  Graph trial = graph;
  Router router(trial);
  rewriteNodes(trial,
               [&](Builder& builder, const Node& node) { return router.visit(builder, node); });
  const auto timeOf = [&](Builder& builder, NodeId id) {
    const Node& node = builder.graph()[id];
    const auto axis = router.axes().find(id);
    if (axis == router.axes().end()) return ledger.timeOf(builder, node);
    return ledger.timeOf(inFinalLayout(builder.graph(), node, axis->second, isChannelsLast));
  };
  return keepIfFaster("channel-routes", *shuffle, graph, std::move(trial), ledger, timeOf);
}

}  // namespace reaxis::restructuring
