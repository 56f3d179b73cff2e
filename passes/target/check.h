// check changes nothing. It runs last, and fails if any node breaks a limit of the target.
#pragma once

#include "passes/target/named_target.h"
#include "passes/target/refusals.h"
#include "reaxis/pass.h"

namespace reaxis {

/// Each node that the target cannot run, with the first reason.
Refusals findBrokenLimits(const Graph& graph, const Target& target);

/// The pass throws RefusedModel.
Pass checkLimits(NamedTarget target);

}  // namespace reaxis
