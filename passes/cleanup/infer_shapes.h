#pragma once

#include "core/rewrite/walk.h"
#include "reaxis/evaluate.h"
#include "reaxis/pass.h"

namespace reaxis {

/// infer-shapes, which also offers each node to `rewrite` as soon as its operands are settled.
Pass inferShapesWith(SymbolSizes fixedSymbols, NodeRewrite rewrite);

}  // namespace reaxis
