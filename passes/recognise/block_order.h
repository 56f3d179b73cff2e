// The transpose inside a SPACE_TO_BATCH, which the TFLite reader writes and an idiom looks for.
#pragma once

#include <cstdint>

#include "core/support/permutation.h"

namespace reaxis {

/// From [batch, rows, block of rows, columns, ..., channels] to the order with the blocks first.
inline Ints blocksIntoBatch(int64_t spatialRank) {
  Ints perm;
  for (int64_t axis = 0; axis < spatialRank; ++axis) perm.push_back(2 * axis + 2);
  perm.push_back(0);
  for (int64_t axis = 0; axis <= spatialRank; ++axis) perm.push_back(2 * axis + 1);
  return perm;
}

}  // namespace reaxis
