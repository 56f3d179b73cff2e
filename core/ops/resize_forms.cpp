// A resize whose result is wanted with a resized axis innermost. Kernels take whole pixels, so the
// large result would have to be transposed. Resizing one axis at a time transposes a small value.
#include "core/ops/forms.h"
#include "core/ops/resize.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

FormResults oneAxisAtATime(const FormRequest& request) {
  const Op& op = request.op;
  if (op.operandCount() != 1 || request.port != 1 || !isFloat(op.type(0).dtype) ||
      op.text("aspect") != "stretch" || op.text("coordinates") == "crop") {
    return std::nullopt;
  }
  const Ints axes = resizedAxes(op);
  if (axes.size() != 2 || request.order.empty()) return std::nullopt;
  const int inner = request.order.back().axis;
  const auto outer = static_cast<int>(axes[0] + axes[1] - inner);
  if (!contains(axes, inner)) return std::nullopt;
  const std::vector<AxisParts> runs = runsAround(request.order, outer);
  if (runs.size() != 3 || runs[1].size() != 1) return std::nullopt;

  Builder& builder = request.builder;
  Dims shape = op.shape(0);
  Ints perm = countUp(0, op.rank(0));
  const bool hasBatch = !contains(axes, 0);
  std::stable_partition(perm.begin() + (hasBatch ? 1 : 0), perm.end(),
                        [&](int64_t axis) { return contains(axes, axis); });
  const Dims ordered = permuted(shape, perm);
  ValueId x = builder.reshape(builder.transpose(request.operands[0], perm),
                              {hasBatch ? shape[0] : 1, shape[axes[0]], shape[axes[1]],
                               extentOf(ordered, hasBatch ? 3 : 2, op.rank(0))});
  x = builder.add("resize", {x}, resizeAlong(op, inner, inner == axes[0] ? 1 : 2, 4));
  shape[inner] = op.results[0].shape[inner];
  x = builder.transpose(builder.reshape(x, permuted(shape, perm)), inverted(perm));

  x = inOrder(builder, x, runs[0] + onAxis(wholeAxes({shape[outer]}), outer) + runs[2],
              {extentOf(runs[0]), shape[outer], 1, extentOf(runs[2])});
  x = builder.add("resize", {x}, resizeAlong(op, outer, 1, 4));
  return ValueIds{fromOrder(builder, x, request.order, op.results[0].shape)};
}

}  // namespace

std::vector<OpForm> resizeForms() {
  return {
      {"one-axis-at-a-time",
       "Two resizes of one axis each, with the transpose between them, where the value is still "
       "small.",
       oneAxisAtATime}};
}

}  // namespace reaxis
