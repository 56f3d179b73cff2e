// Convolutions that do more work than their data calls for, because it was upsampled or is small.
#include <algorithm>

#include "core/ops/conv_view.h"
#include "core/ops/resize.h"
#include "core/shape/bounds.h"
#include "core/tensor/picking.h"
#include "passes/restructure/rewrites.h"

namespace reaxis::restructuring {
namespace {

/// Whether each result is a weighted mean of pixels, and so commutes with a pointwise convolution.
bool blendsPixels(const Op& resize, int channelAxis) {
  return resize.operandCount() == 1 && resize.text("mode") != "cubic" &&
         !resize.flag("antialias") && resize.text("coordinates") != "crop" &&
         resize.text("aspect") == "stretch" && !contains(resizedAxes(resize), channelAxis);
}

/// How often a nearest resize repeats each entry along `axis`, if that is all that it does there.
std::optional<int64_t> repeatsAlong(const Op& resize, int axis) {
  if (!contains(resizedAxes(resize), axis)) return 1;
  const std::optional<Dim> factor = exactDiv(resize.results[0].shape[axis], resize.shape(0)[axis]);
  if (resize.text("mode") != "nearest" || !factor || !factor->isStatic()) return std::nullopt;
  const Dim& extent = resize.results[0].shape[axis];
  if (!extent.isStatic()) {
    const bool roundsDown = resize.text("coordinates") == "asymmetric" &&
                            resize.text("rounding") == "floor" && *factor == 2;
    return roundsDown ? std::optional(factor->value()) : std::nullopt;
  }
  if (extent.value() > kMaxListedExtent) return std::nullopt;
  Ints repeated = countUp(0, extent.value());
  for (int64_t& index : repeated) index /= factor->value();
  return nearestSources(resize, axis) == repeated ? std::optional(factor->value()) : std::nullopt;
}

/// The kernel of a transposed convolution along one axis: the taps are reversed, and those that
/// meet copies of one entry are added up.
Tensor overRepeats(const Tensor& kernel, int axis, int64_t repeats) {
  const AxisSplit split = splitAt(kernel.shape(), axis);
  Ints shape = kernel.shape();
  shape[axis] += repeats - 1;
  return Tensor::deferred(DType::F32, shape, [=](std::span<std::byte> out) {
    std::ranges::fill(out, std::byte{0});
    auto* sums = reinterpret_cast<float*>(out.data());
    const std::vector<float> weights = kernel.values<float>();
    const float* weight = weights.data();
    for (int64_t outer = 0; outer < split.outer; ++outer, sums += shape[axis] * split.inner) {
      for (int64_t first = split.extent; first-- > 0; weight += split.inner) {
        for (int64_t tap = first; tap < first + repeats; ++tap) {
          for (int64_t i = 0; i < split.inner; ++i) sums[tap * split.inner + i] += weight[i];
        }
      }
    }
  });
}

std::optional<ValueId> asTransposedConv(Builder& builder, const ConvView& conv, const Op& resize,
                                        ValueId x, ValueId bias) {
  const Ints axes = inverted(conv.layout.sourceAxes());
  const int rank = conv.layout.spatialRank();
  if (contains(resizedAxes(resize), axes[0])) return std::nullopt;
  Ints strides;
  Ints pads(2 * conv.window.size());
  Tensor kernel = conv.kernel;
  for (int i = 0; i < rank; ++i) {
    const WindowAxis& window = conv.window[i];
    const std::optional<int64_t> repeats = repeatsAlong(resize, static_cast<int>(axes[i + 2]));
    pads[i] = (window.kernel - 1 - window.padLow).value();
    pads[rank + i] = (window.kernel - 1 - window.padHigh).value();
    if (!repeats || window.stride != 1 || window.dilation != 1 || std::ranges::min(pads) < 0)
      return std::nullopt;
    strides.push_back(*repeats);
    kernel = overRepeats(kernel, i + 2, *repeats);
  }
  Ints swap = countUp(0, rank + 2);
  std::swap(swap[0], swap[1]);
  return builder.add("conv_transpose", {x, builder.constant(kernel.transposed(swap)), bias},
                     {{"layout", conv.layout.name()}, {"strides", strides}, {"pads", pads}});
}

/// A convolution of a concat is the sum of those of its parts, each with its own input channels.
class PartwiseConv {
 public:
  PartwiseConv(const Match& match, ConvView conv)
      : match_(match), builder_(match.builder()), conv_(std::move(conv)) {}

  /// The resizes that it has done without.
  const std::vector<const Node*>& resizes() const { return resizes_; }

  std::optional<ValueId> build(const ValueIds& parts) {
    ValueIds others;
    Ints otherChannels;
    int64_t first = 0;
    for (ValueId part : parts) {
      const Dim& count = builder_.type(part).shape[conv_.channelAxis];
      if (!count.isStatic() || count == 0) return std::nullopt;
      const Ints channels = countUp(first, first + count.value());
      first += count.value();
      if (addResized(part, channels)) continue;
      others.push_back(part);
      std::ranges::copy(channels, std::back_inserter(otherChannels));
    }
    if (sum_ && !others.empty()) {
      const ValueId x = others.size() == 1
                            ? others[0]
                            : builder_.add("concat", others, {{"axis", conv_.channelAxis}});
      add(withChannels(otherChannels).build(builder_, x, ValueId::None));
    }
    return sum_;
  }

