// Convolutions with one to three spatial axes, and their transposes.
#include "core/ops/conv.h"

#include <memory>

#include "core/ir/op_hooks.h"
#include "core/ops/elements.h"
#include "core/ops/forms.h"
#include "core/ops/gemm.h"
#include "core/support/parallel.h"

namespace reaxis {
namespace {

Dims spatialPart(const Dims& shape) { return {shape.begin() + 2, shape.end()}; }

int64_t groupsOf(const Op& op, const Dim& groupedChannels) {
  const int64_t groups = op.integer("groups");
  check(groups >= 1 && !provedDifferent(floorMod(groupedChannels, groups), 0),
        "expected a number of groups that divides {}, found {}", groupedChannels, groups);
  return groups;
}

Types withCheckedBias(const Op& op, const Dims& shape) {
  checkRank(op, kBias, 1);
  if (op.has(kBias)) sameExtent(shape[1], op.shape(kBias)[0], "the length of the bias");
  return {{commonDType(op, 0, op.operandCount()), shape}};
}

Types inferConvTranspose(const Op& op) {
  checkRank(op, kKernel, op.rank(kData));
  const Dims& kernel = op.shape(kKernel);
  sameExtent(kernel[0], op.shape(kData)[1], "the number of input channels");
  Dims shape = {op.shape(kData)[0], kernel[1] * groupsOf(op, kernel[0])};
  for (const WindowAxis& axis : transposedWindowAxes(op)) shape.push_back(axis.input);
  return withCheckedBias(op, shape);
}

AxisRule ruleWithKernel(const Op& op, int kernel, int outputChannelAxis) {
  AxisRule rule = pinnedRule(op);
  std::vector<int> kernelLabels(op.rank(kernel));
  for (int& label : kernelLabels) label = rule.addLabel({Role::Pinned});
  kernelLabels[1 - outputChannelAxis] = 1;
  (*rule.results[0].labels)[1] = kernelLabels[outputChannelAxis];
  rule.operands.resize(kernel + 1);
  rule.operands[kernel] = {kernelLabels};
  return rule;
}

/// Padding may add groups, and the kernel tells how wide one is.
void refitGroups(Op& op) {
  const Op plain = asChannelsFirst(op);
  const AttributeDef& kernel = *op.def->findAttribute("kernel_layout");
  const Dims& grouped = kernel.leadingAxes == "OI" ? plain.shape(kData) : plain.results[0].shape;
  op.attributes.set("groups", floorDiv(grouped[1], plain.shape(kernel.operands[0])[1]).value());
}

void plainConvPadding(const Op& op, PaddingRule& rule) { convPadding(op, rule, kKernel, kBias); }

// Strides would need pads that depend on the extent.
void narrowConv(const Op& op, const Box& wanted, Narrowing& narrowing) {
  const NamedLayout layout = layoutOf(op, *op.def->findAttribute("layout"));
  const Op plain = asChannelsFirst(op);
  const std::vector<WindowAxis> window = windowAxes(plain, spatialPart(plain.shape(kKernel)));
  const Ints sourceAxes = layout.sourceAxes();
  for (int axis = 0; axis < op.rank(kData); ++axis) {
    if (!wanted[axis] || sourceAxes[axis] < 2) continue;
    const WindowAxis& own = window[sourceAxes[axis] - 2];
    if (own.stride != 1 || !allStatic({own.padLow, own.padHigh, own.span()})) continue;
    narrowSliding({axis, own.input, own.padLow.value(), own.padHigh.value(), own.span().value()},
                  *wanted[axis], narrowing);
  }
}

template <class T>
Tensor withBias(DType dtype, const Ints& shape, std::vector<T> values, const Tensor* bias) {
  if (bias != nullptr) {
    const std::vector<T> perChannel = bias->values<T>();
    const AxisSplit split = splitAt(shape, 1);
    for (int64_t plane = 0; plane < split.outer * split.extent; ++plane) {
      const T addend = perChannel[plane % split.extent];
      for (T& value : std::span(values).subspan(plane * split.inner, split.inner)) value += addend;
    }
  }
  return Tensor::of(dtype, shape, values);
}

const Tensor* biasOf(const Op& op) { return op.has(kBias) ? &op.data(kBias) : nullptr; }

// Each input position makes a window's worth of outputs in one product; then they are added up.
Tensors evaluateConvTranspose(const Op& op) {
  const Ints shape = resultShape(op);
  const Ints positions = windowPositions(transposedWindowAxes(op));
  const int64_t groups = op.integer("groups");
  const AxisSplit in = splitAt(op.data(kData).shape(), 1);
  const AxisSplit out = splitAt(shape, 1);
  const int64_t inPerGroup = in.extent / groups;
  const int64_t outPerGroup = out.extent / groups;
  const int64_t rows = outPerGroup * splitAt(op.data(kKernel).shape(), 1).inner;
  return {computeAs(op.type(kData).dtype, [&]<class T>(T) {
    const std::vector<T> x = op.data(kData).values<T>();
    const std::vector<T> weights =
        op.data(kKernel).reshaped({groups, inPerGroup, rows}).transposed({0, 2, 1}).values<T>();
    std::vector<T> result(elementCount(shape));
    std::vector<T> windows(rows * in.inner);
    for (int64_t part = 0; part < in.outer * groups; ++part) {
      multiplyMatrices(weights.data() + part % groups * rows * inPerGroup,
                       x.data() + part * inPerGroup * in.inner, windows.data(), rows, inPerGroup,
                       in.inner);
      auto next = windows.begin();
      for (int64_t channel = 0; channel < outPerGroup; ++channel) {
        T* plane = result.data() + (part * outPerGroup + channel) * out.inner;
        for (int64_t position : positions) {
          if (position >= 0) plane[position] += *next;
          ++next;
        }
      }
    }
    return withBias(op.results[0].dtype, shape, std::move(result), biasOf(op));
  })};
}

std::vector<AttributeDef> attributesWithKernel(int kernel, const char* kernelAxes) {
  std::vector<AttributeDef> attributes = windowAttributes();
  attributes.insert(attributes.begin(),
                    {AttributeDef::layout("layout", "NC", {kData}, {0}),
                     AttributeDef::layout("kernel_layout", kernelAxes, {kernel}),
                     {"groups", Kind::Int, 1}});
  return attributes;
}

/// Gathers the windows of a few output positions into a matrix, and multiplies the kernel by it.
template <class T>
class TiledConvolution {
 public:
  TiledConvolution(const Op& op, const Tensor& x, const Tensor& kernel, const Tensor* bias)
      : positions_(windowPositions(windowAxes(op, spatialPart(toDims(kernel.shape()))))),
        groups_(op.integer("groups")),
        in_(splitAt(x.shape(), 1)),
        out_(splitAt(resultShape(op), 1)),
        windowSize_(splitAt(kernel.shape(), 1).inner),
        pointwise_(windowSize_ == 1 && positions_ == countUp(0, in_.inner)),
        x_(x),
        kernel_(kernel),
        bias_(bias != nullptr ? bias->values<T>() : std::vector<T>(out_.extent)) {}

