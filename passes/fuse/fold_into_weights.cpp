// A convolution or matrix product with constant weights takes over a constant factor or addend for
// each of its output channels. A transpose in between is no obstacle. A matrix product also takes
// over the scale and bias of a norm before it.
#include <cmath>
#include <cstring>
#include <numeric>
#include <unordered_map>

#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
#include "passes/fuse/fuse.h"
#include "passes/legalize/channels_first.h"
#include "passes/legalize/expression.h"

namespace reaxis {
namespace {

constexpr int kWeights = 1;

/// A value as the transpose of another.
struct Transposed {
  ValueId source;
  Ints perm;
};

Transposed behindTranspose(const Graph& graph, ValueId value) {
  const Node* node = graph.producer(value, "transpose");
  if (node == nullptr) return {value, countUp(0, graph[value].type.rank())};
  return {node->operands[0], graph.op(*node).ints("perm")};
}

/// Where the output channels of a linear op lie.
struct Channels {
  int inResult, inWeights;
};

std::optional<Channels> channelsOf(const Op& op) {
  if (op.results[0].dtype != DType::F32) return std::nullopt;
  if (op.is("conv")) return Channels{1, 0};
  if (op.is("conv_transpose") && op.integer("groups") == 1) return Channels{1, 1};
  if (!op.is("matmul") || op.flag("transpose_result") || op.real("beta") != 1) return std::nullopt;
  return Channels{op.results[0].rank() - 1, op.rank(kWeights) - (op.flag("transpose_b") ? 2 : 1)};
}

bool allFinite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// One number for each index of `axis` of `type`, if that is all that the constant varies along.
std::optional<std::vector<float>> perChannel(const Tensor* data, const Type& type, int64_t axis) {
  const Dim& count = type.shape[axis];
  if (data == nullptr || !count.isStatic() || data->rank() > type.rank()) return std::nullopt;
  const int64_t own = axis - (type.rank() - data->rank());
  if (data->size() != 1 && (own < 0 || data->shape()[own] != data->size() || count != data->size()))
    return std::nullopt;
  std::vector<float> values = data->values<float>();
  values.resize(count.value(), values.empty() ? 0 : values[0]);
  if (!allFinite(values)) return std::nullopt;
  return values;
}

/// Weights as the file has them, and what each output channel is multiplied by.
struct Scaled {
  Tensor weights;
  std::vector<float> factors;
};

Tensor scaledAlong(const Tensor& weights, int axis, std::vector<float> factors) {
  const int64_t inner = splitAt(weights.shape(), axis).inner;
  return Tensor::deferred(
      DType::F32, weights.shape(), [=, factors = std::move(factors)](std::span<std::byte> out) {
        weights.readOnce([&](std::span<const std::byte> in) {
          auto* values = reinterpret_cast<float*>(out.data());
          const auto scale = [&](int64_t i, float factor) {
            float weight = 0;
            std::memcpy(&weight, &in[i * sizeof weight], sizeof weight);
            values[i] = weight * factor;
          };
          const int64_t extent = std::ssize(factors);
          for (int64_t list = 0; list < weights.size(); list += extent * inner) {
            if (inner == 1) {
              for (int64_t i = 0; i < extent; ++i) scale(list + i, factors[i]);
              continue;
            }
            for (int64_t run = 0; run < extent; ++run) {
              for (int64_t i = 0; i < inner; ++i) scale(list + run * inner + i, factors[run]);
            }
          }
        });
      });
}

/// By the constant that holds them.
using ScaledWeights = std::unordered_map<ValueId, Scaled>;

class Folder {
 public:
  Folder(const Match& match, ScaledWeights& scaled)
      : match_(match), graph_(match.graph()), scaled_(scaled) {}

  Replacement fold() {
    const Node& node = match_.node();
    if (node.operands.size() != 2) return std::nullopt;
    const Replacement replacement = foldOperand(match_.builder(), node, 1);
    const bool commutes = node.is("add") || node.is("mul");
    return replacement || !commutes ? replacement : foldOperand(match_.builder(), node, 0);
  }

 private:
  /// Whether the matched node may take over the work of the node that makes `value`.
  bool mayTakeOver(ValueId value) const {
    return match_.hasOneReader(value) && match_.isInSameRegion(value);
  }

