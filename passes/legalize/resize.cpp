// A resize one axis at a time, by gathering the elements that it reads.
#include "core/ops/resize.h"

#include "core/shape/bounds.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

Expression withOutsideFilled(const Original& op, int axis, Expression resized) {
  Ints inside;
  for (const std::vector<Tap>& taps : resizeTaps(op, axis)) inside.push_back(taps.empty() ? 0 : 1);
  if (!contains(inside, 0)) return resized;
  Ints shape(op.rank(0), 1);
  shape[axis] = std::ssize(inside);
  return where(resized.constant(Tensor::of(DType::Bool, shape, inside)), resized,
               resized.number(op.real("outside_value")));
}

Replacement spellOutAxis(const Original& op, int axis) {
  const Dims extents = {op.shape(0)[axis], op.result().shape[axis]};
  if (!allStatic(extents)) return std::nullopt;
  if (op.text("mode") == "nearest") {
    Ints sources = nearestSources(op, axis);
    std::ranges::replace(sources, -1, 0);
    return withOutsideFilled(op, axis, op.x().gathered(axis, sources));
  }
  if (extents[0] == 0 || std::ranges::max(toInts(extents)) > kMaxListedExtent) return std::nullopt;
  return withOutsideFilled(op, axis, op.x().mixed(axis, resizeTaps(op, axis)));
}

Replacement interpolateAsFloats(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (isFloat(dtype) || op.text("mode") == "nearest" || bitWidth(dtype) > 16) return std::nullopt;
  return op.again(op.x().cast(DType::F32), op.attributes).apply("round").saturated(dtype);
}

Replacement resizeEachAxis(const Original& op) {
  if (op.operandCount() > 1 || op.text("aspect") != "stretch" ||
      (!isFloat(op.type(0).dtype) && op.text("mode") != "nearest")) {
    return std::nullopt;
  }
  const Ints axes = resizedAxes(op);
  if (axes.size() == 1) return spellOutAxis(op, static_cast<int>(axes[0]));
  Expression x = op.x();
  for (int64_t axis : axes)
    x = op.again(x, resizeAlong(op, axis, static_cast<int>(axis), op.rank(0)));
  return x;
}

}  // namespace

Decompositions resizeDecompositions() {
  return {
      {"resize-as-floats", {"resize"}, {"type"}, interpolateAsFloats},
      {"resize-each-axis", {"resize"}, {"coordinates"}, resizeEachAxis},
  };
}

}  // namespace reaxis::legalization