  void run(T* result) const {
    const int64_t rows = out_.extent / groups_;
    std::vector<Tile> tiles;
    for (int64_t part = 0; part < in_.outer * groups_; ++part) {
      for (int64_t row = 0; row < rows; row += kTile) {
        for (int64_t column = 0; column < out_.inner; column += kTile) {
          tiles.push_back({part, row, std::min(kTile, rows - row), column,
                           std::min(kTile, out_.inner - column)});
        }
      }
    }
    const double work = static_cast<double>(out_.outer * out_.extent * out_.inner) * depth();
    parallelFor(std::ssize(tiles), work, [&](int64_t number) { runTile(tiles[number], result); });
  }

 private:
  static constexpr int64_t kTile = 128;

  /// Some output channels (rows) and positions (columns) of one group of one image (a part).
  struct Tile {
    int64_t part, firstRow, rows, firstColumn, columns;
  };

  int64_t depth() const { return in_.extent / groups_ * windowSize_; }

  void gatherWindows(const Tile& tile, T* out) const {
    const int64_t channels = in_.extent / groups_;
    const T* plane = x_.data() + tile.part * channels * in_.inner;
    for (int64_t channel = 0; channel < channels; ++channel, plane += in_.inner) {
      if (pointwise_) {
        out = std::copy_n(plane + tile.firstColumn, tile.columns, out);
        continue;
      }
      for (int64_t offset = 0; offset < windowSize_; ++offset) {
        const int64_t* positions = positions_.data() + offset * out_.inner + tile.firstColumn;
        for (const int64_t position : std::span(positions, tile.columns)) {
          *out++ = position < 0 ? T{0} : plane[position];
        }
      }
    }
  }

  void runTile(const Tile& tile, T* result) const {
    const auto windows = std::make_unique_for_overwrite<T[]>(depth() * tile.columns);
    const auto product = std::make_unique_for_overwrite<T[]>(tile.rows * tile.columns);
    const int64_t firstPlane = tile.part * (out_.extent / groups_) + tile.firstRow;
    const int64_t firstChannel = firstPlane % out_.extent;
    gatherWindows(tile, windows.get());
    multiplyMatrices(kernel_.data() + firstChannel * depth(), windows.get(), product.get(),
                     tile.rows, depth(), tile.columns);
    for (int64_t row = 0; row < tile.rows; ++row) {
      std::ranges::transform(std::span(product.get() + row * tile.columns, tile.columns),
                             result + (firstPlane + row) * out_.inner + tile.firstColumn,
                             [addend = bias_[firstChannel + row]](T sum) { return sum + addend; });
    }
  }

