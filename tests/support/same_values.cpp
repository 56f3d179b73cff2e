#include "tests/support/same_values.h"

namespace reaxis {

std::string valueDifference(const Graph& expected, const Graph& found, const SymbolSizes& sizes,
                            uint64_t seed) {
  const NamedTensors inputs = testInputs(expected, sizes, seed);
  return valueDifference(evaluate(expected, inputs), evaluate(found, inputs));
}

}  // namespace reaxis
