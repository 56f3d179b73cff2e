// Convolutions, pools and the other operators that want their channels last.
#include "frontends/tflite/export/spatial.h"

#include "core/ir/op_hooks.h"
#include "core/ops/conv.h"
#include "core/ops/pool.h"
#include "core/shape/bounds.h"
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/padding.h"

namespace reaxis::tflite {
namespace {

using Window = std::vector<WindowAxis>;

void limitLayouts(const Op& op, Limits& limits, int minRank = 4, int maxRank = 4) {
  const int rank = layoutOf(op, *op.def->findAttribute("layout")).spatialRank() + 2;
  limits.require(rank >= minRank && rank <= maxRank, "rank", "TFLite has none of rank {}", rank);
  for (const AttributeDef& attribute : op.def->attributes) {
    if (attribute.kind != Kind::Layout) continue;
    const NamedLayout found = layoutOf(op, attribute);
    const NamedLayout wanted(attribute.name == "layout" ? "NHWC" : kernelLayoutOf(op),
                             attribute.leadingAxes);
    const std::string name = wanted.withSpatialRank(found.spatialRank()).name();
    limits.require(found.name() == name, "layout", "expected the layout {}, found {}", name,
                   found.name());
  }
}

// A file does not store a convolution's groups, so its readers must know the channels.
void limitChannels(const Op& plain, Limits& limits) {
  limits.prefer(plain.shape(0)[1].isStatic(), "channels");
}

void requirePadding(const std::optional<std::string>& padding, Limits& limits) {
  limits.require(padding.has_value(), "padding", "expected padding that is SAME or VALID");
}

/// Sets `prefix` + "h" + `suffix` and so on, for each spatial axis.
void setPerAxis(Attributes& fields, const Window& window, std::string_view prefix,
                int64_t WindowAxis::*member, std::string_view suffix = "") {
  const std::string_view letters = std::string_view("dhw").substr(3 - window.size());
  for (size_t i = 0; i < window.size(); ++i)
    fields.set(fmt::format("{}{}{}", prefix, letters[i], suffix), window[i].*member);
}

Attributes windowFields(const Window& window, const std::optional<std::string>& padding) {
  Attributes fields = {{"padding", padding.value()}};
  setPerAxis(fields, window, "stride_", &WindowAxis::stride);
  return fields;
}

TensorId biasOrZeros(Emitter& out, const Op& op, const TensorIds& in) {
  if (op.has(2)) return in[2];
  const int64_t channels = op.results[0].shape.back().value();
  check(channels <= kMaxListedExtent,
        "expected a bias, or at most {} channels to give zeros for, found {}", kMaxListedExtent,
        channels);
  return out.constant(Tensor::zeros(DType::F32, {channels}));
}

bool isDepthwise(const Op& conv) {
  return conv.integer("groups") > 1 && asChannelsFirst(conv).shape(1)[1] == 1;
}

std::string convCode(const Op& op) {
  if (op.rank(0) == 5) return "CONV_3D";
  return isDepthwise(op) ? "DEPTHWISE_CONV_2D" : "CONV_2D";
}

Window convWindow(const Op& plain) {
  return windowAxes(plain, {plain.shape(1).begin() + 2, plain.shape(1).end()});
}

// CONV_3D is slow, float only and without groups, so it is left only what nothing else suits.
void limitConv(const Op& op, Limits& limits) {
  const Op plain = asChannelsFirst(op);
  limitLayouts(op, limits, 4, 5);
  limits.prefer(plain.rank(0) != 5, "rank");
  limits.require(plain.rank(0) != 5 || op.integer("groups") == 1, "groups",
                 "CONV_3D has no groups");
  limitChannels(plain, limits);
  requirePadding(paddingOf(convWindow(plain)), limits);
}

TensorIds writeConv(Emitter& out, const Op& op, const TensorIds& in) {
  const Window window = convWindow(asChannelsFirst(op));
  Attributes fields = windowFields(window, paddingOf(window));
  setPerAxis(fields, window, "dilation_", &WindowAxis::dilation, "_factor");
  const std::string code = convCode(op);
  if (code == "DEPTHWISE_CONV_2D")
    fields.set("depth_multiplier", op.results[0].shape.back().value() / op.integer("groups"));
  return {out.emit(code, {in[0], in[1], biasOrZeros(out, op, in)}, op.results[0],
                   {rowOf(code).activationOptions, fields})};
}

/// SAME is right only where the kernel reaches every element of the result.
std::optional<std::string> transposedPaddingOf(const Window& window) {
  const bool reachesAll = std::ranges::all_of(
      window, [](const WindowAxis& axis) { return provedAtMost(axis.stride, axis.kernel); });
  const std::optional<std::string> padding = paddingOf(window);
  return padding == "SAME" && !reachesAll ? std::nullopt : padding;
}

void limitConvTranspose(const Op& op, Limits& limits) {
  const Op plain = asChannelsFirst(op);
  limitLayouts(op, limits);
  limits.require(op.integer("groups") == 1, "groups", "TRANSPOSE_CONV has no groups");
  limits.require(!op.attributes.has("dilations"), "dilations", "TRANSPOSE_CONV has no dilations");
  limitChannels(plain, limits);
  requirePadding(transposedPaddingOf(transposedWindowAxes(plain)), limits);
}

TensorIds writeConvTranspose(Emitter& out, const Op& op, const TensorIds& in) {
  const Window window = transposedWindowAxes(asChannelsFirst(op));
  return {out.emit(
      "TRANSPOSE_CONV", {out.ints(op.results[0].shape), in[1], in[0], biasOrZeros(out, op, in)},
      op.results[0], {"TransposeConvOptions", windowFields(window, transposedPaddingOf(window))})};
}

/// `paddingFor` takes the op channels first.
Mapping pool(const char* code, std::optional<std::string> (*paddingFor)(const Op&)) {
  const auto write = [=](Emitter& out, const Op& op, const TensorIds& in) {
    const Op plain = asChannelsFirst(op);
    const Window window = poolWindowAxes(plain);
    Attributes fields = windowFields(window, paddingFor(plain));
    fields.set("filter_height", window[0].kernel.value());
    fields.set("filter_width", window[1].kernel.value());
    return TensorIds{out.emit(code, in, op.results[0], {"Pool2DOptions", fields})};
  };
  const auto limit = [=](const Op& op, Limits& limits) {
    limits.require(op.results.size() == 1, "indices", "{} gives no indices", code);
    limitLayouts(op, limits);
    limits.require(!op.attributes.has("dilations"), "dilations",
                   "TFLite's pools have no dilations");
    limits.require(op.ints("window") != Ints{1, 1}, "window",
                   "XNNPACK refuses a window of one element");
    requirePadding(paddingFor(asChannelsFirst(op)), limits);
  };
  return {codeIs(code), write, limit};
}

std::optional<std::string> maxPaddingOf(const Op& plain) {
  return paddingOf(poolWindowAxes(plain));
}

void limitLrn(const Op& op, Limits& limits) {
  limitLayouts(op, limits, 3, 5);
  limits.require(op.integer("size") % 2 == 1, "size", "expected an odd size, found {}",
                 op.integer("size"));
}

TensorIds writeLrn(Emitter& out, const Op& op, const TensorIds& in) {
  const int64_t size = op.integer("size");
  const Dims& shape = op.shape(0);
  const Dims image = {shape[0], shape[1], extentOf(shape, 2, op.rank(0) - 1), shape.back()};
  const TensorId y = out.unary("LOCAL_RESPONSE_NORMALIZATION", out.reshape(in[0], image),
                               {"LocalResponseNormalizationOptions",
                                {{"radius", size / 2},
                                 {"bias", op.real("bias")},
                                 {"alpha", op.real("alpha") / static_cast<double>(size)},
                                 {"beta", op.real("beta")}}});
  return {out.reshape(y, shape)};
}

Mapping blocks(const char* code, const char* table) {
  const auto write = [=](Emitter& out, const Op& op, const TensorIds& in) {
    return TensorIds{
        out.emit(code, in, op.results[0], {table, {{"block_size", op.integer("block")}}})};
  };
  const auto limit = [](const Op& op, Limits& limits) {
    limitLayouts(op, limits);
    limits.require(op.text("mode") == "DCR", "mode", "expected the mode DCR, found {}",
                   op.text("mode"));
  };
  return {codeIs(code), write, limit};
}

}  // namespace

std::string kernelLayoutOf(const Op& op) {
  if (op.def->findAttribute("kernel_layout") == nullptr) return "";
  if (!op.is("conv")) return "OHWI";
  if (op.rank(0) == 5) return "HWIO";
  return isDepthwise(op) ? "IHWO" : "OHWI";
}

void addSpatialMappings(Mappings& mappings) {
  mappings.insert({
      {"conv", {convCode, writeConv, limitConv}},
      {"conv_transpose", {codeIs("TRANSPOSE_CONV"), writeConvTranspose, limitConvTranspose}},
      {"max_pool", pool("MAX_POOL_2D", maxPaddingOf)},
      {"average_pool", pool("AVERAGE_POOL_2D", averagePaddingOf)},
      {"max_unpool", lacking("with an output shape of its own, its indices are ambiguous")},
      {"lrn", {codeIs("LOCAL_RESPONSE_NORMALIZATION"), writeLrn, limitLrn}},
      {"depth_to_space", blocks("DEPTH_TO_SPACE", "DepthToSpaceOptions")},
      {"space_to_depth", blocks("SPACE_TO_DEPTH", "SpaceToDepthOptions")},
  });
}

}  // namespace reaxis::tflite
