#include "core/ops/families.h"

namespace reaxis {

OpDefs builtinOps() {
  OpDefs ops;
  addAlongAxisOps(ops);
  addBinaryOps(ops);
  addConcatOps(ops);
  addControlFlowOps(ops);
  addConvOps(ops);
  addCustomOps(ops);
  addDepthSpaceOps(ops);
  addEinsumOps(ops);
  addGatherOps(ops);
  addMatmulOps(ops);
  addNormalizeOps(ops);
  addPadOps(ops);
  addPoolOps(ops);
  addPositionOps(ops);
  addQuantizeOps(ops);
  addReduceOps(ops);
  addResizeOps(ops);
  addSamplingOps(ops);
  addSliceOps(ops);
  addSourceOps(ops);
  addTileOps(ops);
  addUnaryOps(ops);
  addViewOps(ops);
  addQLinearOps(ops);  // These wrap some of the others.
  return ops;
}

}  // namespace reaxis
