// Ops that copy their operand several times over, as each other, as products and as concatenations.
#include "core/ops/broadcast.h"
#include "core/shape/bounds.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

/// The operand with as many axes as the result.
Expression alignedWithResult(const Original& op) {
  Dims shape = op.shape(0);
  shape.insert(shape.begin(), op.result().rank() - op.rank(0), 1);
  return op.x().reshaped(shape);
}

/// How often each axis is repeated, if that is known ahead of time and never 0.
std::optional<Ints> knownRepeats(const Original& op) {
  if (op.has(1)) return std::nullopt;
  const Dims listed = op.dims(op.is("tile") ? "repeats" : "shape");
  if (!allStatic(listed) || contains(listed, 0)) return std::nullopt;
  const int added = op.result().rank() - op.rank(0);
  for (int axis = added; op.is("expand") && axis < op.result().rank(); ++axis) {
    // An extent that only run time knows may be 1 or the whole.
    if (listed[axis] != 1 && op.shape(0)[axis - added] != 1) return std::nullopt;
  }
  return toInts(listed);
}

Replacement broadcastByExpanding(const Original& op) {
  const Expression aligned =
      op.x().with(op.builder.transpose(op.x(), orderOfAxes(op))).reshaped(alignedByAxes(op));
  if (aligned.shape() == op.result().shape) return aligned;
  return aligned.apply("expand", {}, {{"shape", op.dims("shape")}});
}

Replacement expandByTiling(const Original& op) {
  const std::optional<Ints> repeats = knownRepeats(op);
  if (!repeats) return std::nullopt;
  return alignedWithResult(op).apply("tile", {}, {{"repeats", *repeats}});
}

// Unlike a sum with zeros, a product with ones keeps the sign of a zero.
Replacement repeatByMultiplying(const Original& op) {
  const std::optional<Ints> repeats = knownRepeats(op);
  if (!repeats || !isFloat(op.type(0).dtype)) return std::nullopt;
  Expression x = alignedWithResult(op);
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const int64_t count = (*repeats)[axis];
    if (count == 1) continue;
    if (count > kMaxListedExtent) return std::nullopt;
    Dims shape = x.shape();
    if (shape[axis] != 1)
      x = x.reshaped({extentOf(shape, 0, axis), 1, extentOf(shape, axis, x.rank())});
    Ints along(x.rank(), 1);
    along[shape[axis] == 1 ? axis : 1] = count;
    shape[axis] = shape[axis] * count;
    x = (x * x.constant(Tensor::of(x.type().dtype, along, Floats(count, 1.0)))).reshaped(shape);
  }
  return x;
}

/// Doubles the copies until there are enough, so that no concatenation has more than three parts.
Expression copiesAlong(Expression x, int axis, int64_t count) {
  if (count == 1) return x;
  const Expression half = copiesAlong(x, axis, count / 2);
  return half.apply("concat", count % 2 == 0 ? ValueIds{half} : ValueIds{half, x},
                    {{"axis", axis}});
}

Replacement repeatByConcatenating(const Original& op) {
  const std::optional<Ints> repeats = knownRepeats(op);
  if (!repeats) return std::nullopt;
  Expression x = alignedWithResult(op);
  for (int axis = x.rank() - 1; axis >= 0; --axis) x = copiesAlong(x, axis, (*repeats)[axis]);
  return x;
}

}  // namespace

Decompositions repeatDecompositions() {
  const Strings both = {"expand", "tile"};
  return {
      {"broadcast-as-expand", {"broadcast"}, {"op"}, broadcastByExpanding},
      {"expand-as-tile", {"expand"}, {"op"}, expandByTiling, Stage::AfterLayout},
      {"repeat-by-multiplying", both, {"op", "quantizer"}, repeatByMultiplying, Stage::AfterLayout},
      {"repeat-by-concatenating",
       both,
       {"op", "rank", "quantizer"},
       repeatByConcatenating,
       Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
