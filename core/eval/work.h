#pragma once

#include "reaxis/op.h"

namespace reaxis {

/// Roughly how many steps, and words of memory, it takes to evaluate an op with static shapes, if
/// that can be far more than the size of its operands and results; or else 0.
double extraWork(const Op& op);

}  // namespace reaxis
