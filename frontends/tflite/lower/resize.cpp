// A resize that TFLite lacks works one axis at a time, as a gather or a product with a constant
// matrix. The op's own evaluator supplies the indices and weights.
#include "core/ops/resize.h"

#include "frontends/tflite/export/resize.h"
#include "frontends/tflite/lower/lowering.h"

namespace reaxis::tflite {
namespace {

constexpr int64_t kMaxMatrixElements = int64_t{1} << 24;

Tensor identityMatrix(int64_t size) {
  std::vector<float> values(size * size);
  for (int64_t i = 0; i < size; ++i) values[i * size + i] = 1;
  return Tensor::of(DType::F32, {size, size}, values);
}

Expression withOutsideFilled(const Site& op, int axis, Expression resized) {
  if (op.text("coordinates") != "crop") return resized;
  const Ints ones(op.shape(0)[axis].value(), 1);
  const Tensor inside = probeResize(op, axis, Tensor::list(ones).cast(DType::F32));
  if (!contains(inside.values<double>(), 0)) return resized;
  Ints shape(op.rank(0), 1);
  shape[axis] = inside.size();
  return where(resized.constant(inside.cast(DType::Bool).reshaped(shape)), resized,
               resized.number(op.real("outside_value")));
}

Replacement spellOutAxis(const Site& op, int axis) {
  if (!allStatic({op.shape(0)[axis], op.result().shape[axis]})) return std::nullopt;
  if (op.text("mode") == "nearest") {
    Ints sources = nearestSources(op, axis);
    std::ranges::replace(sources, -1, 0);
    return withOutsideFilled(op, axis, op.x().gathered(axis, sources));
  }
  const int64_t from = op.shape(0)[axis].value();
  if (from == 0 || std::max(from, op.result().shape[axis].value()) > kMaxMatrixElements / from)
    return std::nullopt;
  return withOutsideFilled(op, axis,
                           op.x().mixed(axis, probeResize(op, axis, identityMatrix(from))));
}

Replacement lowerResize(const Site& op) {
  if (op.operandCount() > 1 || op.text("aspect") != "stretch") return std::nullopt;
  const Ints axes = resizedAxes(op);
  if (axes.empty()) return op.x();
  const DType dtype = op.type(0).dtype;
  if (!isFloat(dtype) && op.text("mode") != "nearest") {
    if (bitWidth(dtype) != 8) return std::nullopt;
    return op.again(op.x().cast(DType::F32), op.attributes).apply("round").saturated(dtype);
  }
  if (resizesImages(op) && resizeOptionsOf(op)) return std::nullopt;
  if (axes.size() == 1) return spellOutAxis(op, static_cast<int>(axes[0]));
  Expression x = op.x();
  for (int64_t axis : axes)
    x = op.again(x, resizeAlong(op, axis, static_cast<int>(axis), op.rank(0)));
  return x;
}

}  // namespace

void addResizeLowerings(Lowerings& lowerings) { lowerings.emplace("resize", lowerResize); }

}  // namespace reaxis::tflite
