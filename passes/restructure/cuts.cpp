#include "passes/restructure/cuts.h"

#include <algorithm>

#include "core/ops/slice.h"

namespace reaxis::restructuring {
namespace {

std::optional<Cut> cutOfSplit(const Op& op) {
  Cut cut = {op.axis()};
  for (const Type& part : op.results) {
    if (!part.shape[cut.axis].isStatic()) return std::nullopt;
    cut.ranges.push_back({cut.count(), part.shape[cut.axis].value()});
  }
  return cut;
}

std::optional<Cut> cutOfSlice(const Op& op) {
  const std::vector<SliceRange> ranges = sliceRanges(op);
  std::optional<Cut> cut;
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const SliceRange& range = ranges[axis];
    if (range.step == 1 && range.count == op.shape(0)[axis]) continue;
    if (cut || range.step != 1 || !allStatic({range.first, range.count})) return std::nullopt;
    cut = {axis, {{range.first.value(), range.count.value()}}};
  }
  return cut;
}

std::optional<Cut> cutOfGather(const Op& op) {
  Attributes others = op.attributes;
  others.erase("axis");
  const Dim& extent = op.shape(0)[op.axis()];
  if (others != Attributes() || !op.operands[1].data || op.data(1).size() != 1 ||
      !extent.isStatic())
    return std::nullopt;
  const int64_t index = op.data(1).values<int64_t>()[0];
  if (index < -extent.value() || index >= extent.value()) return std::nullopt;
  return Cut{op.axis(), {{index < 0 ? index + extent.value() : index, 1}}};
}

}  // namespace

int64_t Cut::count() const {
  int64_t sum = 0;
  for (const Range& range : ranges) sum += range.count;
  return sum;
}

std::optional<Cut> cutOf(const Graph& graph, const Node& node) {
  std::optional<Cut> cut;
  if (node.is("gather")) cut = cutOfGather(graph.op(node));
  if (node.is("split") && node.operands.size() == 1) cut = cutOfSplit(graph.op(node));
  if (node.is("slice") && node.operands.size() == 1) cut = cutOfSlice(graph.op(node));
  const bool isUseful = cut && graph[node.operands[0]].type.shape[cut->axis].isStatic() &&
                        std::ranges::count(cut->ranges, 0, &Cut::Range::count) == 0;
  return isUseful ? cut : std::nullopt;
}

}  // namespace reaxis::restructuring