  Ints positions_;
  int64_t groups_;
  AxisSplit in_, out_;
  int64_t windowSize_;
  /// Whether each output position reads the same input position, and no other.
  bool pointwise_;
  Elements<T> x_, kernel_;
  std::vector<T> bias_;
};

}  // namespace

std::vector<AttributeDef> convAttributes(int kernel) { return attributesWithKernel(kernel, "OI"); }

Dims convShape(const Op& op, int kernel) {
  checkRank(op, kernel, op.rank(kData));
  const Dims& weights = op.shape(kernel);
  sameExtent(weights[1] * groupsOf(op, weights[0]), op.shape(kData)[1],
             "the number of input channels");
  Dims shape = {op.shape(kData)[0], weights[0]};
  for (const WindowAxis& axis : windowAxes(op, spatialPart(weights))) shape.push_back(axis.output);
  return shape;
}

AxisRule convRule(const Op& op, int kernel) { return ruleWithKernel(op, kernel, 0); }

void convPadding(const Op& op, PaddingRule& rule, int kernel, int bias,
                 const std::vector<int>& parameters) {
  const Op plain = asChannelsFirst(op);
  const Dims& weights = plain.shape(kernel);
  if (!allStatic({plain.shape(kData)[1], weights[0], weights[1]})) return;
  AxisRule& axes = rule.axes;
  const bool isTransposed = op.def->findAttribute("kernel_layout")->leadingAxes == "IO";
  const int input = 1;
  // The kernel's labels follow those of the data.
  int output = plain.rank(kData) + (isTransposed ? 1 : 0);
  const int64_t groups = op.integer("groups");
  rule.refit = refitGroups;
  if (groups == 1) {
    axes.labels[input].role = Role::Contracted;
    axes.labels[output].role = Role::Column;
    rule.factors = {kernel};
  } else {
    const int single = axes.addLabel({Role::Pinned});
    std::ranges::replace(*axes.operands[kernel].labels, isTransposed ? output : input, single);
    if (weights[0] == groups && weights[1] == 1) {
      // Depthwise: each channel is computed by itself.
      std::ranges::replace(*axes.operands[kernel].labels, output, input);
      std::ranges::replace(*axes.results[0].labels, output, input);
      axes.labels[input].role = Role::Carried;
      output = input;
    } else {
      rule.factors = {kernel};
      rule.groups = {groups, input, output, single};
    }
  }
  if (op.has(bias)) axes.operands[bias] = AxisRule::run(output, 1);
  for (int i : parameters) {
    if (op.has(i) && op.rank(i) == 1) axes.operands[i] = {std::vector{output}, true};
  }
}

Tensor convolve(const Op& op, const Tensor& x, const Tensor& kernel, const Tensor* bias) {
  return computeAs(x.dtype(), [&]<class T>(T) {
    return computedTensor<T>(x.dtype(), resultShape(op), [&](T* result) {
      TiledConvolution<T>(op, x, kernel, bias).run(result);
    });
  });
}

std::vector<WindowAxis> transposedWindowAxes(const Op& op) {
  std::vector<WindowAxis> axes = windowAxes(op, spatialPart(op.shape(kKernel)));
  const Ints extra = spatialList(op, "output_padding", axes.size(), 0);
  const std::string& padding = op.text("padding");
  for (size_t i = 0; i < axes.size(); ++i) {
    WindowAxis& axis = axes[i];
    axis.output = axis.input;
    if (padding != "explicit") {
      const Dim total = max(axis.span() + extra[i] - axis.stride, 0);
      axis.padLow = padding == "same_upper" ? floorDiv(total, 2) : ceilDiv(total, 2);
      axis.padHigh = total - axis.padLow;
    }
    axis.input =
        (axis.output - 1) * axis.stride + axis.span() + extra[i] - axis.padLow - axis.padHigh;
  }
  return axes;
}

void addConvOps(OpDefs& ops) {
  const std::vector<OperandDef> operands = {{"x"}, {"kernel"}, {"bias", Arity::Optional}};
  ops.push_back({
      .name = "conv",
      .summary = "A convolution. The kernel's I axis holds the input channels of one group.",
      .operands = operands,
      .attributes = convAttributes(kKernel),
      .canonicalize = dropDefaultWindowAttributes,
      .infer = [](const Op& op) { return withCheckedBias(op, convShape(op, kKernel)); },
      .axes = [](const Op& op) { return convRule(op, kKernel); },
      .evaluate =
          [](const Op& op) {
            return Tensors{convolve(op, op.data(kData), op.data(kKernel), biasOf(op))};
          },
      .traits = withTraits({.narrow = narrowConv,
                            .padding = plainConvPadding,
                            .example = "(f32[1, 4, 8], f32[6, 4, 3], f32[6])"}),
      .forms = convForms(),
  });
  std::vector<AttributeDef> attributes = attributesWithKernel(kKernel, "IO");
  attributes.push_back({.name = "output_padding", .kind = Kind::Ints, .optional = true});
  ops.push_back({
      .name = "conv_transpose",
      .summary =
          "A transposed convolution. The kernel's O axis holds the output channels of one group.",
      .operands = operands,
      .attributes = attributes,
      .canonicalize = dropDefaultWindowAttributes,
      .infer = inferConvTranspose,
      .axes = [](const Op& op) { return ruleWithKernel(op, kKernel, 1); },
      .evaluate = evaluateConvTranspose,
      .traits = withTraits(
          {.padding = plainConvPadding, .example = "(f32[1, 4, 8], f32[4, 6, 3], f32[6])"}),
  });
}

}  // namespace reaxis