 private:
  ConvView withChannels(const Ints& channels) const {
    ConvView part = conv_;
    part.kernel = pickedAlong(conv_.kernel, 1, channels);
    return part;
  }

  bool addResized(ValueId part, const Ints& channels) {
    const Node* node = match_.graph().producer(part, "resize");
    if (node == nullptr || !match_.hasOneReader(part) || !match_.isInSameRegion(part)) return false;
    const Op resize = match_.graph().op(*node);
    if (!blendsPixels(resize, conv_.channelAxis)) return false;
    const ConvView conv = withChannels(channels);
    const ValueId x = node->operands[0];
    const ValueId bias = sum_ ? ValueId::None : biasAmong(match_.node().operands);
    const std::optional<ValueId> y =
        conv.isPointwise()
            ? builder_.add("resize", {conv.build(builder_, x, bias)}, node->attributes)
            : asTransposedConv(builder_, conv, resize, x, bias);
    if (!y) return false;
    add(*y);
    resizes_.push_back(node);
    return true;
  }

  void add(ValueId term) { sum_ = sum_ ? builder_.add("add", {*sum_, term}) : term; }

  const Match& match_;
  Builder& builder_;
  ConvView conv_;
  std::optional<ValueId> sum_;
  std::vector<const Node*> resizes_;
};

/// Only with weights of its own, since shared ones would be stored twice.
std::optional<ConvView> ownConvOf(const Match& match) {
  return match.hasOneReader(match.operand(kKernel)) ? ConvView::of(match.op()) : std::nullopt;
}

/// How many taps at one end lie within `unread` entries of it. No pad may become negative.
int64_t tapsWithin(const WindowAxis& axis, const Dim& unread, const Dim& pad) {
  return min(ceilDiv(max(unread, 0), axis.dilation), floorDiv(pad, axis.dilation)).value();
}

}  // namespace

Replacement convBeforeResize(const Match& match, Ledger& ledger) {
  const Graph& graph = match.graph();
  const Node* concat = match.producer(0, "concat");
  const ValueIds parts = concat != nullptr ? concat->operands : ValueIds{match.operand(0)};
  const auto isResized = [&](ValueId part) { return graph.producer(part, "resize") != nullptr; };
  if (std::ranges::none_of(parts, isResized) || !match.hasOneReader(match.operand(0)))
    return std::nullopt;
  const std::optional<ConvView> conv = ownConvOf(match);
  if (!conv || conv->groups != 1 || conv->kernel.dtype() != DType::F32 ||
      (concat != nullptr && graph.op(*concat).axis() != conv->channelAxis)) {
    return std::nullopt;
  }
  Builder& builder = match.builder();
  const size_t firstNew = nodeCountOf(builder);
  PartwiseConv partwise(match, *conv);
  const std::optional<ValueId> y = partwise.build(parts);
  if (!y) return std::nullopt;
  double before = ledger.timeOf(builder, match.node());
  if (concat != nullptr) before += ledger.timeOf(builder, *concat);
  for (const Node* resize : partwise.resizes()) before += ledger.timeOf(builder, *resize);
  // A resize that falls back is no reason to decline, since the source has it too.
  const bool pays = ledger.accept("conv-before-resize", graph, match.node(), before,
                                  ledger.timeSince(builder, firstNew, "resize"));
  return pays ? Replacement(ValueIds{*y}) : std::nullopt;
}

Replacement dropUnreadTaps(const Match& match, Ledger& ledger) {
  const Attributes& attributes = match.node().attributes;
  if (!attributes.has("pads") && !attributes.has("padding")) return std::nullopt;
  std::optional<ConvView> conv = ConvView::of(match.op());
  if (!conv) return std::nullopt;
  const int64_t weights = conv->kernel.size();
  for (int i = 0; i < std::ssize(conv->window); ++i) {
    const WindowAxis axis = conv->window[i];
    if (!allStatic({axis.input, axis.output}) || axis.output.value() < 1) continue;
    // The last window comes nearest to the data with its first taps, and the first with its last.
    const int64_t low =
        tapsWithin(axis, axis.padLow - (axis.output - 1) * axis.stride, axis.padLow);
    const int64_t high = tapsWithin(axis, axis.span() - axis.padLow - axis.input, axis.padHigh);
    const int64_t count = axis.kernel.value() - low - high;
    if (count > 0 && low + high > 0) conv = conv->withTaps(i, low, count, 1);
  }
  if (conv->kernel.size() == weights || !match.hasOneReader(match.operand(kKernel)))
    return std::nullopt;
  Builder& builder = match.builder();
  const size_t firstNew = nodeCountOf(builder);
  const ValueId y = conv->build(builder, match.operand(kData), biasAmong(match.node().operands));
  const bool pays =
      ledger.accept("unread-taps", match.graph(), match.node(),
                    ledger.timeOf(builder, match.node()), ledger.timeSince(builder, firstNew));
  return pays ? Replacement(ValueIds{y}) : std::nullopt;
}

}  // namespace reaxis::restructuring
