#include "frontends/driver/made_up_inputs.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ops/support.h"
#include "core/support/permutation.h"
#include "core/tensor/noise.h"
#include "core/tensor/strided.h"
#include "frontends/driver/ports.h"
#include "passes/cleanup/valid_sizes.h"
#include "passes/layout/movement.h"

namespace reaxis {
namespace {

/// For each value, the range that its readers allow its elements, as far as that is plain to see.
class AllowedRanges {
 public:
  AllowedRanges(const Graph& graph, const SymbolSizes& sizes)
      : graph_(graph), sizes_(graph, sizes), ranges_(graph.valueCount(), {-kFar, kFar}) {
    std::vector<NodeId> nodes;
    graph.forEachNode([&](NodeId id) { nodes.push_back(id); });
    std::for_each(nodes.rbegin(), nodes.rend(), [&](NodeId id) { traceBack(graph[id]); });
  }

  /// The part of `usual` that is allowed, or else the nearest allowed number.
  NoiseRange within(ValueId value, NoiseRange usual) const {
    const NoiseRange allowed = ranges_[indexOf(value)];
    const double low = std::max(usual.low, allowed.low);
    return {low, std::max(std::min(usual.high, allowed.high), low + 1)};
  }

 private:
  static constexpr double kFar = std::numeric_limits<double>::infinity();

  void narrow(ValueId value, NoiseRange range) {
    if (value == ValueId::None) return;
    NoiseRange& known = ranges_[indexOf(value)];
    known = {std::max(known.low, range.low), std::min(known.high, range.high)};
  }

  void traceBack(const Node& node) {
    if (node.operands.empty() || node.results.empty()) return;
    noteIndices(node);
    if (node.is("div") || node.is("mod")) narrow(node.operands[1], {1, kFar});
    for (ValueId result : node.results) {
      const NoiseRange range = ranges_[indexOf(result)];
      if (range.low == -kFar && range.high == kFar) continue;
      const bool copiesAll = node.def->copiedOperands < 0 || node.is("where") || node.is("cast");
      const size_t copied = copiesAll ? node.operands.size() : node.def->copiedOperands;
      for (size_t i = node.is("where") ? 1 : 0; i < copied; ++i) narrow(node.operands[i], range);
      if (node.is("add") || node.is("sub")) noteOffsets(node, range);
    }
  }

  void noteIndices(const Node& node) {
    const bool alongAxis =
        node.is("gather") || node.is("gather_elements") || node.is("scatter_elements");
    if (!alongAxis && !node.is("gather_nd") && !node.is("scatter_nd")) return;
    const Op op = graph_.op(node);
    const int64_t batch = node.is("gather_nd") ? op.integer("batch_axes") : 0;
    const int64_t first = alongAxis ? op.axis() : batch;
    const int64_t count = alongAxis ? 1 : op.shape(1).back().value();
    for (int64_t axis = first; axis < first + count; ++axis) {
      const double extent = sizes_.of(op.shape(0)[axis]);
      narrow(node.operands[1], {-extent, extent});
    }
  }

  void noteOffsets(const Node& node, NoiseRange range) {
    for (size_t side = 0; side < (node.is("add") ? 2 : 1); ++side) {
      const Tensor* offsets = graph_.constant(node.operands[1 - side]);
      if (offsets == nullptr || !isInteger(offsets->dtype())) continue;
      for (const double offset : offsets->values<double>()) {
        const double added = node.is("add") ? offset : -offset;
        narrow(node.operands[side], {range.low - added, range.high - added});
      }
    }
  }

