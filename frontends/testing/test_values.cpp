#include "frontends/testing/test_values.h"

#include <algorithm>

#include "core/support/check.h"
#include "frontends/driver/ports.h"

namespace reaxis {

NamedTensors testInputs(const Graph& graph, SymbolSizes sizes, uint64_t seed) {
  for (const Port& port : graph.inputs) {
    if (port.fallback) bindInputShape(graph, port.name, port.fallback->shape(), sizes);
  }
  int64_t next = 6;
  for (ValueId input : graph.body().arguments) {
    for (const Dim& extent : graph[input].type.shape) {
      const std::string* symbol = extent.symbolName();
      if (symbol == nullptr || sizes.contains(*symbol)) continue;
      sizes[*symbol] = std::min(next, extent.upperBound().value_or(next));
      ++next;
    }
  }
  return seededInputs(graph, seed, sizes);
}

std::string valueDifference(const std::vector<Tensor>& expected, const std::vector<Tensor>& found,
                            const Tolerance& tolerance) {
  if (expected.size() != found.size()) {
    return fmt::format("expected {} outputs, found {}", expected.size(), found.size());
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    const std::string mismatch = compareTensors(expected[i], found[i], tolerance).mismatch;
    if (!mismatch.empty()) return fmt::format("output {}: {}", i, mismatch);
  }
  return "";
}

}  // namespace reaxis
