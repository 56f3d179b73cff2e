#include "passes/narrow/interest.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/ops/pad.h"
#include "core/ops/slice.h"
#include "core/rewrite/walk.h"

namespace reaxis {
namespace {

/// Mirrored and wrapped indices are listed one by one, so longer axes are read whole.
constexpr int64_t kMaxTracedExtent = 1 << 20;

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.first, b.first), std::max(a.end, b.end)};
}

std::optional<Interval> unlessWhole(const Interval& interval, const Dim& extent) {
  return interval.size() == extent ? std::nullopt : std::optional(interval);
}

/// Hands each interval on to the operands' axes with the same label, where the op treats all
/// indices alike.
void carry(const Op& op, const AxisRule& rule, const Box& wanted, Narrowing& narrowing) {
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    const int label = (*rule.results[0].labels)[axis];
    const Role role = rule.labels[label].role;
    bool carries = wanted[axis] && (role == Role::Carried || role == Role::Row ||
                                    role == Role::Column || op.is("transpose"));
    std::vector<std::optional<Interval>*> parts;
    for (int i = 0; i < op.operandCount(); ++i) {
      for (int own = 0; rule.operands[i].labels && own < op.rank(i); ++own) {
        if ((*rule.operands[i].labels)[own] != label || op.shape(i)[own] == 1) continue;
        carries = carries && op.shape(i)[own] == op.results[0].shape[axis];
        parts.push_back(&narrowing.operands[i][own]);
      }
    }
    if (!carries || parts.empty()) continue;
    narrowing.result[axis] = wanted[axis];
    for (std::optional<Interval>* part : parts) *part = wanted[axis];
  }
}

void narrowSlice(const Op& op, const Box& wanted, Narrowing& narrowing) {
  Dims start = op.dims("start");
  Dims stop = op.dims("stop");
  const std::vector<SliceRange> ranges = sliceRanges(op);
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    const auto& [first, count, step] = ranges[axis];
    if (!allStatic({op.shape(0)[axis], first, count}) || count == 0) continue;
    const Interval part = wanted[axis].value_or(Interval{0, count.value()});
    const int64_t from = first.value() + part.first * step;
    const int64_t to = first.value() + (part.end - 1) * step;
    narrowing.result[axis] = wanted[axis];
    narrowing.operands[0][axis] =
        unlessWhole({std::min(from, to), std::max(from, to) + 1}, op.shape(0)[axis]);
    start[axis] = step > 0 ? 0 : -1;
    stop[axis] = step > 0 ? kSliceToEnd : kSliceToBeginning;
  }
  narrowing.attributes.set("start", start);
  narrowing.attributes.set("stop", stop);
}

/// One axis of a pad that computes `result` from `read`.
struct PadPart {
  Interval result, read;

  int64_t lowWidth(int64_t low) const { return read.first + low - result.first; }
  int64_t highWidth(int64_t low) const { return result.end - read.end - low; }
};

// These modes crop before they extend, so the result has to hold all that it reads.
std::optional<PadPart> copyingPadPart(std::string_view mode, int64_t extent, int64_t low,
                                      int64_t high, const Interval& wanted) {
  if (std::max({extent, low, high}) > kMaxTracedExtent) return std::nullopt;
  const Ints sources = padSources(mode, extent, low, high);
  const auto sourcesOf = [&](const Interval& part) {
    return Ints(sources.begin() + part.first, sources.begin() + part.end);
  };
  const auto readBy = [&](const Interval& part) {
    const auto [least, most] = std::ranges::minmax(sourcesOf(part));
    return Interval{least, most + 1};
  };
  const Interval read = readBy(wanted);
  PadPart part{hull(wanted, {read.first + low, read.end + low})};
  part.read = readBy(part.result);
  if (part.lowWidth(low) < 0 || part.highWidth(low) < 0) return std::nullopt;
  Ints copied = padSources(mode, part.read.size(), part.lowWidth(low), part.highWidth(low));
  for (int64_t& source : copied) source += part.read.first;
  return copied == sourcesOf(part.result) ? std::optional(part) : std::nullopt;
}

std::optional<PadPart> constantPadPart(int64_t extent, int64_t low, const Interval& wanted) {
  const Interval read{std::max<int64_t>(wanted.first - low, 0), std::min(wanted.end - low, extent)};
  return read.size() > 0 ? std::optional(PadPart{wanted, read}) : std::nullopt;
}

