// Adds the ops that pad a value, or crop it again. Those on constants are computed at once.
#pragma once

#include "passes/layout/padding_map.h"
#include "reaxis/builder.h"

namespace reaxis::layout {

/// `zero` is the code for 0, which broadcasts against the padded value; None for a plain 0.
ValueId addPadding(Builder& builder, ValueId value, const Padding& padding, ValueId zero);

/// Takes the padding off again, which leaves a value of that `shape`.
ValueId cropPadding(Builder& builder, ValueId value, const Padding& padding, const Dims& shape);

}  // namespace reaxis::layout
