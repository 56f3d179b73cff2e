// The forms of a product with one constant matrix. They take or give its channels in places where
// a matrix product cannot have them.
#include "core/ir/op_hooks.h"
#include "core/ops/forms.h"
#include "core/ops/operands.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

/// The rows are all axes of the first operand but `inner`, and all of the result but `column`.
class Dense {
 public:
  static std::optional<Dense> of(const FormRequest& request) {
    const Op& op = request.op;
    const bool isPlain = op.operands[kB].data && !op.operands[kA].data && op.real("alpha") == 1 &&
                         op.real("beta") == 1 && isFloat(op.type(kA).dtype) &&
                         op.rank(kB) <= op.rank(kA) &&
                         extentOf(op.shape(kB), 0, op.rank(kB) - 2) == 1;
    if (!isPlain) return std::nullopt;
    const Dense dense(request);
    // A dynamic depth equals that of the weights only at run time.
    const bool hasKnownDepth = op.shape(kA)[dense.inner_] == dense.depth();
    return hasKnownDepth && dense.hasPlainBias() ? std::optional(dense) : std::nullopt;
  }

  Dim depth() const { return op_.shape(kB).end()[op_.flag("transpose_b") ? -1 : -2]; }
  const Dim& width() const { return op_.results[0].shape[column_]; }

  /// The request's order, cut around the channels of its port. Rows count as the first operand's.
  std::vector<AxisParts> runs() const {
    const bool isResult = request_.port != kA;
    std::vector<AxisParts> runs = runsAround(request_.order, isResult ? column_ : inner_);
    for (size_t i = 0; isResult && i < runs.size(); i += 2) runs[i] = swappedRows(runs[i]);
    return runs;
  }

  /// `runs` take turns as in runs().
  ValueId operand(const std::vector<AxisParts>& runs, const Dims& shape) const {
    AxisParts order;
    for (size_t i = 0; i < runs.size(); ++i)
      order = order + (i % 2 == 0 ? runs[i] : onAxis(runs[i], inner_));
    return inOrder(request_.builder, request_.operands[kA], order, shape);
  }

  FormResults result(ValueId held, const std::vector<AxisParts>& runs) const {
    AxisParts order;
    for (size_t i = 0; i < runs.size(); ++i)
      order = order + (i % 2 == 0 ? swappedRows(runs[i]) : onAxis(runs[i], column_));
    return ValueIds{fromOrder(request_.builder, held, order, op_.results[0].shape)};
  }

  /// `order` has the inner axis as axis 0, and the columns as axis 1.
  ValueId weights(const AxisParts& order, const Dims& shape) const {
    Builder& builder = request_.builder;
    const Dims& stored = op_.shape(kB);
    ValueId matrix = builder.reshape(request_.operands[kB], {stored.end() - 2, stored.end()});
    if (op_.flag("transpose_b")) matrix = builder.transpose(matrix, {1, 0});
    return inOrder(builder, matrix, order, shape);
  }

  ValueId bias(const AxisParts& columns, const Dims& shape) const {
    if (!op_.has(kBias)) return ValueId::None;
    const ValueId list = request_.builder.reshape(request_.operands[kBias], {width()});
    return inOrder(request_.builder, list, onAxis(columns, 0), shape);
  }

 private:
  explicit Dense(const FormRequest& request)
      : request_(request),
        op_(request.op),
        inner_(op_.rank(kA) - (op_.flag("transpose_a") ? 2 : 1)),
        column_(op_.rank(kA) - (op_.flag("transpose_result") ? 2 : 1)) {}

  bool hasPlainBias() const {
    if (!op_.has(kBias)) return true;
    const int axis = column_ - (op_.rank(kA) - op_.rank(kBias));
    return op_.operands[kBias].data && axis >= 0 && op_.shape(kBias)[axis] == width() &&
           product(op_.shape(kBias)) == width();
  }

  /// From the result's axes to the operand's, and back.
  AxisParts swappedRows(AxisParts rows) const {
    for (AxisPart& part : rows) {
      if (part.axis == inner_ || part.axis == column_) part.axis = inner_ + column_ - part.axis;
    }
    return rows;
  }

