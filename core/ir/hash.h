#pragma once

#include "core/shape/dim_hash.h"
#include "reaxis/attribute.h"

namespace reaxis {

/// A large tensor counts by its size alone.
size_t hashOf(const Attributes& attributes);

}  // namespace reaxis
