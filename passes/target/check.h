// check changes nothing. It runs last, and fails if any node breaks a limit of the target.
#pragma once

#include "passes/target/named_target.h"
#include "passes/target/refusals.h"
#include "reaxis/pass.h"

namespace reaxis {

/// Each node that the target cannot run, with the first reason.
Refusals findBrokenLimits(const Graph& graph, const Target& target, bool withFallbacks = true);

/// The pass throws RefusedModel. Without `withFallbacks`, it lets pass what a file can hold.
Pass checkLimits(NamedTarget target, bool withFallbacks);

}  // namespace reaxis
