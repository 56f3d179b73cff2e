// A symbolic Dim as arithmetic on simpler ones, for writers that must compute it at run time.
#pragma once

#include <cstdint>

#include "reaxis/dim.h"

namespace reaxis {

struct DimStep {
  enum class Kind : uint8_t { Add, Multiply, FloorDiv, Min, Max };

  Kind kind;
  Dim left, right;
};

/// The last operation in computing a Dim that is neither static, unknown nor a lone symbol.
DimStep lastStepOf(const Dim& dim);

}  // namespace reaxis
