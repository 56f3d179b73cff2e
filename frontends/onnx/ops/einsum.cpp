// Einsum.
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

// A runtime transposes for itself whatever is not in the order that it wants, so a changed term
// costs as much as the transpose that it replaces.
std::optional<double> einsumPenalty(const Op& proposed, const Op& current, const TargetFacts&) {
  const std::string& now = current.text("equation");
  const std::string& then = proposed.text("equation");
  const auto changed = [&](size_t start, size_t length) {
    return now.compare(start, length, then, start, length) != 0;
  };
  double penalty = changed(now.find('>'), std::string::npos) ? 1 : 0;
  size_t start = 0;
  for (int i = 0; i < current.operandCount(); ++i) {
    if (changed(start, current.rank(i)) && !current.operands[i].data)
      penalty += relativeSize(current, i);
    start += current.rank(i) + 1;
  }
  return penalty;
}

}  // namespace

void addEinsumMappings(Mappings& table) {
  const Names attributes = {{"equation", "equation"}};
  table.imports["Einsum"] = importAs("einsum", attributes);
  table.exports["einsum"] = exportAs("Einsum", 12, attributes);
  table.exports["einsum"].penalty = einsumPenalty;
}

}  // namespace reaxis::onnx