void narrowPad(const Op& op, const Box& wanted, Narrowing& narrowing) {
  Dims lows = op.dims("low");
  Dims highs = op.dims("high");
  const std::string& mode = op.text("mode");
  for (int axis = 0; axis < op.rank(0); ++axis) {
    const Dim& extent = op.shape(0)[axis];
    if (!wanted[axis] || !allStatic({extent, lows[axis], highs[axis]}) ||
        op.dims("interior")[axis] != 0) {
      continue;
    }
    const int64_t low = lows[axis].value();
    const std::optional<PadPart> part =
        mode == "constant"
            ? constantPadPart(extent.value(), low, *wanted[axis])
            : copyingPadPart(mode, extent.value(), low, highs[axis].value(), *wanted[axis]);
    if (!part) continue;
    narrowing.result[axis] = unlessWhole(part->result, op.results[0].shape[axis]);
    narrowing.operands[0][axis] = unlessWhole(part->read, extent);
    lows[axis] = part->lowWidth(low);
    highs[axis] = part->highWidth(low);
  }
  narrowing.attributes.set("low", lows);
  narrowing.attributes.set("high", highs);
}

/// Whether inference gives every extent, so that a second copy of the op gets the same type.
bool infersAllExtents(const Op& op) {
  return std::ranges::none_of(inferResults(op)[0].shape, &Dim::isUnknown);
}

class Analysis {
 public:
  explicit Analysis(const Graph& graph) : graph_(graph), interest_(graph.valueCount()) {}

  void visitRegion(const Region& region, bool sealed) {
    for (ValueId result : region.results) read(result, Box(graph_[result].type.rank()));
    for (auto id = region.nodes.rbegin(); id != region.nodes.rend(); ++id) {
      const Node& node = graph_[*id];
      for (RegionId inner : node.regions)
        visitRegion(graph_[inner], sealed || node.def->groupsNodes);
      Narrowing narrowing = narrowingOf(node, sealed);
      for (size_t i = 0; i < node.operands.size(); ++i)
        read(node.operands[i], narrowing.operands[i]);
      if (!isWhole(narrowing.result) || !std::ranges::all_of(narrowing.operands, isWhole))
        narrowings.emplace(node.results[0], std::move(narrowing));
    }
  }

  std::unordered_map<ValueId, Narrowing> narrowings;

 private:
  Narrowing narrowingOf(const Node& node, bool sealed) const {
    const Op op = graph_.op(node);
    Narrowing narrowing{.attributes = node.attributes};
    for (const Operand& operand : op.operands) narrowing.operands.emplace_back(operand.type.rank());
    const std::optional<AxisRule> rule =
        sealed || op.results.size() != 1 || !op.regions.empty() ? std::nullopt : axisRuleOf(op);
    if (!rule || !rule->results[0].labels || !infersAllExtents(op)) return narrowing;

    narrowing.result.resize(op.results[0].rank());
    const Box wanted = interest_[indexOf(node.results[0])].value_or(narrowing.result);
    carry(op, *rule, wanted, narrowing);
    if (op.is("slice") && op.operandCount() == 1) narrowSlice(op, wanted, narrowing);
    if (op.is("pad") && !op.has(kPadWidths)) narrowPad(op, wanted, narrowing);
    return narrowing;
  }

  void read(ValueId value, const Box& box) {
    if (value == ValueId::None) return;
    std::optional<Box>& known = interest_[indexOf(value)];
    if (!known) known = box;
    for (size_t axis = 0; axis < box.size(); ++axis) {
      std::optional<Interval>& part = (*known)[axis];
      part = part && box[axis]
                 ? unlessWhole(hull(*part, *box[axis]), graph_[value].type.shape[axis])
                 : std::nullopt;
    }
  }

  const Graph& graph_;
  /// Nothing until a reader is seen.
  std::vector<std::optional<Box>> interest_;
};

}  // namespace

bool isWhole(const Box& box) {
  return std::ranges::none_of(box, [](const auto& part) { return part.has_value(); });
}

std::unordered_map<ValueId, Narrowing> findNarrowings(const Graph& graph) {
  Analysis analysis(graph);
  analysis.visitRegion(graph.body(), false);
  return std::move(analysis.narrowings);
}

}  // namespace reaxis
