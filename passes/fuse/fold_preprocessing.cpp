// The first convolutions or products of a model take over what is done to the channels before them.
#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/op_hooks.h"
#include "core/ops/conv_view.h"
#include "core/tensor/picking.h"
#include "passes/fuse/channel_steps.h"
#include "passes/fuse/fuse.h"

namespace reaxis {
namespace fusion {
namespace {

/// A larger addend would cancel so much of a sum that its rounding shows.
constexpr double kLargestAddend = 256;
constexpr int kMostOpsBeforeWeights = 64;

const Strings kLayerOps = {"conv", "matmul", "qlinear_conv", "qlinear_matmul"};

/// A convolution or a product with constant weights of its own.
struct Layer {
  int dataAxis, weightsOperand, inAxis, outAxis;
  int64_t groups = 1;
  /// Null unless the weights are codes behind a dequantize.
  const Node* dequantize = nullptr;
  const Tensor* weights = nullptr;
  Abilities abilities;
  /// Whether its bias can stand for a shift of its operand.
  bool takesShift = false;
};

std::optional<Layer> axesOfLayer(const Op& op) {
  if (const AttributeDef* kernel = op.def->findAttribute("kernel_layout")) {
    const NamedLayout dataLayout = layoutOf(op, *op.def->findAttribute("layout"));
    const NamedLayout kernelLayout = layoutOf(op, *kernel);
    if (dataLayout.isBlocked() || kernelLayout.isBlocked()) return std::nullopt;
    const Ints axes = inverted(kernelLayout.sourceAxes());
    return Layer{static_cast<int>(inverted(dataLayout.sourceAxes())[1]), kernel->operands[0],
                 static_cast<int>(axes[1]), static_cast<int>(axes[0]), op.integer("groups")};
  }
  const int weights = op.def->findAttribute("transpose_b")->operands[0];
  if (op.rank(weights) != 2) return std::nullopt;
  const int in = op.flag("transpose_b") ? 1 : 0;
  return Layer{op.rank(kData) - (op.flag("transpose_a") ? 2 : 1), weights, in, 1 - in};
}

bool biasTakesShift(const Op& op, int64_t outputs) {
  if (op.has(kBias) && (!op.operands[kBias].data ||
                        (op.data(kBias).size() != 1 && (op.data(kBias).size() != outputs ||
                                                        op.shape(kBias).back() != outputs)))) {
    return false;
  }
  if (op.is("matmul")) return !op.flag("transpose_result") && op.real("beta") == 1;
  const std::optional<ConvView> conv = ConvView::of(op);
  return conv && std::ranges::all_of(conv->window, [](const WindowAxis& axis) {
           return axis.padLow == 0 && axis.padHigh == 0;
         });
}

/// Whether the codes of weights can be reordered along `axis` without their parameters.
bool hasSameParametersAlong(const Op& dequantize, int axis) {
  for (int i = kScale; i < dequantize.operandCount(); ++i) {
    const int own = axis - (dequantize.rank(kData) - dequantize.rank(i));
    if (dequantize.has(i) && own >= 0 && dequantize.shape(i)[own] != 1) return false;
  }
  return true;
}

std::optional<Layer> layerOf(const Match& match, const Node& node) {
  if (!contains(kLayerOps, node.def->name)) return std::nullopt;
  const Graph& graph = match.graph();
  const Op op = graph.op(node);
  std::optional<Layer> layer = axesOfLayer(op);
  if (!layer) return std::nullopt;
  ValueId weights = node.operands[layer->weightsOperand];
  // Shared weights would be stored twice.
  if (!match.hasOneReader(weights)) return std::nullopt;
  layer->dequantize = graph.producer(weights, "dequantize");
  if (layer->dequantize != nullptr) {
    if (!hasSameParametersAlong(graph.op(*layer->dequantize), layer->inAxis)) return std::nullopt;
    weights = layer->dequantize->operands[kData];
  }
  layer->weights = graph.constant(weights);
  if (layer->weights == nullptr || layer->weights->size() == 0 ||
      op.shape(kData)[layer->dataAxis] != layer->weights->shape()[layer->inAxis] * layer->groups) {
    return std::nullopt;
  }
  layer->abilities = {layer->groups == 1,
                      layer->dequantize == nullptr && layer->weights->dtype() == DType::F32};
  layer->takesShift =
      layer->abilities.scale && biasTakesShift(op, layer->weights->shape()[layer->outAxis]);
  return layer;
}

/// Follows each value's first operand that is no constant, back to an input.
class FirstSteps {
 public:
  bool comesBeforeAllWeights(const Graph& graph, ValueId value) {
    opsAfterInput_.resize(graph.valueCount(), kNotYetKnown);
    ValueIds path;
    while (opsAfterInput_[indexOf(value)] == kNotYetKnown) {
      const ValueId earlier = operandBefore(graph, value);
      if (earlier == ValueId::None) {
        const bool isInput = graph[value].producer == NodeId::None;
        opsAfterInput_[indexOf(value)] = isInput ? 0 : kMostOpsBeforeWeights;
      } else {
        path.push_back(std::exchange(value, earlier));
      }
    }
    int ops = opsAfterInput_[indexOf(value)];
    for (auto later = path.rbegin(); later != path.rend(); ++later)
      opsAfterInput_[indexOf(*later)] = ++ops;
    return ops < kMostOpsBeforeWeights;
  }

