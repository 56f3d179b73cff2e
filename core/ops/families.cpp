#include "core/ops/families.h"

#include "core/ops/support.h"

namespace reaxis {
namespace {

bool isEmptyValue(const Type& type) {
  return type.isStatic() && type.dtype != DType::Unknown && contains(type.shape, 0);
}

/// Spares every kernel two cases: elements of unknown width, and results without elements, whose
/// other extents may be of any size.
void guardKernel(OpDef& def) {
  if (!def.evaluate || def.regions > 0) return;
  def.evaluate = [kernel = std::move(def.evaluate)](const Op& op) {
    for (const Operand& operand : op.operands) {
      check(!operand.present || operand.type.dtype != DType::Unknown,
            "cannot compute with elements of type unknown");
    }
    if (!std::ranges::all_of(op.results, isEmptyValue)) return kernel(op);
    Tensors results;
    for (const Type& type : op.results)
      results.push_back(Tensor::zeros(type.dtype, toInts(type.shape)));
    return results;
  };
}

}  // namespace

OpDefs builtinOps() {
  OpDefs ops;
  addAlongAxisOps(ops);
  addAssumeI32Ops(ops);
  addAttentionOps(ops);
  addBinaryOps(ops);
  addBroadcastOps(ops);
  addCol2imOps(ops);
  addConcatOps(ops);
  addControlFlowOps(ops);
  addConvOps(ops);
  addCustomOps(ops);
  addCyclicShiftOps(ops);
  addDepthSpaceOps(ops);
  addEinsumOps(ops);
  addGatherOps(ops);
  addMatmulOps(ops);
  addNormalizeOps(ops);
  addPadOps(ops);
  addPoolOps(ops);
  addPositionOps(ops);
  addQuantizeOps(ops);
  addRandomOps(ops);
  addRecurrentOps(ops);
  addReduceOps(ops);
  addResizeOps(ops);
  addSamplingOps(ops);
  addSignalOps(ops);
  addSliceOps(ops);
  addSourceOps(ops);
  addSuppressionOps(ops);
  addTileOps(ops);
  addUnaryOps(ops);
  addViewOps(ops);
  addQLinearOps(ops);  // These wrap some of the others.
  std::ranges::for_each(ops, guardKernel);
  return ops;
}

}  // namespace reaxis
