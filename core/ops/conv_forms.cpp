// The forms of a convolution with a constant kernel.
#include <algorithm>

#include "core/ops/conv_view.h"
#include "core/ops/forms.h"

namespace reaxis {
namespace {

/// The order of a value of this shape in which only `axis` is reordered.
AxisParts withPartsOf(int axis, const AxisParts& parts, const Dims& shape) {
  AxisParts order;
  for (const AxisPart& whole : wholeAxes(shape))
    order = order + (whole.axis == axis ? onAxis(parts, axis) : AxisParts{whole});
  return order;
}

/// Nothing unless the request is about the data or the result.
std::optional<ConvView> viewFor(const FormRequest& request) {
  const bool isImage = request.port == kData || request.port == request.op.operandCount();
  return isImage ? ConvView::of(request.op) : std::nullopt;
}

FormResults withChannelsReordered(const FormRequest& request) {
  const bool splitsAnAxis =
      std::ranges::any_of(request.order, [](const AxisPart& part) { return part.stride != 1; });
  std::optional<ConvView> conv = splitsAnAxis ? viewFor(request) : std::nullopt;
  if (!conv || conv->groups != 1) return std::nullopt;
  AxisParts channels;
  for (const AxisPart& part : request.order) {
    if (part.axis == conv->channelAxis) channels.push_back({0, part.extent, part.stride});
  }
  const Dims list = {extentOf(channels)};
  if (Layout::ofParts(list, channels).isRowMajor()) return std::nullopt;

  Builder& builder = request.builder;
  const bool isData = request.port == kData;
  const Dims kernel = toDims(conv->kernel.shape());
  conv->kernel = reordered(
      conv->kernel, Layout::ofParts(kernel, withPartsOf(isData ? 1 : 0, channels, kernel)), kernel);
  const Dims& shape = isData ? request.op.shape(kData) : request.op.results[0].shape;
  const AxisParts order = withPartsOf(conv->channelAxis, channels, shape);
  const ValueId x = request.operands[kData];
  ValueId bias = biasAmong(request.operands);
  if (isData) return ValueIds{conv->build(builder, inOrder(builder, x, order, shape), bias)};
  if (bias != ValueId::None) bias = inOrder(builder, bias, channels, list);
  return ValueIds{fromOrder(builder, conv->build(builder, x, bias), order, shape)};
}

FormResults asDenseLayer(const FormRequest& request) {
  if (request.isAsItStands() || request.op.integer("groups") != 1) return std::nullopt;
  const std::optional<ConvView> conv = viewFor(request);
  if (!conv || !conv->isPointwise()) return std::nullopt;
  const std::vector<AxisParts> runs = runsAround(request.order, conv->channelAxis);
  if (runs.size() != 2 || runs[1].size() != 1) return std::nullopt;

  Builder& builder = request.builder;
  const int64_t filters = conv->kernel.shape()[0];
  const int64_t depth = conv->kernel.shape()[1];
  const auto pixelsThen = [&](int64_t channels) {
    return runs[0] + onAxis(wholeAxes({channels}), conv->channelAxis);
  };
  const ValueId x =
      inOrder(builder, request.operands[kData], pixelsThen(depth), {extentOf(runs[0]), depth});
  const ValueId weights = builder.constant(conv->kernel.reshaped({filters, depth}));
  const ValueId y =
      builder.add("matmul", {x, weights, biasAmong(request.operands)}, {{"transpose_b", true}});
  return ValueIds{fromOrder(builder, y, pixelsThen(filters), request.op.results[0].shape)};
}

/// Depthwise kernels of runtimes are written for windows of up to 5 by 5.
constexpr int64_t kMostTaps = 25;
constexpr int64_t kMostWindows = 16;

int64_t tapsOf(const ConvView& conv) { return splitAt(conv.kernel.shape(), 1).inner; }

/// Taking every other tap keeps each part centred, and so its padding the usual one.
void addSmallWindows(const ConvView& conv, std::vector<ConvView>& parts) {
  if (tapsOf(conv) <= kMostTaps) return parts.push_back(conv);
  const Ints& shape = conv.kernel.shape();
  const auto longest = std::max_element(shape.begin() + 2, shape.end());
  const auto axis = static_cast<int>(longest - shape.begin()) - 2;
  addSmallWindows(conv.withTaps(axis, 0, (*longest + 1) / 2, 2), parts);
  addSmallWindows(conv.withTaps(axis, 1, *longest / 2, 2), parts);
}

FormResults asSumOfSmallWindows(const FormRequest& request) {
  if (!request.isAsItStands() || request.op.integer("groups") == 1) return std::nullopt;
  const std::optional<ConvView> conv = viewFor(request);
  if (!conv || tapsOf(*conv) <= kMostTaps || tapsOf(*conv) > kMostTaps * kMostWindows)
    return std::nullopt;
  std::vector<ConvView> parts;
  addSmallWindows(*conv, parts);
  if (std::ranges::any_of(parts, &ConvView::hasNegativePads)) return std::nullopt;

  Builder& builder = request.builder;
  const ValueId x = request.operands[kData];
  ValueId sum = parts[0].build(builder, x, biasAmong(request.operands));
  for (size_t i = 1; i < parts.size(); ++i)
    sum = builder.add("add", {sum, parts[i].build(builder, x, ValueId::None)});
  return ValueIds{sum};
}

}  // namespace

std::vector<OpForm> convForms() {
  return {
      {"reordered-channels",
       "The kernel takes over a reordering of the channels of the data or of the result.",
       withChannelsReordered},
      {"dense-layer",
       "A pointwise convolution as a matrix product, which takes its pixels in any order.",
       asDenseLayer},
      {"small-windows",
       "A grouped convolution with a large window as a sum of dilated ones with at most 25 taps.",
       asSumOfSmallWindows},
  };
}

}  // namespace reaxis
