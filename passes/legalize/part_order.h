// C++ leaves open which side of `a * b + c * d` is built first, and compilers differ. A result
// must not depend on the compiler that built Reaxis.
#pragma once

#include "reaxis/builder.h"

namespace reaxis::legalization {

/// Puts the nodes of the builder's region from `firstNew` on into the order in which `results` need
/// them, operand by operand, and drops the others.
void orderParts(Builder& builder, size_t firstNew, const ValueIds& results);

}  // namespace reaxis::legalization