 private:
  static constexpr int kNotYetKnown = -1;

  static ValueId operandBefore(const Graph& graph, ValueId value) {
    if (graph[value].producer == NodeId::None) return ValueId::None;
    const Node& node = graph[graph[value].producer];
    const auto data = std::ranges::find_if(node.operands, [&](ValueId operand) {
      return operand != ValueId::None && graph.constant(operand) == nullptr;
    });
    return data == node.operands.end() || contains(kLayerOps, node.def->name) ? ValueId::None
                                                                              : *data;
  }

  std::vector<int> opsAfterInput_;
};

/// What all readers of one value do in the place of the steps that made it.
struct Takeover {
  ValueId base;
  /// For each index along the readers' axis: its index in the base, its factor, and the number that
  /// their biases add to it after that.
  Ints sources;
  Floats factors, addends;
};

std::optional<Takeover> planTakeover(const Match& match, int axis) {
  const ValueId x = match.operand(kData);
  const std::vector<Match::Reader> readers = match.readers(x);
  if (std::ssize(readers) != match.readerCount(x)) return std::nullopt;
  Abilities abilities;
  bool foldsShift = true;
  for (const Match::Reader& reader : readers) {
    const std::optional<Layer> layer = layerOf(match, *reader.node);
    if (!layer || reader.operand != kData || layer->dataAxis != axis ||
        !match.isInSameRegion(reader.node->results[0])) {
      return std::nullopt;
    }
    abilities = {abilities.order && layer->abilities.order,
                 abilities.scale && layer->abilities.scale};
    foldsShift = foldsShift && layer->takesShift;
  }
  const ChannelSteps steps = ChannelSteps::endingIn(match, x, abilities);
  if (steps.absorbedOps() == 0) return std::nullopt;
  const Dims& shape = match.op().shape(kData);
  const std::optional<Ints> channels =
      steps.place() ? steps.place()->along(shape, axis) : Ints(shape[axis].value());
  if (!channels) return std::nullopt;

  Takeover takeover = {.factors = permuted(steps.scale(), *channels)};
  // Each channel is a run of so many indices.
  const auto run = std::ranges::find(*channels, 1) - channels->begin();
  for (int64_t i = 0; i < std::ssize(*channels); ++i) {
    const int64_t source = steps.order()[(*channels)[i]];
    takeover.sources.push_back(i + (source - (*channels)[i]) * run);
    takeover.addends.push_back(steps.shift()[source] * takeover.factors[i]);
    foldsShift = foldsShift && std::abs(takeover.addends.back()) <= kLargestAddend;
  }
  const bool keepsShift = steps.shifts() && (!foldsShift || steps.padsAfterShift());
  if (keepsShift && steps.absorbedOps() == 1) return std::nullopt;
  if (keepsShift || !steps.shifts()) takeover.addends.clear();
  takeover.base = steps.buildBase(match.builder(), keepsShift);
  return takeover;
}

/// Calls `visit` with the position of each weight, its output channel and its input channel.
template <class Visit>
void forEachWeight(const Ints& shape, const Layer& layer, Visit visit) {
  const Ints strides = rowMajorStrides(shape);
  const int64_t inputs = shape[layer.inAxis];
  const int64_t outputsOfGroup = shape[layer.outAxis] / layer.groups;
  for (int64_t i = 0, count = elementCount(shape); i < count; ++i) {
    const int64_t out = i / strides[layer.outAxis] % shape[layer.outAxis];
    visit(i, out, out / outputsOfGroup * inputs + i / strides[layer.inAxis] % inputs);
  }
}

Tensor biasWith(const Op& op, const Layer& layer, const Floats& addends) {
  const Ints& shape = layer.weights->shape();
  Floats bias = op.has(kBias) ? op.data(kBias).values<double>() : Floats{0};
  bias.resize(shape[layer.outAxis], bias[0]);
  const double alpha = op.is("matmul") ? op.real("alpha") : 1;
  const std::vector<float> weights = layer.weights->values<float>();
  forEachWeight(shape, layer, [&](int64_t i, int64_t out, int64_t in) {
    bias[out] += alpha * weights[i] * addends[in];
  });
  return Tensor::of(DType::F32, {std::ssize(bias)}, bias);
}

Tensor weightsFor(const Layer& layer, const Takeover& takeover) {
  Tensor weights = *layer.weights;
  if (std::ranges::count(takeover.factors, 1) != std::ssize(takeover.factors)) {
    std::vector<float> values = weights.values<float>();
    forEachWeight(weights.shape(), layer, [&](int64_t i, int64_t /*out*/, int64_t in) {
      values[i] = static_cast<float>(values[i] * takeover.factors[in]);
    });
    weights = Tensor::of(DType::F32, weights.shape(), values);
  }
  return layer.groups == 1 ? pickedAlong(weights, layer.inAxis, inverted(takeover.sources))
                           : weights;
}

/// The first reader of a value plans for all.
struct Takeovers {
  std::unordered_map<ValueId, Takeover> byOperand;
  /// Until all those readers have moved, a base seems to have fewer than it will.
  std::unordered_set<ValueId> bases;
  FirstSteps firstSteps;
};

Replacement takeOverSteps(const Match& match, Takeovers& takeovers) {
  const Graph& graph = match.graph();
  Builder& builder = match.builder();
  const ValueId x = match.operand(kData);
  if (builder.region() != RegionId::Body || !takeovers.firstSteps.comesBeforeAllWeights(graph, x))
    return std::nullopt;
  const std::optional<Layer> layer = layerOf(match, match.node());
  if (!layer || takeovers.bases.contains(x)) return std::nullopt;
  if (!takeovers.byOperand.contains(x)) {
    std::optional<Takeover> planned = planTakeover(match, layer->dataAxis);
    if (!planned) return std::nullopt;
    takeovers.bases.insert(planned->base);
    takeovers.byOperand.emplace(x, std::move(*planned));
  }
  const Takeover& takeover = takeovers.byOperand.at(x);
  Node node = match.node();
  node.operands[kData] = takeover.base;
  const auto replace = [&](ValueId& constant) {
    constant = builder.constant(weightsFor(*layer, takeover), graph[constant].name);
  };
  if (layer->dequantize != nullptr) {
    Node dequantize = *layer->dequantize;
    replace(dequantize.operands[kData]);
    node.operands[layer->weightsOperand] = builder.insert(std::move(dequantize))[0];
  } else {
    replace(node.operands[layer->weightsOperand]);
  }
  if (!takeover.addends.empty()) {
    node.operands.resize(kBias + 1);
    node.operands[kBias] = builder.constant(biasWith(match.op(), *layer, takeover.addends));
  }
  return builder.insert(std::move(node));
}

}  // namespace
}  // namespace fusion

Pass foldPreprocessing() {
  return {"fold-preprocessing", [](Graph& graph) {
            fusion::Takeovers takeovers;
            const auto fold = [&](const Match& match) {
              return fusion::takeOverSteps(match, takeovers);
            };
            return applyRewrites(graph, {{"fold-preprocessing", fusion::kLayerOps, fold}});
          }};
}

}  // namespace reaxis
