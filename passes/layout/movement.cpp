#include "passes/layout/movement.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/support/permutation.h"
#include "reaxis/error.h"

namespace reaxis {

NominalSizes::NominalSizes(const Graph& graph, SymbolSizes assumed) : sizes_(std::move(assumed)) {
  constexpr int64_t kImageSide = 224;
  for (ValueId input : graph.body().arguments) {
    const Dims& shape = graph[input].type.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string* symbol = shape[axis].symbolName();
      if (symbol == nullptr) continue;
      const int64_t size = axis == 0 && shape.size() > 1 ? 1 : kImageSide;
      sizes_.emplace(*symbol, std::min(size, shape[axis].upperBound().value_or(size)));
    }
  }
}

double NominalSizes::of(const Dim& dim) const {
  constexpr int64_t kRunTimeExtent = 32;
  if (dim.isStatic()) return static_cast<double>(dim.value());
  try {
    const Dim size = dim.substitute([&](const std::string& symbol) -> std::optional<Dim> {
      const auto found = sizes_.find(symbol);
      return found == sizes_.end() ? kRunTimeExtent : found->second;
    });
    return static_cast<double>(std::max<int64_t>(size.value(), 1));
  } catch (const Error&) {
    // Made-up sizes can overflow or divide by zero where real ones do not.
    return kRunTimeExtent;
  }
}

double NominalSizes::bytes(const Type& type) const {
  double size = bitWidth(type.dtype) / 8.0;
  for (const Dim& extent : type.shape) size *= of(extent);
  return size;
}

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
    if (reorders(shape, graph.op(node).ints("perm"))) transposes.push_back(id);
  });
  return transposes;
}

Movement measureMovement(const Graph& graph, const SymbolSizes& assumedSizes) {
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
