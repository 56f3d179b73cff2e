// Which of ONNX's norms spells a `normalize` or a `batch_norm` depends on where its axes lie. One
// table of patterns serves both the exporter and the target.
#include "core/ops/operands.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/tensor/strided.h"
#include "frontends/onnx/ops/axis_runs.h"
#include "frontends/onnx/runtime_kernels.h"

namespace reaxis::onnx {
namespace {

constexpr Run kBatch{false, Parameters::Never};
constexpr Run kChannels{false, Parameters::Either};
constexpr Run kSpace{true, Parameters::Never};
constexpr Run kFeatures{true, Parameters::Either};

Attributes epsilonAttribute(const Op& op) { return {{"epsilon", op.real("epsilon")}}; }

Ints joined(Ints first, const Ints& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A parameter with one entry for each index of `axes`; an absent one changes nothing.
ValueId parameterAlong(NodeExport& out, int operand, const Ints& axes) {
  const Op& op = out.op();
  Builder& builder = out.builder();
  Dims full = permuted(op.shape(kData), axes);
  const Dims own =
      op.has(operand) ? permuted(alignedShape(op, operand), axes) : Dims(axes.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    if (own[i] != 1 && own[i].isStatic()) full[i] = own[i];
  }
  ValueId value = op.has(operand) ? out.operand(operand)
                                  : out.scalar(op.type(kData).dtype, operand == kScale ? 1 : 0);
  if (own != full) {
    value = builder.reshape(value, own);
    const Tensor* data = builder.graph().constant(value);
    value = data != nullptr && allStatic(full) ? builder.constant(broadcastTo(*data, toInts(full)))
                                               : out.add("expand", {value}, {{"shape", full}});
  }
  return builder.reshape(value, {product(full)});
}

/// The axes of x, sorted by what they are to an ONNX norm with one list of each parameter.
struct Image {
  Ints batch, channels, space;
  bool channelsLast = false;
};

/// If x, or what it was reshaped from, has the batch and the channels in place, it keeps its shape.
Dims shapeOf(NodeExport& out, const Image& image) {
  const Op& op = out.op();
  const Dim batch = extentOf(op, image.batch);
  const Dim channels = extentOf(op, image.channels);
  const size_t leastRank = op.is("batch_norm") && !image.channelsLast ? 2 : 3;
  const auto fits = [&](const Dims& shape) {
    return shape.size() >= leastRank && (!image.channelsLast || shape.size() <= 5) &&
           shape.front() == batch && (image.channelsLast ? shape.back() : shape[1]) == channels;
  };
  if (fits(op.shape(kData))) return op.shape(kData);
  const Node* reshape = out.builder().graph().producer(out.operand(kData), "reshape");
  if (reshape != nullptr && fits(out.builder().type(reshape->operands[0]).shape))
    return out.builder().type(reshape->operands[0]).shape;

  Dims shape = permuted(op.shape(kData), image.space);
  if (shape.empty() || shape.size() > 3) shape = {product(shape)};
  shape.insert(image.channelsLast ? shape.end() : shape.begin(), channels);
  shape.insert(shape.begin(), batch);
  return shape;
}

ValueIds emitPerChannel(NodeExport& out, std::string_view kind, const Image& image,
                        const Attributes& attributes) {
  return inShape(out, shapeOf(out, image), [&](ValueId x, const Type& type) {
    ValueIds operands = {x};
    for (int i = kScale; i <= (out.op().is("batch_norm") ? kVariance : kBias); ++i)
      operands.push_back(parameterAlong(out, i, image.channels));
    if (!image.channelsLast) return out.emit(kind, operands, attributes, {type});
    return out.emitSpatial(kind, operands, attributes, PortLayouts::channelsLast(type.rank()),
                           {type});
  });
}

ValueIds writeBatchNorm(NodeExport& out, const Image& image) {
  return emitPerChannel(out, "BatchNormalization", image, epsilonAttribute(out.op()));
}

ValueIds writeInstanceNorm(NodeExport& out, const Image& image) {
  return emitPerChannel(out, "InstanceNormalization", image, epsilonAttribute(out.op()));
}

/// The channels that are not normalised over.
Ints groupAxes(const Op& op, const Image& image) {
  Ints axes = image.channels;
  std::erase_if(axes, [&](int64_t axis) { return contains(op.ints("axes"), axis); });
  return axes;
}

ValueIds writeGroupNorm(NodeExport& out, const Image& image) {
  Attributes attributes = epsilonAttribute(out.op());
  attributes.set("num_groups", extentOf(out.op(), groupAxes(out.op(), image)).value());
  return emitPerChannel(out, "GroupNormalization", image, attributes);
}

ValueIds writeGroupNormFunction(NodeExport& out, const Image& image) {
  const Ints groups = groupAxes(out.op(), image);
  return inShape(out, shapeOf(out, image), [&](ValueId x, const Type&) {
    const ValueId scale = parameterAlong(out, kScale, groups);
    const ValueId bias = parameterAlong(out, kBias, groups);
    return ValueIds{out.emitGroupNorm(x, scale, bias, extentOf(out.op(), groups).value(),
                                      out.op().real("epsilon"))};
  });
}

ValueIds writeLayerNorm(NodeExport& out, const Image& image) {
  const Op& op = out.op();
  const Ints axes = op.ints("axes");
  const int64_t first = axes == countUp(axes[0], op.rank(kData)) ? axes[0] : image.channels[0];
  const Ints trailing = countUp(first, op.rank(kData));
  ValueIds operands = {out.operand(kData)};
  for (int i = kScale; i < std::max(op.operandCount(), kScale + 1); ++i) {
    if (!op.has(i)) {
      operands.push_back(out.builder().reshape(parameterAlong(out, i, trailing),
                                               permuted(op.shape(kData), trailing)));
    } else if (op.rank(i) > std::ssize(trailing)) {
      operands.push_back(
          out.builder().reshape(out.operand(i), permuted(alignedShape(op, i), trailing)));
    } else {
      operands.push_back(out.operand(i));
    }
  }
  return out.emit(op.text("kind") == "rms" ? "RMSNormalization" : "LayerNormalization", operands,
                  {{"axis", first - op.rank(kData)}, {"epsilon", op.real("epsilon")}});
}

ValueIds writeLpNorm(NodeExport& out, const Image& /*image*/) {
  return emitAlongAxes(out, "LpNormalization", out.op().ints("axes"),
                       {{"p", out.op().text("kind") == "l1" ? 1 : 2}});
}

ValueIds writeMeanVarianceNorm(NodeExport& out, const Image& /*image*/) {
  return out.emit("MeanVarianceNormalization", out.operands(), {{"axes", out.op().ints("axes")}});
}

/// One way to write an op as a single ONNX norm.
struct Form {
  std::string_view kind;
  ValueIds (*write)(NodeExport&, const Image&);
  Image image;
};
using Forms = std::vector<Form>;

Forms batchNormForms(const Op& op) {
  const auto runs = matchRuns(op, {}, {kBatch, {false, Parameters::Always}, kBatch});
  if (!runs) return {};
  Image image{(*runs)[0], (*runs)[1], (*runs)[2]};
  const auto afterBatch = std::ranges::upper_bound(image.batch, 0);
  if (image.space.empty() && afterBatch != image.batch.end()) {
    // A single channel is as good in front as behind.
    image.channelsLast = !image.channels.empty();
    image.space.assign(afterBatch, image.batch.end());
    image.batch.erase(afterBatch, image.batch.end());
  }
  return {{"BatchNormalization", writeBatchNorm, image}};
}

void addGroupForms(Forms& forms, const Op& op, const Ints& axes, int opset) {
  const auto add = [&](auto write, const Image& image) {
    if (allStatic(permuted(op.shape(kData), groupAxes(op, image))))
      forms.push_back({"GroupNormalization", write, image});
  };
  const bool scalesChannels = opset >= 21;
  if (auto r = matchRuns(op, axes, {kBatch, kChannels, {true, Parameters::Always}, kSpace});
      r && scalesChannels)
    add(writeGroupNorm, {(*r)[0], joined((*r)[1], (*r)[2]), (*r)[3]});
  if (auto r = matchRuns(op, axes, {kBatch, kSpace, kChannels, kSpace}); r && !(*r)[3].empty())
    add(writeGroupNormFunction, {(*r)[0], joined((*r)[2], (*r)[3]), (*r)[1], true});
  if (auto r = matchRuns(op, axes, {kBatch, kSpace, kChannels, kFeatures}); r && scalesChannels)
    add(writeGroupNorm, {(*r)[0], joined((*r)[2], (*r)[3]), (*r)[1], true});
}

Forms normalizeForms(const Op& op, int opset) {
  const std::string& kind = op.text("kind");
  const Ints axes = op.ints("axes");
  const bool isBare = op.operandCount() == 1 && op.real("epsilon") == 0 && !axes.empty();
  Forms forms;
  if (kind == "l1" || kind == "l2") {
    if (isBare && matchRuns(op, axes, {kBatch, kSpace, kBatch}))
      forms.push_back({"LpNormalization", writeLpNorm});
    return forms;
  }
  if (kind == "standard" && isBare && opset >= 9)
    return {{"MeanVarianceNormalization", writeMeanVarianceNorm}};
  const bool hasLayerNorm = kind == "rms" ? opset >= 23 && !op.has(kBias) : opset >= 17;
  if (auto r = matchRuns(op, axes, {kBatch, kFeatures}); r && hasLayerNorm && !axes.empty()) {
    if (!(*r)[1].empty() || axes == countUp(axes[0], op.rank(kData)))
      forms.push_back({"LayerNormalization", writeLayerNorm, {(*r)[0], (*r)[1]}});
  }
  if (kind == "rms") return forms;
  if (auto r = matchRuns(op, axes, {kBatch, kChannels, kSpace}))
    forms.push_back({"InstanceNormalization", writeInstanceNorm, {(*r)[0], (*r)[1], (*r)[2]}});
  if (auto r = matchRuns(op, axes, {kBatch, kSpace, kChannels}))
    forms.push_back(
        {"InstanceNormalization", writeInstanceNorm, {(*r)[0], (*r)[2], (*r)[1], true}});
  addGroupForms(forms, op, axes, opset);
  return forms;
}

/// The form to use: the source's own, then another standard one, then a channels-last one.
std::optional<Form> bestForm(const Op& op, int opset, std::string_view sourceKind = {}) {
  const Forms forms = op.is("batch_norm") ? batchNormForms(op) : normalizeForms(op, opset);
  if (forms.empty()) return std::nullopt;
  return std::ranges::min(forms, {}, [&](const Form& form) {
    return std::pair(form.image.channelsLast, form.image.channelsLast || form.kind != sourceKind);
  });
}

void normLimits(NodeLimits& limits) {
  const std::optional<Form> form = bestForm(limits.op(), limits.opset(), limits.node().origin.kind);
  limits.require(form.has_value(), "op", "none of ONNX's norms has these axes and parameters");
  if (form) limits.requireKernel(form->write == writeGroupNormFunction ? "GroupNorm" : form->kind);
}

ValueIds exportNorm(NodeExport& out) {
  const Form form = bestForm(out.op(), out.opset(), out.sourceKind()).value();
  return form.write(out, form.image);
}

std::optional<double> normPenalty(const Op& proposed, const Op& current,
                                  const TargetFacts& target) {
  const std::optional<Form> form = bestForm(proposed, target.opset);
  if (form && !form->image.channelsLast) return 0;
  const std::optional<Form> present = bestForm(current, target.opset);
  if (!form) {
    const bool isBlocked = target.dataLayout.ends_with('c');
    return !present || (isBlocked && proposed.is("batch_norm")) ? std::optional(1.0) : std::nullopt;
  }
  const bool isWanted =
      target.dataLayout.ends_with('C') &&
      (!target.forOnnxRuntime ||
       hasChannelsLastKernel(form->kind, proposed.type(kData).dtype, target.opset));
  if (isWanted) return 0;
  // A function that was read from a file can still be run, but any other way is better.
  constexpr double kLastResort = 100;
  return present && present->image.channelsLast ? std::optional(kLastResort) : std::nullopt;
}

}  // namespace

void addNormalizeExports(Mappings& table) {
  table.exports["normalize"] = table.exports["batch_norm"] = {
      .write = exportNorm, .penalty = normPenalty, .limits = normLimits};
}

}  // namespace reaxis::onnx