  Replacement foldOperand(Builder& builder, const Node& node, int constant) {
    const ValueId value = node.operands[1 - constant];
    if (graph_.constant(node.operands[constant]) == nullptr) return std::nullopt;
    if (const Replacement passed = passView(builder, node, constant)) return passed;
    const auto [source, perm] = behindTranspose(graph_, value);
    if (!mayTakeOver(value) || !mayTakeOver(source)) return std::nullopt;
    Node linear = graph_[graph_[source].producer];
    const std::optional<Channels> channels = channelsOf(graph_.op(linear));
    if (!channels || !isChannelsFirst(graph_, linear)) return std::nullopt;
    auto values = perChannel(graph_.constant(node.operands[constant]), graph_[value].type,
                             inverted(perm)[channels->inResult]);
    const std::optional<std::vector<float>> bias = biasOf(linear, graph_[source].type, *channels);
    if (!values || !bias || !combine(builder, node, linear, *channels, *values, *bias))
      return std::nullopt;
    return ValueIds{builder.transpose(builder.insert(linear)[0], perm)};
  }

  /// A single factor moves above the views that follow a product with weights, to be folded next.
  Replacement passView(Builder& builder, const Node& node, int constant) const {
    const ValueId value = node.operands[1 - constant];
    const Tensor& factor = *graph_.constant(node.operands[constant]);
    if ((!node.is("mul") && !node.is("div")) || factor.size() != 1 ||
        graph_[value].type != graph_[node.results[0]].type) {
      return std::nullopt;
    }
    std::vector<Node> views;
    ValueId source = value;
    for (; mayTakeOver(source) && graph_[graph_[source].producer].def->isView;
         source = views.back().operands[0]) {
      views.push_back(graph_[graph_[source].producer]);
    }
    const Node* product = graph_.producer(source, "matmul");
    if (views.empty() || product == nullptr || !mayTakeOver(source) ||
        !channelsOf(graph_.op(*product)) ||
        graph_.constant(product->operands[kWeights]) == nullptr ||
        !match_.hasOneReader(product->operands[kWeights])) {
      return std::nullopt;
    }
    ValueIds results = builder.insert({node.def, {source, builder.constant(factor.reshaped({}))}});
    for (auto view = views.rbegin(); view != views.rend(); ++view) {
      view->operands[0] = results[0];
      results = builder.insert(*view);
    }
    return results;
  }

  std::optional<std::vector<float>> biasOf(const Node& linear, const Type& result,
                                           const Channels& channels) const {
    const Type list = {DType::F32, {result.shape[channels.inResult]}};
    const Tensor zero = Tensor::scalar(DType::F32, 0);
    const bool hasBias =
        std::ssize(linear.operands) > kBias && linear.operands[kBias] != ValueId::None;
    const Tensor* bias = hasBias ? graph_.constant(linear.operands[kBias]) : &zero;
    return linear.is("matmul") ? perChannel(bias, result, channels.inResult)
                               : perChannel(bias, list, 0);
  }

  /// Makes `linear` do the work of `node` too, if it can.
  bool combine(Builder& builder, const Node& node, Node& linear, const Channels& channels,
               std::vector<float> values, std::vector<float> bias) {
    const Tensor* weights = graph_.constant(linear.operands[kWeights]);
    const bool scales = node.is("mul") || node.is("div");
    // Shared weights would be stored twice.
    if (scales && (weights == nullptr || !match_.hasOneReader(linear.operands[kWeights])))
      return false;
    for (size_t i = 0; i < values.size(); ++i) {
      if (node.is("div")) values[i] = 1 / values[i];
      if (!std::isfinite(values[i])) return false;
      bias[i] = scales ? bias[i] * values[i] : bias[i] + (node.is("sub") ? -values[i] : values[i]);
    }
    if (scales &&
        !scaleWeights(builder, linear.operands[kWeights], channels.inWeights, std::move(values)))
      return false;
    linear.operands.resize(kBias + 1);
    linear.operands[kBias] = builder.constant(Tensor::of(DType::F32, {std::ssize(bias)}, bias));
    return true;
  }

  // A run of factors is multiplied first, so that the weights are still copied only once.
  bool scaleWeights(Builder& builder, ValueId& weights, int axis, std::vector<float> factors) {
    Scaled scaled = {*graph_.constant(weights), std::move(factors)};
    if (const auto before = scaled_.find(weights); before != scaled_.end()) {
      scaled.weights = before->second.weights;
      for (size_t i = 0; i < scaled.factors.size(); ++i)
        scaled.factors[i] *= before->second.factors[i];
    }
    if (!allFinite(scaled.factors)) return false;
    weights =
        builder.constant(scaledAlong(scaled.weights, axis, scaled.factors), graph_[weights].name);
    scaled_.emplace(weights, std::move(scaled));
    return true;
  }

