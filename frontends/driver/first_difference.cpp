#include "frontends/driver/first_difference.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/support/permutation.h"
#include "core/tensor/strided.h"
#include "passes/layout/movement.h"

namespace reaxis {
namespace {

/// All orders of the axes are tried up to this rank.
constexpr int kMaxSearchedRank = 7;
constexpr int64_t kSamples = 48;

/// Elements from all over a view of the tensor, without copying the rest.
Tensor sampled(const Tensor& data, const Ints& shape, const Ints& strides) {
  constexpr int64_t kStep = 2654435761;
  const size_t width = byteWidth(data.dtype());
  return Tensor::build(data.dtype(), {kSamples}, [&](std::span<std::byte> out) {
    for (int64_t sample = 0; sample < kSamples; ++sample) {
      int64_t rest = sample * kStep % data.size();
      int64_t position = 0;
      for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
        position += rest % shape[axis] * strides[axis];
      }
      std::ranges::copy(data.bytes().subspan(position * width, width), &out[sample * width]);
    }
  });
}

/// Whether some order of the axes of `shape` turns `expected` into `found`.
bool matchesTransposed(const Tensor& expected, const Ints& shape, const Tensor& found,
                       bool needsSameShape, const Tolerance& tolerance) {
  const Tensor foundSamples = sampled(found, {found.size()}, {1});
  const Tolerance loose{tolerance.relative.value_or(0) + 0.1, tolerance.absolute};
  const Ints strides = rowMajorStrides(shape);
  Ints perm = countUp(0, std::ssize(shape));
  do {
    const Ints newShape = permuted(shape, perm);
    if (needsSameShape && newShape != withoutUnitAxes(found.shape())) continue;
    const Tensor samples = sampled(expected, newShape, permuted(strides, perm));
    if (!compareTensors(samples, foundSamples, loose).mismatch.empty()) continue;
    const Tensor moved = expected.reshaped(shape).transposed(perm).reshaped(found.shape());
    if (compareTensors(moved, found, tolerance).mismatch.empty()) return true;
  } while (std::ssize(shape) <= kMaxSearchedRank && std::ranges::next_permutation(perm).found);
  return false;
}

/// Knows the layouts that reorder whole axes, and those that make a block of one axis innermost.
bool matchesInSomeLayout(const Tensor& expected, const Tensor& found, const Tolerance& tolerance) {
  if (expected.dtype() != found.dtype() || expected.size() != found.size()) return false;
  if (expected.size() == 0) return true;
  const Ints shape = withoutUnitAxes(expected.shape());
  if (matchesTransposed(expected, shape, found, false, tolerance)) return true;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const int64_t block = found.shape().back();
    if (block == 1 || shape[axis] == block || shape[axis] % block != 0) continue;
    Ints split = shape;
    split[axis] /= block;
    split.insert(split.begin() + axis + 1, block);
    if (matchesTransposed(expected, split, found, true, tolerance)) return true;
  }
  return false;
}

Tensor sorted(const Tensor& data) {
  if (!isComputable(data.dtype())) return data;
  Floats values = data.values<double>();
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  return Tensor::of(data.dtype(), {std::ssize(values)}, values);
}

/// The operands of a node, and what its regions read.
ValueIds valuesRead(const Graph& graph, NodeId id) {
  ValueIds values;
  const auto add = [&](NodeId reader) {
    values.insert(values.end(), graph[reader].operands.begin(), graph[reader].operands.end());
    for (RegionId region : graph[reader].regions) {
      values.insert(values.end(), graph[region].results.begin(), graph[region].results.end());
    }
  };
  add(id);
  for (RegionId region : graph[id].regions) graph.forEachNode(add, region);
  std::erase(values, ValueId::None);
  return values;
}

class Search {
 public:
  Search(const ModelRun& expected, const ModelRun& found, const Tolerance& tolerance)
      : graph_(expected.graph), tolerance_(tolerance), facts_(graph_.valueCount()) {
    std::unordered_map<std::string_view, Tensor> byName;
    evaluate(found.graph, found.inputs, [&](ValueId id, const Tensor& data) {
      if (!found.graph[id].name.empty()) byName.emplace(found.graph[id].name, data);
    });
    // Weights are left out: a wrong one shows in the node that reads it.
    const std::vector<bool> runTime = findRunTimeValues(graph_);
    evaluate(graph_, expected.inputs, [&](ValueId id, const Tensor& data) {
      const auto namesake = byName.find(graph_[id].name);
      if (runTime[indexOf(id)] && namesake != byName.end()) of(id).pair = {data, namesake->second};
    });
  }

  ValueId run(const ValueIds& wrongOutputs) {
    for (ValueId output : wrongOutputs) of(output).feedsWrong = true;
    const std::vector<NodeId>& nodes = graph_.body().nodes;
    std::for_each(nodes.rbegin(), nodes.rend(), [&](NodeId id) { traceBack(id); });
    for (NodeId id : nodes) {
      for (ValueId value : graph_[id].results) {
        if (isCulprit(of(value))) return value;
      }
    }
    return wrongOutputs.front();
  }

 private:
  struct Facts {
    /// Expected and found.
    std::optional<std::pair<Tensor, Tensor>> pair;
    bool matches = false;
    /// Whether a path leads from here to a wrong output without passing a value that matches.
    bool feedsWrong = false;
    /// Whether the next value with a namesake, on some path from here, matches.
    bool feedsRight = false;
  };

  Facts& of(ValueId value) { return facts_[indexOf(value)]; }

  void traceBack(NodeId id) {
    for (ValueId result : graph_[id].results) {
      Facts& facts = of(result);
      facts.matches =
          facts.pair && matchesInSomeLayout(facts.pair->first, facts.pair->second, tolerance_);
      for (ValueId read : valuesRead(graph_, id)) {
        of(read).feedsWrong |= facts.feedsWrong && !facts.matches;
        of(read).feedsRight |= facts.matches || (!facts.pair && facts.feedsRight);
      }
    }
  }

  /// The right elements in an order that a reader makes sense of are just an unusual layout.
  bool isCulprit(const Facts& facts) const {
    if (!facts.pair || facts.matches || !facts.feedsWrong) return false;
    const auto& [expected, found] = *facts.pair;
    return !facts.feedsRight ||
           !compareTensors(sorted(expected), sorted(found), tolerance_).mismatch.empty();
  }

  const Graph& graph_;
  const Tolerance& tolerance_;
  std::vector<Facts> facts_;
};

}  // namespace

ValueId firstDifference(const ModelRun& expected, const ModelRun& found,
                        const ValueIds& wrongOutputs, const Tolerance& tolerance) {
  return Search(expected, found, tolerance).run(wrongOutputs);
}

}  // namespace reaxis
