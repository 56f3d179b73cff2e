// Each file in this folder defines one family of ops.
#pragma once

#include <vector>

#include "reaxis/op.h"

namespace reaxis {

using OpDefs = std::vector<OpDef>;

OpDefs builtinOps();

void addAlongAxisOps(OpDefs& ops);
void addAssumeI32Ops(OpDefs& ops);
void addAttentionOps(OpDefs& ops);
void addBinaryOps(OpDefs& ops);
void addBroadcastOps(OpDefs& ops);
void addCol2imOps(OpDefs& ops);
void addConcatOps(OpDefs& ops);
void addControlFlowOps(OpDefs& ops);
void addConvOps(OpDefs& ops);
void addCustomOps(OpDefs& ops);
void addCyclicShiftOps(OpDefs& ops);
void addDepthSpaceOps(OpDefs& ops);
void addEinsumOps(OpDefs& ops);
void addGatherOps(OpDefs& ops);
void addMatmulOps(OpDefs& ops);
void addNormalizeOps(OpDefs& ops);
void addPadOps(OpDefs& ops);
void addPoolOps(OpDefs& ops);
void addPositionOps(OpDefs& ops);
void addQLinearOps(OpDefs& ops);
void addQuantizeOps(OpDefs& ops);
void addRandomOps(OpDefs& ops);
void addRecurrentOps(OpDefs& ops);
void addReduceOps(OpDefs& ops);
void addResizeOps(OpDefs& ops);
void addSamplingOps(OpDefs& ops);
void addSignalOps(OpDefs& ops);
void addSliceOps(OpDefs& ops);
void addSourceOps(OpDefs& ops);
void addSuppressionOps(OpDefs& ops);
void addTileOps(OpDefs& ops);
void addUnaryOps(OpDefs& ops);
void addViewOps(OpDefs& ops);

}  // namespace reaxis
