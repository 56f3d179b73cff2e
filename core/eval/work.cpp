#include "core/eval/work.h"

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/ops/window.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

/// How many positions a spatial op reads for one element of its result.
double positionsPerWindow(const Op& op) {
  if (op.attributes.has("window")) return spannedElements(op.dims("window"));
  const AttributeDef* kernel = op.def->findAttribute("kernel_layout");
  if (kernel == nullptr) return 0;
  const Dims shape = layoutOf(op, *kernel).undo(op.shape(kernel->operands[0]));
  return spannedElements({shape.begin() + 2, shape.end()});
}

}  // namespace

double extraWork(const Op& op) {
  if (const auto hook = traitsOf(*op.def).work) return hook(op);
  if (!isSpatial(*op.def)) return 0;
  return positionsPerWindow(op) * windowCount(op);
}

}  // namespace reaxis
