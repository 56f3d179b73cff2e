#include "core/ops/work.h"

#include "core/ir/op_hooks.h"
#include "core/ops/support.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

/// How many positions a spatial op reads for one element of its result.
double positionsPerWindow(const Op& op) {
  if (op.is("roi_align")) {
    const auto samples = static_cast<double>(op.integer("samples"));
    return samples > 0 ? samples * samples : kMaxSamplesPerAxis * kMaxSamplesPerAxis;
  }
  if (op.is("lrn")) return static_cast<double>(op.integer("size"));
  if (op.attributes.has("window")) return spannedElements(op.dims("window"));
  const AttributeDef* kernel = op.def->findAttribute("kernel_layout");
  if (kernel == nullptr) return 0;
  const Dims shape = layoutOf(op, *kernel).undo(op.shape(kernel->operands[0]));
  return spannedElements({shape.begin() + 2, shape.end()});
}

}  // namespace

double extraWork(const Op& op) {
  if (op.is("einsum")) return spannedElements(einsumExtents(op));
  if (!isSpatial(*op.def)) return 0;
  return positionsPerWindow(op) *
         std::max(spannedElements(op.shape(0)), spannedElements(op.results[0].shape));
}

}  // namespace reaxis
