// What the few ops before a value tell of its elements.
#pragma once

#include <cstdint>

#include "reaxis/graph.h"

namespace reaxis {

/// How many products of two 8-bit codes a sum of 32 bits can hold.
constexpr int64_t kLongestSumOfCodes = INT32_MAX / (UINT8_MAX * UINT8_MAX);

/// A number that no element exceeds in magnitude. It is infinite where the ops do not tell. A
/// matrix product whose inner extent is dynamic is assumed to have at most that many terms.
double magnitudeBound(const Graph& graph, ValueId value);

bool isNeverNegative(const Graph& graph, ValueId value);

/// For integers. Positions in a tensor count as fitting, as they do wherever extents are computed.
bool fitsInI32(const Graph& graph, ValueId value);

}  // namespace reaxis
