#include "core/ops/lanes.h"
#include "core/support/permutation.h"
#include "frontends/onnx/ops/resize_axes.h"
#include "frontends/onnx/rewrites/rewrites.h"

namespace reaxis::onnx {
namespace {

ValueId resizeWith(Builder& builder, const Node& node, ValueId x, Attributes attributes) {
  Node copy{node.def, node.operands, std::move(attributes), node.origin};
  copy.operands[0] = x;
  return builder.insert(std::move(copy))[0];
}

/// The whole resize, on its operand transposed by `perm`.
ValueId resizeTransposed(Builder& builder, const Node& node, const Op& op, const Ints& perm) {
  const ValueId x = builder.transpose(node.operands[0], perm);
  return builder.transpose(resizeWith(builder, node, x, resizeAttributesFor(op, perm)),
                           inverted(perm));
}

/// The part of the resize that concerns one or two `axes`, as one of a stack of images.
ValueId resizeAsImages(Builder& builder, const Node& node, const Op& op, ValueId x, Ints axes) {
  const Ints perm = axesLast(op.rank(0), axes);
  Dims shape = builder.type(x).shape;
  Dims images = permuted(shape, axes);
  images.insert(images.begin(), 4 - axes.size(), 1);
  images[1] = product(permuted(shape, {perm.begin(), perm.end() - std::ssize(axes)}));
  for (int64_t axis : axes) shape[axis] = op.results[0].shape[axis];
  axes.insert(axes.begin(), 4 - axes.size(), -1);
  x = builder.reshape(builder.transpose(x, perm), images);
  x = resizeWith(builder, node, x, resizeAttributesFor(op, axes));
  return builder.transpose(builder.reshape(x, permuted(shape, perm)), inverted(perm));
}

}  // namespace

Replacement resizeInnermostAxes(Builder& builder, const Node& node) {
  if (!node.is("resize")) return std::nullopt;
  const Op op = builder.graph().op(node);
  if (isPlainResize(op) || isChannelsLastInterpolation(op)) return std::nullopt;
  if (hidesItsAxes(op)) return ValueIds{resizeTransposed(builder, node, op, op.ints("axes"))};
  const int rank = op.rank(0);
  Ints axes = interpolatedAxes(op);
  const bool isVolume = rank == 5 && op.text("mode") == "linear";
  if ((rank == 4 || isVolume) && std::ssize(axes) <= rank - 2)
    return ValueIds{resizeTransposed(builder, node, op, axesLast(rank, axes))};

  // Interpolation is separable, unless integers round in between or the axes share a scale.
  const bool separates = isFloat(op.type(0).dtype) && !op.attributes.has("aspect");
  if (op.attributes.has("axes") || (axes.size() > 2 && !separates)) return std::nullopt;
  ValueId x = node.operands[0];
  while (!axes.empty()) {
    const auto pair = axes.end() - std::min<int64_t>(2, std::ssize(axes));
    x = resizeAsImages(builder, node, op, x, {pair, axes.end()});
    axes.erase(pair, axes.end());
  }
  return ValueIds{x};
}

}  // namespace reaxis::onnx
