// Holds a program's own ops to their side of the contract, before a mistake in one can do harm.
#pragma once

#include "reaxis/op.h"

namespace reaxis {

/// Throws Error.
void checkDefinition(const OpDef& def);

/// These check what a hook has returned for `op`, and throw InternalError.
void checkAxisRule(const Op& op, const AxisRule& rule);
void checkEvaluated(const Op& op, const std::vector<Tensor>& results);
void checkTracked(const Op& op, const Dims& contents);

}  // namespace reaxis
