#include "passes/layout/movement.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/ir/references.h"
#include "core/support/permutation.h"

namespace reaxis {

std::vector<bool> findRunTimeValues(const Graph& graph) {
  std::vector<bool> runTime(graph.valueCount(), true);
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    const bool depends =
        !node.regions.empty() || std::ranges::any_of(node.operands, [&](ValueId operand) {
          return operand != ValueId::None && runTime[indexOf(operand)];
        });
    for (ValueId result : node.results) runTime[indexOf(result)] = depends;
  });
  return runTime;
}

bool movesData(const Graph& graph, const Node& node) {
  return node.is("transpose") && reorders(graph[node.operands[0]].type.shape,
                                          toInts(node.attributes.find("perm")->get<Dims>()));
}

std::vector<NodeId> findMovingTransposes(const Graph& graph, const NominalSizes& sizes) {
  const std::vector<bool> runTime = findRunTimeValues(graph);
  std::vector<NodeId> transposes;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    if (!node.is("transpose") || !runTime[indexOf(node.results[0])]) return;
    Dims shape;
    for (const Dim& extent : graph[node.operands[0]].type.shape)
      shape.emplace_back(sizes.of(extent) == 1 ? 1 : 2);
    if (reorders(shape, toInts(node.attributes.find("perm")->get<Dims>())))
      transposes.push_back(id);
  });
  return transposes;
}

Movement measureMovement(const Graph& graph, const SymbolSizes& assumedSizes) {
  checkReferences(graph);
  const NominalSizes sizes(graph, assumedSizes);
  const std::vector<NodeId> transposes = findMovingTransposes(graph, sizes);
  double bytes = 0;
  for (NodeId id : transposes) bytes += sizes.bytes(graph[graph[id].results[0]].type);
  return {std::ssize(transposes), wholeBytes(bytes)};
}

int64_t wholeBytes(double bytes) { return static_cast<int64_t>(std::min(bytes, 0x1p61)); }

std::string bytesText(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB", "PB", "EB"};
  size_t unit = 0;
  double size = static_cast<double>(bytes) / 1000;
  for (; size >= 999.95; ++unit) size /= 1000;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

}  // namespace reaxis
