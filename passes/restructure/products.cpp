// Dense layers that are cut into parts afterwards, or that follow one another.
#include <algorithm>

#include "core/ops/gemm.h"
#include "core/tensor/picking.h"
#include "passes/restructure/cuts.h"
#include "passes/restructure/dense_layer.h"
#include "passes/restructure/rewrites.h"
#include "passes/restructure/view_chain.h"

namespace reaxis::restructuring {
namespace {

double timeOfLayer(const DenseLayer& layer, Builder& builder, Ledger& ledger) {
  double time = 0;
  for (const Node* node : layer.nodes) time += ledger.timeOf(builder, *node);
  return time;
}

/// How many entries along `axis` all readers of `value` take, if each only takes a range of them.
std::optional<int64_t> entriesRead(const Match& match, ValueId value, int axis) {
  const std::vector<Match::Reader> readers = match.readers(value);
  if (std::ssize(readers) != match.readerCount(value)) return std::nullopt;
  int64_t entries = 0;
  for (const Match::Reader& reader : readers) {
    const std::optional<Cut> cut = cutOf(match.graph(), *reader.node);
    if (reader.operand != 0 || !cut || cut->axis != axis) return std::nullopt;
    entries += cut->count();
  }
  return entries;
}

DenseLayer withColumns(DenseLayer layer, const AxisPart& part, const Cut::Range& range) {
  Ints columns = countUp(0, layer.weights.shape()[0]);
  std::erase_if(columns, [&](int64_t column) {
    const int64_t index = column / part.stride.value() % part.extent.value();
    return index < range.first || index >= range.first + range.count;
  });
  layer.weights = pickedAlong(layer.weights, 0, columns);
  if (layer.bias) layer.bias = pickedAlong(*layer.bias, 0, columns);
  return layer;
}

/// In doubles, where the product of two floats is exact. Every processor then gives the same bits.
Tensor productOf(const Tensor& a, const Tensor& b) {
  const Ints shape = {a.shape()[0], b.shape()[1]};
  return Tensor::deferred(DType::F32, shape, [=](std::span<std::byte> out) {
    std::vector<double> sums(shape[0] * shape[1]);
    multiplyMatrices(a.values<double>().data(), b.values<double>().data(), sums.data(), shape[0],
                     a.shape()[1], shape[1]);
    std::ranges::transform(sums, reinterpret_cast<float*>(out.data()),
                           [](double sum) { return static_cast<float>(sum); });
  });
}

std::optional<Tensor> biasOfBoth(const DenseLayer& first, const DenseLayer& second) {
  if (!first.bias) return second.bias;
  const Tensor passed = productOf(second.weights, first.bias->reshaped({first.bias->size(), 1}));
  const Tensor own = second.bias.value_or(Tensor::zeros(DType::F32, {passed.size()}));
  return Tensor::deferred(DType::F32, own.shape(), [=](std::span<std::byte> out) {
    std::ranges::transform(passed.values<float>(), own.values<float>(),
                           reinterpret_cast<float*>(out.data()), std::plus());
  });
}

}  // namespace

// Each reader pays its share of the old product, which goes once the last of them has its own.
Replacement productPerPart(const Match& match, Ledger& ledger) {
  const std::optional<Cut> cut = cutOf(match.graph(), match.node());
  if (!cut) return std::nullopt;
  const ViewChain views(match, match.operand(0), cut->axis);
  const std::optional<DenseLayer> layer = DenseLayer::making(match, views.source());
  if (!layer || layer->axis != views.part().axis) return std::nullopt;
  const std::optional<int64_t> entries = entriesRead(match, match.operand(0), cut->axis);
  if (!entries || *entries > views.part().extent.value()) return std::nullopt;

  Builder& builder = match.builder();
  const size_t firstNew = nodeCountOf(builder);
  ValueIds parts;
  for (const Cut::Range& range : cut->ranges) {
    const ValueId product = withColumns(*layer, views.part(), range).build(builder);
    const Dims& shape = builder.type(match.node().results[parts.size()]).shape;
    parts.push_back(builder.reshape(views.replay(builder, product, range.count), shape));
  }
  const double share = static_cast<double>(cut->count()) / static_cast<double>(*entries);
  const double before =
      share * timeOfLayer(*layer, builder, ledger) + ledger.timeOf(builder, match.node());
  const bool pays = ledger.accept("product-per-part", match.graph(), *layer->nodes[0], before,
                                  ledger.timeSince(builder, firstNew));
  return pays ? Replacement(parts) : std::nullopt;
}

Replacement mergeProducts(const Match& match, Ledger& ledger) {
  const Graph& graph = match.graph();
  ValueId source = match.operand(0);
  while (graph[source].producer != NodeId::None && graph[graph[source].producer].def->isView)
    source = graph[graph[source].producer].operands[0];
  // Nearly all products follow something else, and finding that out should be quick.
  if (!DenseLayer::making(match, source)) return std::nullopt;
  const std::optional<DenseLayer> second = DenseLayer::of(graph, match.node());
  if (!second || !match.hasOneReader(match.operand(0))) return std::nullopt;
  const ViewChain views(match, match.operand(0), second->axis);
  const std::optional<DenseLayer> first = DenseLayer::making(match, views.source());
  if (!first || first->axis != views.part().axis ||
      views.part().extent != first->weights.shape()[0])
    return std::nullopt;

  Builder& builder = match.builder();
  const size_t firstNew = nodeCountOf(builder);
  DenseLayer both = *first;
  both.weights = productOf(second->weights, first->weights);
  both.bias = biasOfBoth(*first, *second);
  const ValueId y = views.replay(builder, both.build(builder), both.weights.shape()[0]);
  const double before =
      timeOfLayer(*first, builder, ledger) + timeOfLayer(*second, builder, ledger);
  const bool pays = ledger.accept("merged-products", graph, match.node(), before,
                                  ledger.timeSince(builder, firstNew));
  return pays ? Replacement(ValueIds{y}) : std::nullopt;
}

}  // namespace reaxis::restructuring
