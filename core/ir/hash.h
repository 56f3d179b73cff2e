#pragma once

#include "core/shape/dim_hash.h"
#include "reaxis/attribute.h"

namespace reaxis {

/// A large tensor counts by its type alone. It is worked out once for all copies.
uint64_t hashOf(const Attributes& attributes);

}  // namespace reaxis