  const Graph& graph_;
  NominalSizes sizes_;
  std::vector<NoiseRange> ranges_;
};

/// Indices of this shape with which `scatter` names no element twice, as far as there are enough.
Ints distinctIndices(const Op& scatter, const Ints& data, const Ints& shape, uint64_t seed) {
  const bool hasRows = scatter.is("scatter_nd");
  const int first = hasRows ? 0 : scatter.axis();
  const int64_t width = hasRows ? shape.back() : 1;
  const Ints extents(data.begin() + first, data.begin() + first + width);
  const int64_t places = std::max<int64_t>(elementCount(extents), 1);
  const int64_t run = hasRows ? width : splitAt(shape, first).inner;
  const Ints strides = rowMajorStrides(extents);
  Ints indices = countUp(0, elementCount(shape));
  for (int64_t& index : indices) {
    // Backwards, so that an index differs from its own position.
    const int64_t place = places - 1 - static_cast<int64_t>((index / run + seed % places) % places);
    const int64_t part = index % width;
    index = place / std::max<int64_t>(strides[part], 1) % std::max<int64_t>(extents[part], 1);
  }
  return indices;
}

/// A scatter without a reduction has no defined result for an index that repeats.
void spreadScatterIndices(const Graph& graph, const SymbolSizes& sizes, uint64_t seed,
                          NamedTensors& made) {
  const NominalSizes nominal(graph, sizes);
  const auto sized = [&](const Dims& shape) {
    Ints extents;
    for (const Dim& extent : shape) extents.push_back(std::llround(nominal.of(extent)));
    return extents;
  };
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    if (!node.is("scatter_elements") && !node.is("scatter_nd")) return;
    const Op op = graph.op(node);
    ValueId source = node.operands[1];
    while (graph.producer(source, "reshape") != nullptr ||
           graph.producer(source, "cast") != nullptr)
      source = graph[graph[source].producer].operands[0];
    const ValueIds& inputs = graph.body().arguments;
    const auto port = std::ranges::find(inputs, source);
    if (op.text("reduction") != "none" || port == inputs.end()) return;
    const auto input = made.find(graph.inputs[port - inputs.begin()].name);
    const Ints shape = sized(op.shape(1));
    if (input == made.end() || input->second.size() != elementCount(shape)) return;
    input->second = Tensor::of(input->second.dtype(), input->second.shape(),
                               distinctIndices(op, sized(op.shape(0)), shape, seed));
  });
}

NoiseRange rangeInStyle(DType dtype, NoiseStyle::Values values) {
  if (values == NoiseStyle::Values::Positive) return {1, 2};
  if (values == NoiseStyle::Values::ZeroIntegers && !isFloat(dtype)) return {0, 1};
  return usualNoiseRange(dtype);
}

}  // namespace

NamedTensors completedInputs(const Graph& graph, NamedTensors given, SymbolSizes sizes,
                             uint64_t seed, const NoiseStyle& style,
                             const std::map<std::string, NoiseRange>& ranges) {
  for (const auto& [name, data] : given) bindInputShape(graph, name, data.shape(), sizes);
  Graph open = graph;
  for (Port& port : open.inputs) {
    if (given.contains(port.name)) port.fallback = given.at(port.name);
    if (port.fallback && !given.contains(port.name)) {
      bindInputShape(graph, port.name, port.fallback->shape(), sizes);
    }
  }
  sizes =
      findValidSizes(graph, sizes, style.side > 0 ? sizesUpTo(graph, style.side) : SymbolSizes());
  NamedTensors made = seededInputs(open, seed, sizes);
  const AllowedRanges allowed(graph, sizes);
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const auto input = made.find(graph.inputs[i].name);
    if (input == made.end()) continue;
    Tensor& data = input->second;
    const NoiseRange usual = usualNoiseRange(data.dtype());
    NoiseRange range = rangeInStyle(data.dtype(), style.values);
    if (style.values == NoiseStyle::Values::Usual && ranges.contains(input->first))
      range = ranges.at(input->first);
    if (isInteger(data.dtype())) range = allowed.within(graph.body().arguments[i], range);
    if (range.low != usual.low || range.high != usual.high)
      data = noise(data.dtype(), data.shape(), seedOfInput(seed, i), range);
  }
  spreadScatterIndices(graph, sizes, seed, made);
  given.merge(made);
  return given;
}

}  // namespace reaxis