  const FormRequest& request_;
  const Op& op_;
  int inner_, column_;
};

/// x[batch, 1, rows, depth] @ w[1, blocks, depth, block]
FormResults columnsAsBatch(const FormRequest& request) {
  const std::optional<Dense> dense = Dense::of(request);
  if (!dense || request.port != request.op.operandCount()) return std::nullopt;
  const std::vector<AxisParts> runs = dense->runs();
  if (runs.size() != 4) return std::nullopt;
  const Dim blocks = extentOf(runs[1]);
  const Dim block = extentOf(runs[3]);
  const AxisParts depth = wholeAxes({dense->depth()});
  const ValueId x = dense->operand({runs[0] + runs[2], depth},
                                   {extentOf(runs[0]), 1, extentOf(runs[2]), dense->depth()});
  const ValueId weights = dense->weights(onAxis(runs[1], 1) + depth + onAxis(runs[3], 1),
                                         {1, blocks, dense->depth(), block});
  ValueId y = request.builder.add("matmul", {x, weights});
  if (request.op.has(kBias))
    y = request.builder.add("add", {y, dense->bias(runs[1] + runs[3], {blocks, 1, block})});
  return dense->result(y, runs);
}

/// A convolution of x[batch, blocks, rows, block] whose window is as high as the image.
FormResults twoInnerAxes(const FormRequest& request) {
  const std::optional<Dense> dense = Dense::of(request);
  if (!dense || request.port != kA) return std::nullopt;
  const std::vector<AxisParts> runs = dense->runs();
  if (runs.size() != 4) return std::nullopt;
  const Dim blocks = extentOf(runs[1]);
  const Dim block = extentOf(runs[3]);
  const AxisParts columns = wholeAxes({1, dense->width()});
  const ValueId x = dense->operand(runs, {extentOf(runs[0]), blocks, extentOf(runs[2]), block});
  const ValueId kernel =
      dense->weights(columns + onAxis(runs[1] + runs[3], 0), {dense->width(), blocks, 1, block});
  const ValueId y = request.builder.add("conv", {x, kernel, dense->bias(columns, {dense->width()})},
                                        {{"layout", "NHWC"}, {"kernel_layout", "OHWI"}});
  return dense->result(y, {runs[0] + runs[2], columns});
}

/// A convolution of x[batch, depth, 1, rows].
FormResults asPointwiseConv(const FormRequest& request) {
  const std::optional<Dense> dense = Dense::of(request);
  if (!dense || (request.port != kA && request.port != request.op.operandCount()))
    return std::nullopt;
  const std::vector<AxisParts> runs = dense->runs();
  if (runs.size() != 3) return std::nullopt;
  const AxisParts depth = request.port == kA ? onAxis(runs[1], 0) : wholeAxes({dense->depth()});
  const AxisParts columns =
      request.port == kA ? wholeAxes({1, dense->width()}) : onAxis(runs[1], 1);
  const ValueId x = dense->operand({runs[0], depth, runs[2]},
                                   {extentOf(runs[0]), dense->depth(), 1, extentOf(runs[2])});
  const ValueId kernel = dense->weights(columns + depth, {dense->width(), dense->depth(), 1, 1});
  const ValueId y =
      request.builder.add("conv", {x, kernel, dense->bias(columns, {dense->width()})});
  return dense->result(y, {runs[0], columns, runs[2]});
}

}  // namespace

std::vector<OpForm> matmulForms() {
  return {
      {"columns-as-batch",
       "The constant weights are cut along their columns into a batch, so the result comes in "
       "blocks of columns, as attention's heads do.",
       columnsAsBatch},
      {"two-inner-axes",
       "A channels-last convolution contracts two axes that are not adjacent, so blocks of "
       "channels need not be merged first.",
       twoInnerAxes},
      {"pointwise-conv", "A channels-first convolution with a window of 1 by 1.", asPointwiseConv},
  };
}

}  // namespace reaxis
