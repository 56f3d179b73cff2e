// Comparing what two graphs compute.
#pragma once

#include <string>

#include "frontends/testing/test_values.h"

namespace reaxis {

/// How `found` differs from `expected` beyond rounding, or "" if it does not:
///
///     EXPECT_EQ(valueDifference(before, after), "");
std::string valueDifference(const Graph& expected, const Graph& found,
                            const SymbolSizes& sizes = {}, uint64_t seed = 0);

}  // namespace reaxis
