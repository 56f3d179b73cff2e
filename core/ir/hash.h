#pragma once

#include "reaxis/attribute.h"

namespace reaxis {

constexpr size_t mixHash(size_t hash, size_t part) { return hash * 1000003 + part; }

size_t hashOf(const Dim& dim);
/// A large tensor counts by its size alone.
size_t hashOf(const Attributes& attributes);

}  // namespace reaxis
