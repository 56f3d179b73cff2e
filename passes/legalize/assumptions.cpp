#include "passes/legalize/assumptions.h"

#include <fmt/ranges.h>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis {

std::optional<std::string> describeAssumptions(const Graph& graph) {
  constexpr size_t kMostNamed = 3;
  Strings ops;
  graph.forEachNode([&](NodeId id) {
    if (graph[id].def != &builtInOp("assume_i32")) return;
    const std::string op = describe(graph, graph[id]);
    if (!contains(ops, op)) ops.push_back(op);
  });
  if (ops.empty()) return std::nullopt;
  const std::string rest =
      ops.size() > kMostNamed ? fmt::format(" and {} more", ops.size() - kMostNamed) : "";
  ops.resize(std::min(ops.size(), kMostNamed));
  return fmt::format(
      "the operands of these ops are assumed to fit in int32, and give wrong results otherwise: "
      "{}{}",
      fmt::join(ops, ", "), rest);
}

}  // namespace reaxis
