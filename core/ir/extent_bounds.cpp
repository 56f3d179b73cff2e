#include "core/ir/extent_bounds.h"

#include <algorithm>
#include <unordered_map>

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/shape/bounds.h"
#include "core/shape/polynomial.h"
#include "core/shape/tight_bounds.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

/// The least and the greatest value of each element of a small integer tensor.
struct ElementRanges {
  Dims low, high;
};

bool hasElementRanges(const Type& type) {
  const bool fitsInt64 =
      type.dtype == DType::Bool || (isInteger(type.dtype) && type.dtype != DType::U64);
  return fitsInt64 && type.isStatic() && product(type.shape).value() <= kMaxTrackedElements;
}

std::pair<int64_t, int64_t> limitsOfType(DType dtype) {
  if (dtype == DType::Bool) return {0, 1};
  const int valueBits = bitWidth(dtype) - (isUnsigned(dtype) ? 0 : 1);
  const int64_t greatest = INT64_MAX >> (63 - valueBits);
  return {isUnsigned(dtype) ? 0 : ~greatest, greatest};
}

/// Whether arithmetic in `dtype` gives this bound without wrapping. Like all shape arithmetic, it
/// takes extents to fit in 32 bits.
bool fitsType(const Dim& bound, DType dtype) {
  const std::pair<int64_t, int64_t> limits = limitsOfType(dtype);
  if (bound.isStatic()) return limits.first <= bound.value() && bound.value() <= limits.second;
  return !bound.isUnknown() && limits.first <= INT32_MIN &&
         std::ranges::all_of(termsOf(bound), [&](const Term& term) {
           return limits.first / 2 < term.coefficient && term.coefficient < limits.second / 2;
         });
}

class RangeFinder {
 public:
  explicit RangeFinder(const Graph& graph) : graph_(graph) {}

  const ElementRanges& rangesOf(ValueId id) {
    if (const auto known = known_.find(id); known != known_.end()) return known->second;
    const Value& value = graph_[id];
    const DType dtype = value.type.dtype;
    const auto [least, greatest] = limitsOfType(dtype);
    const size_t count = product(value.type.shape).value();
    ElementRanges ranges{Dims(count, least), Dims(count, greatest)};
    const std::optional<ElementRanges> made = fromProducer(id);
    for (size_t i = 0; i < count; ++i) {
      if (value.contents && !(*value.contents)[i].isUnknown()) {
        ranges.low[i] = ranges.high[i] = (*value.contents)[i];
      } else if (made && fitsType(made->low[i], dtype) && fitsType(made->high[i], dtype)) {
        ranges.low[i] = made->low[i];
        ranges.high[i] = made->high[i];
      }
    }
    return known_[id] = std::move(ranges);
  }

 private:
  /// The op's own tracking of contents runs on the extremes of its operands.
  std::optional<ElementRanges> fromProducer(ValueId id) {
    if (const Tensor* data = graph_.constant(id)) {
      const Dims elements = toDims(data->values<int64_t>());
      return ElementRanges{elements, elements};
    }
    if (graph_[id].producer == NodeId::None || --nodesLeft_ < 0) return std::nullopt;
    const Node& node = graph_[graph_[id].producer];
    const size_t result = std::ranges::find(node.results, id) - node.results.begin();
    const auto operands = static_cast<int>(node.operands.size());
    if (const int copied = node.def->copiedOperands; copied != 0) {
      const std::optional<Dims> low =
          trackWith(node, result, std::vector(copied < 0 ? operands : copied, false));
      const std::optional<Dims> high =
          trackWith(node, result, std::vector(copied < 0 ? operands : copied, true));
      return low && high ? std::optional(ElementRanges{*low, *high}) : std::nullopt;
    }
    constexpr int kMostOperands = 4;
    if (!traitsOf(*node.def).isMonotone || operands > kMostOperands) return std::nullopt;
    std::optional<ElementRanges> ranges;
    for (int corner = 0; corner < 1 << operands; ++corner) {
      std::vector<bool> takesHigh(operands);
      for (int i = 0; i < operands; ++i) takesHigh[i] = (corner >> i & 1) != 0;
      const std::optional<Dims> values = trackWith(node, result, takesHigh);
      if (!values) return std::nullopt;
      if (!ranges) ranges = {*values, *values};
      for (size_t i = 0; i < values->size(); ++i) {
        ranges->low[i] = min(ranges->low[i], (*values)[i]);
        ranges->high[i] = max(ranges->high[i], (*values)[i]);
      }
    }
    return ranges;
  }

  /// The contents of a result if each of the leading operands is at its low or its high end. It
  /// computes in i64, so that what would wrap in a narrower type shows.
  std::optional<Dims> trackWith(const Node& node, size_t result,
                                const std::vector<bool>& takesHigh) {
    Op op = graph_.op(node);
    for (int i = 0; i < std::ssize(takesHigh); ++i) {
      if (!op.has(i)) continue;
      if (!hasElementRanges(op.type(i))) return std::nullopt;
      const ElementRanges& ranges = rangesOf(node.operands[i]);
      op.operands[i] = {{DType::I64, op.shape(i)}, takesHigh[i] ? ranges.high : ranges.low};
    }
    op.results[result].dtype = DType::I64;
    return trackResult(op, result);
  }

  const Graph& graph_;
  std::unordered_map<ValueId, ElementRanges> known_;
  int nodesLeft_ = 64;
};

/// The op's results if each element of that operand is as large as it can be.
std::vector<Type> largestResults(const Graph& graph, const Node& node, Op op, int operand) {
  Dims greatest = RangeFinder(graph).rangesOf(node.operands[operand]).high;
  const auto isVast = [](const Dim& dim) { return dim.upperBound().value_or(0) >= INT32_MAX; };
  std::ranges::replace_if(greatest, isVast, Dim::unknown());
  op.operands[operand].contents = std::move(greatest);
  return inferResults(op);
}

}  // namespace

void boundUnknownExtents(const Graph& graph, const Node& node, Op& op) {
  const std::optional<int> operand = traitsOf(*op.def).enlargingOperand;
  if (!operand || !op.has(*operand) || !hasElementRanges(op.type(*operand))) return;
  std::vector<Type> largest;
  try {
    largest = largestResults(graph, node, op, *operand);
  } catch (const Error&) {
    // A bound overflows, or the op fails even there, which is for run time to report.
    return;
  }
  for (size_t i = 0; i < largest.size(); ++i) {
    for (int axis = 0; axis < largest[i].rank(); ++axis) {
      Dim& extent = op.results[i].shape[axis];
      const std::optional<int64_t> bound = tightUpperBound(largest[i].shape[axis]);
      if (extent.isUnknown() && bound >= 0) extent = unknownUpTo(*bound);
    }
  }
}

Dim freshSymbolFor(Graph& graph, const Dim& unknown) {
  return Dim::symbol(*graph.freshSymbol().symbolName(), unknown.upperBound());
}

}  // namespace reaxis
