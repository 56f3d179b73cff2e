// The operands of the two ops that suppress overlapping boxes.
#pragma once

#include <cstdint>

namespace reaxis {

/// Only padded_suppression has a sigma.
enum SuppressionOperands : uint8_t {
  kBoxes,
  kBoxScores,
  kBoxLimit,
  kOverlapThreshold,
  kScoreThreshold,
  kSoftSigma,
};

}  // namespace reaxis
