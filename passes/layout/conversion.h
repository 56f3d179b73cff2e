// How data gets from one layout of a buffer to another.
#pragma once

#include <vector>

#include "passes/layout/menu.h"
#include "reaxis/builder.h"

namespace reaxis::layout {

/// One layout for each transpose, each over the positions that the one before leaves. It takes
/// several where the two layouts do not cut each other evenly, or past the rank limit.
std::vector<Layout> conversionSteps(LayoutTable& table, LayoutId from, LayoutId to, int maxRank);

StepsPrice priceSteps(Context& context, LayoutId from, LayoutId to, DType dtype);

/// Adds the steps with as few reshapes as it can, and gives the result this shape.
ValueId emitConversion(Builder& builder, ValueId value, const std::vector<Layout>& steps,
                       const Dims& shape, int maxRank);

}  // namespace reaxis::layout