  const Match& match_;
  const Graph& graph_;
  ScaledWeights& scaled_;
};

/// Moves a norm's scale and bias into the products that read it, which saves two passes over x.
class NormFolder {
 public:
  /// By the result of a norm: the same without its parameters.
  using PlainNorms = std::unordered_map<ValueId, ValueId>;

  NormFolder(const Match& match, PlainNorms& plain)
      : match_(match), graph_(match.graph()), builder_(match.builder()), plain_(plain) {}

  Replacement fold() {
    const ValueId x = match_.operand(0);
    const Node* norm = match_.producer(0, "normalize");
    if (norm == nullptr || norm->operands.size() == 1 || !match_.isInSameRegion(x))
      return std::nullopt;
    const auto scale = parameterOf(*norm, kScale, 1);
    const auto shift = parameterOf(*norm, kBias, 0);
    const auto takesOver = [&](const Match::Reader& reader) { return canTakeOver(reader); };
    if (!scale || !shift ||
        std::ranges::count_if(match_.readers(x), takesOver) != match_.readerCount(x)) {
      return std::nullopt;
    }
    Node product = match_.node();
    const Tensor weights = *graph_.constant(product.operands[kWeights]);
    const bool isTransposed = match_.op().flag("transpose_b");
    std::vector<float> bias = parameterOf(product, kBias, 0).value();
    addWeighted(weights, isTransposed, *shift, bias);
    if (!allFinite(bias)) return std::nullopt;
    const auto [entry, isNew] = plain_.try_emplace(x);
    if (isNew) {
      Node bare = *norm;
      bare.operands.resize(1);
      entry->second = builder_.insert(std::move(bare))[0];
    }
    product.operands = {entry->second,
                        builder_.constant(scaledAlong(weights, isTransposed ? 1 : 0, *scale),
                                          graph_[product.operands[kWeights]].name),
                        builder_.constant(Tensor::of(DType::F32, {std::ssize(bias)}, bias))};
    return builder_.insert(product);
  }

 private:
  /// A number for each entry of the last axis of the node's result.
  std::optional<std::vector<float>> parameterOf(const Node& node, int operand,
                                                double neutral) const {
    const Tensor number = Tensor::scalar(DType::F32, neutral);
    const bool isGiven =
        operand < std::ssize(node.operands) && node.operands[operand] != ValueId::None;
    const Type& type = graph_[node.results[0]].type;
    return perChannel(isGiven ? graph_.constant(node.operands[operand]) : &number, type,
                      type.rank() - 1);
  }

  bool canTakeOver(const Match::Reader& reader) const {
    const Node& node = *reader.node;
    if (!node.is("matmul") || reader.operand != 0) return false;
    const Op op = graph_.op(node);
    const Tensor* weights = graph_.constant(node.operands[kWeights]);
    return channelsOf(op) && !op.flag("transpose_a") && op.real("alpha") == 1 &&
           weights != nullptr && weights->rank() == 2 && weights->size() > 0 &&
           match_.hasOneReader(node.operands[kWeights]) && parameterOf(node, kBias, 0);
  }

  static void addWeighted(const Tensor& weights, bool isTransposed, const std::vector<float>& shift,
                          std::vector<float>& bias) {
    if (std::ranges::count(shift, 0.0F) == std::ssize(shift)) return;
    Floats sums(bias.begin(), bias.end());
    weights.readOnce([&](std::span<const std::byte> bytes) {
      std::vector<float> row(weights.shape()[1]);
      for (int64_t i = 0; i < weights.shape()[0]; ++i) {
        std::memcpy(row.data(), &bytes[i * row.size() * sizeof(float)], row.size() * sizeof(float));
        if (isTransposed) {
          sums[i] = std::inner_product(row.begin(), row.end(), shift.begin(), sums[i]);
        } else {
          for (size_t j = 0; j < row.size(); ++j) sums[j] += double{row[j]} * shift[i];
        }
      }
    });
    std::ranges::transform(sums, bias.begin(), [](double sum) { return static_cast<float>(sum); });
  }

  const Match& match_;
  const Graph& graph_;
  Builder& builder_;
  PlainNorms& plain_;
};

}  // namespace

Pass foldIntoWeights() {
  return {"fold-into-weights", [](Graph& graph) {
            ScaledWeights scaled;
            const auto fold = [&](const Match& match) { return Folder(match, scaled).fold(); };
            NormFolder::PlainNorms plain;
            const auto foldNorm = [&](const Match& match) {
              return NormFolder(match, plain).fold();
            };
            return applyRewrites(graph, {{"fold-into-weights", {"add", "sub", "mul", "div"}, fold},
                                         {"fold-norm-parameters", {"matmul"}, foldNorm}});
          }};
}

}  // namespace reaxis
