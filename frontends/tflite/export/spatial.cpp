// Convolutions, pools and the other operators that want their channels last.
#include "frontends/tflite/export/spatial.h"

#include "core/ir/op_hooks.h"
#include "core/ops/conv.h"
#include "core/ops/pool.h"
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/padding.h"

namespace reaxis::tflite {
namespace {

using Window = std::vector<WindowAxis>;

/// The op as its definition sees it, once its layouts are known to be TFLite's.
Op checkedChannelsFirst(const Op& op, int minRank = 4, int maxRank = 4) {
  check(op.rank(0) >= minRank && op.rank(0) <= maxRank, "TFLite has none of rank {}", op.rank(0));
  for (const AttributeDef& attribute : op.def->attributes) {
    if (attribute.kind != Kind::Layout) continue;
    const NamedLayout found = layoutOf(op, attribute);
    const NamedLayout wanted(attribute.name == "layout" ? "NHWC" : kernelLayoutOf(op),
                             attribute.leadingAxes);
    const std::string name = wanted.withSpatialRank(found.spatialRank()).name();
    check(found.name() == name, "expected the layout {}, found {}", name, found.name());
  }
  return asChannelsFirst(op);
}

/// Sets `prefix` + "h" + `suffix` and so on, for each spatial axis.
void setPerAxis(Attributes& fields, const Window& window, std::string_view prefix,
                int64_t WindowAxis::*member, std::string_view suffix = "") {
  const std::string_view letters = std::string_view("dhw").substr(3 - window.size());
  for (size_t i = 0; i < window.size(); ++i)
    fields.set(fmt::format("{}{}{}", prefix, letters[i], suffix), window[i].*member);
}

Attributes windowFields(const Window& window, const std::optional<std::string>& padding) {
  Attributes fields = {{"padding", padding.value_or("VALID")}};
  setPerAxis(fields, window, "stride_", &WindowAxis::stride);
  return fields;
}

/// Pads `x` so that VALID windows lie where they should.
TensorId padded(Emitter& out, TensorId x, const Window& window, TensorId value = kNoTensor) {
  Type result = out.type(x);
  Dims widths = {0, 0};
  for (size_t i = 0; i < window.size(); ++i) {
    const Dim high = reachPastEnd(window[i]);
    widths.insert(widths.end(), {window[i].padLow, high});
    result.shape[i + 1] = result.shape[i + 1] + window[i].padLow + high;
  }
  widths.insert(widths.end(), {0, 0});
  const TensorId matrix = out.reshape(out.ints(widths), {result.rank(), 2});
  if (value == kNoTensor) return out.emit("PAD", {x, matrix}, result);
  return out.emit("PADV2", {x, matrix, value}, result);
}

TensorId biasOrZeros(Emitter& out, const Op& op, const TensorIds& in) {
  if (op.has(2)) return in[2];
  return out.constant(Tensor::zeros(DType::F32, {op.results[0].shape.back().value()}));
}

bool isDepthwise(const Op& conv) {
  return conv.integer("groups") > 1 && asChannelsFirst(conv).shape(1)[1] == 1;
}

TensorIds writeConv(Emitter& out, const Op& op, const TensorIds& in) {
  const Op plain = checkedChannelsFirst(op, 4, op.integer("groups") == 1 ? 5 : 4);
  const Window window = windowAxes(plain, {plain.shape(1).begin() + 2, plain.shape(1).end()});
  const std::optional<std::string> padding = paddingOf(window);
  Attributes fields = windowFields(window, padding);
  setPerAxis(fields, window, "dilation_", &WindowAxis::dilation, "_factor");
  // The groups are not stored but follow from the channels, which a reader must therefore know.
  Dims shape = op.shape(0);
  if (!shape.back().isStatic()) shape.back() = plain.shape(1)[1] * op.integer("groups");
  const TensorId x = shape == op.shape(0) ? in[0] : out.reshape(in[0], shape);
  const TensorIds inputs = {padding ? x : padded(out, x, window), in[1], biasOrZeros(out, op, in)};
  const Type& result = op.results[0];
  if (op.rank(0) == 5) return {out.emit("CONV_3D", inputs, result, {"Conv3DOptions", fields})};
  if (!isDepthwise(op)) return {out.emit("CONV_2D", inputs, result, {"Conv2DOptions", fields})};
  fields.set("depth_multiplier", result.shape.back().value() / op.integer("groups"));
  return {out.emit("DEPTHWISE_CONV_2D", inputs, result, {"DepthwiseConv2DOptions", fields})};
}

// Where neither padding fits, VALID gives the whole result, and a slice takes what is wanted.
TensorIds writeConvTranspose(Emitter& out, const Op& op, const TensorIds& in) {
  const Window window = transposedWindowAxes(checkedChannelsFirst(op));
  check(op.integer("groups") == 1 && !op.attributes.has("dilations"),
        "TRANSPOSE_CONV has neither groups nor dilations");
  const bool reachesAll = std::ranges::all_of(
      window, [](const WindowAxis& axis) { return provedAtMost(axis.stride, axis.kernel); });
  std::optional<std::string> padding = paddingOf(window);
  if (padding == "SAME" && !reachesAll) padding.reset();
  Type whole = op.results[0];
  Dims start(4);
  for (size_t i = 0; !padding && i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    const Dim natural = (axis.output - 1) * axis.stride + axis.kernel;
    start[i + 1] = axis.padLow;
    whole.shape[i + 1] = max(natural, axis.padLow + axis.input);
    check(provedAtMost(whole.shape[i + 1] - natural, axis.stride - 1),
          "expected an output padding below the stride");
  }
  const TensorId y =
      out.emit("TRANSPOSE_CONV", {out.ints(whole.shape), in[1], in[0], biasOrZeros(out, op, in)},
               whole, {"TransposeConvOptions", windowFields(window, padding)});
  if (padding) return {y};
  return {out.emit("SLICE", {y, out.ints(start), out.ints(op.results[0].shape)}, op.results[0])};
}

Options poolOptions(const Window& window, const std::optional<std::string>& padding) {
  check(window[0].dilation == 1 && window[1].dilation == 1, "TFLite's pools have no dilations");
  Attributes fields = windowFields(window, padding);
  fields.set("filter_height", window[0].kernel.value());
  fields.set("filter_width", window[1].kernel.value());
  return {"Pool2DOptions", fields};
}

TensorIds writeMaxPool(Emitter& out, const Op& op, const TensorIds& in) {
  check(op.results.size() == 1, "MAX_POOL_2D gives no indices");
  const Window window = poolWindowAxes(checkedChannelsFirst(op));
  const std::optional<std::string> padding = paddingOf(window);
  const TensorId x = padding ? in[0]
                             : padded(out, in[0], window,
                                      out.scalar(DType::F32, std::numeric_limits<float>::lowest()));
  return {out.emit("MAX_POOL_2D", {x}, op.results[0], poolOptions(window, padding))};
}

TensorIds writeAveragePool(Emitter& out, const Op& op, const TensorIds& in) {
  const Op plain = checkedChannelsFirst(op);
  const std::optional<std::string> padding = averagePaddingOf(plain);
  check(padding.has_value(), "expected padding that is SAME or VALID");
  return {
      out.emit("AVERAGE_POOL_2D", in, op.results[0], poolOptions(poolWindowAxes(plain), padding))};
}

TensorIds writeLrn(Emitter& out, const Op& op, const TensorIds& in) {
  checkedChannelsFirst(op, 3, 5);
  const int64_t size = op.integer("size");
  check(size % 2 == 1, "expected an odd size, found {}", size);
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
  return {[=](Emitter& out, const Op& op, const TensorIds& in) {
            checkedChannelsFirst(op);
            check(op.text("mode") == "DCR", "expected the mode DCR, found {}", op.text("mode"));
            return TensorIds{
                out.emit(code, in, op.results[0], {table, {{"block_size", op.integer("block")}}})};
          },
          {DType::F32, DType::I32, DType::I64, DType::I8, DType::U8}};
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
      {"conv", {writeConv, kFloat}},
      {"conv_transpose", {writeConvTranspose, kFloat}},
      {"max_pool", {writeMaxPool, kFloat}},
      {"average_pool", {writeAveragePool, kFloat}},
      {"adaptive_average_pool", refusal("its spatial extents must be static")},
      {"max_unpool", refusal("with an output shape of its own, its indices are ambiguous")},
      {"lrn", {writeLrn, kFloat}},
      {"depth_to_space", blocks("DEPTH_TO_SPACE", "DepthToSpaceOptions")},
      {"space_to_depth", blocks("SPACE_TO_DEPTH", "SpaceToDepthOptions")},
  });
}

}  // namespace reaxis::tflite
