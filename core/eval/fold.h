#pragma once

#include "core/rewrite/walk.h"

namespace reaxis {

/// Constants, or `dims` nodes, for the results of `node`, if they can be known quickly and take
/// at most `growthLimit` bytes more than the largest operand.
Replacement foldNode(Builder& builder, const Node& node, int64_t growthLimit);

}  // namespace reaxis
