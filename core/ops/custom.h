#pragma once

#include "reaxis/op.h"

namespace reaxis {

/// Throws Error unless the operands of a canonical `custom` op are proved to agree on the axes that
/// layouts reorder. Inference only refuses those that are proved to differ.
void checkProvedToFit(const Op& op);

}  // namespace reaxis
