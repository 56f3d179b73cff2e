// resize-inputs goes through the graph with the old and the new types side by side. It mends the
// ops that have an old extent written in where their meaning is plain, and refuses the others.
#include <algorithm>
#include <set>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/ops/resize.h"
#include "core/ops/slice.h"
#include "core/rewrite/walk.h"
#include "core/shape/bounds.h"
#include "core/support/permutation.h"
#include "passes/cleanup/cleanup.h"
#include "passes/interface/interface.h"
#include "passes/interface/loose_inputs.h"
#include "passes/interface/port_names.h"
#include "passes/interface/retrace.h"
#include "passes/interface/size_factors.h"

namespace reaxis {
namespace resizing {
namespace {

/// A slice's bound up to this one is taken to count from the start, as that of a class token does.
constexpr int64_t kFirstIndices = 8;
/// A wrong reading of a reshape shows soon, so only the last few are tried in other ways.
constexpr size_t kReadingsToRevisit = 3;

/// The graph as it was read, the same at its old sizes, and the inputs' new types.
struct Versions {
  Graph read, old;
  std::vector<Type> inputs;
};

/// One attempt. `picks` says which reading to take at each reshape that has several.
class Resizer {
 public:
  Resizer(const Versions& versions, std::vector<size_t> picks)
      : read_(versions.read), old_(versions.old), graph_(versions.read), picks_(std::move(picks)) {
    for (size_t i = 0; i < versions.inputs.size(); ++i) setInput(i, versions.inputs[i]);
  }

  Graph run() {
    retrace(
        graph_, extents_,
        {[&](Builder& builder, NodeId id) { mend(builder, id); }, [&](NodeId id) { follow(id); }});
    return std::move(graph_);
  }

  /// How many readings each of those reshapes had, as far as the attempt came.
  const std::vector<size_t>& choices() const { return choices_; }
  size_t progress() const { return progress_; }

  Strings notes() const {
    Strings notes;
    for (const auto& [assumption, ops] : assumptions_) {
      const std::string others = ops.size() > 1 ? fmt::format(" and {} more", ops.size() - 1) : "";
      notes.push_back(fmt::format("At the new size, {}{} {}.", ops[0], others, assumption));
    }
    return notes;
  }

 private:
  void setInput(size_t position, const Type& type) {
    const ValueId input = graph_.body().arguments[position];
    extents_.learn(graph_[input].type, type);
    graph_[input].type = type;
    if (type == old_[input].type) return;
    SizeFactors& factors = factors_[input] = wholeAxisFactors(old_[input].type.shape, type.shape);
    for (AxisFactors& axis : factors) {
      for (SizeFactor& factor : axis) factor.countsSamples = factor.before == 1;
    }
    changed_.push_back(input);
  }

  SizeFactors factorsOf(ValueId value) const {
    const auto found = factors_.find(value);
    return found != factors_.end() ? found->second : SizeFactors();
  }

  bool changesAlong(ValueId value, int axis) const {
    return factors_.contains(value) && anyChanges(factors_.at(value)[axis]);
  }

  bool readsChanged(const Node& node) const {
    const auto anyOf = [&](const ValueIds& values) {
      return std::ranges::any_of(values, [&](ValueId value) { return factors_.contains(value); });
    };
    return anyOf(node.operands) || std::ranges::any_of(node.regions, [&](RegionId id) {
             return anyOf(graph_[id].results);
           });
  }

  void checkCanFollow(const Node& node) const {
    check(!readsChanged(node) || (!isOpaque(*node.def) && node.regions.empty()),
          "Reaxis cannot tell what it does at another size");
  }

  void mend(Builder& builder, NodeId id) {
    ++progress_;
    Node& node = graph_[id];
    const Op old = old_.op(old_[id]);
    checkCanFollow(node);
    if (node.is("resize") && !old.has(kResizeSizes)) mendResize(id, old);
    if (!readsChanged(node)) return;
    if (node.is("reshape") && !old.has(1)) mendReshape(node, old);
    if (node.is("slice") && old.operandCount() == 1) mendSlice(id, old);
    if (node.def->copiedOperands < 0) spreadOverSamples(builder, node, old);
  }

  void mendReshape(Node& node, const Op& old) {
    if (!factors_.contains(node.operands[0])) return;
    const std::vector<ReshapeReading> readings =
        readingsOfReshape(factors_.at(node.operands[0]), old.results[0].shape, ownShape(node));
    size_t pick = 0;
    if (readings.size() > 1) {
      pick = choices_.size() < picks_.size() ? picks_[choices_.size()] : 0;
      choices_.push_back(readings.size());
    }
    const ReshapeReading& reading = readings.at(pick);
    if (reading.assumesBlocks)
      assumptions_["cut an axis into blocks of the old size"].push_back(describe(graph_, node));
    node.operands.resize(1);
    node.attributes = {{"shape", extentsAfter(reading.result)}};
    factors_[node.results[0]] = reading.result;
  }

  /// What the reshape gives as it stands, if that has the right number of elements.
  std::optional<Dims> ownShape(Node node) const {
    try {
      const Op op = inferNode(graph_, node);
      if (product(op.results[0].shape) == product(op.shape(0))) return op.results[0].shape;
    } catch (const Error&) {
      // It has the old size written in.
    }
    return std::nullopt;
  }

  /// A number that may have counted from the end, or from the middle, cannot be carried over.
  void mendSlice(NodeId id, const Op& old) {
    Node& node = graph_[id];
    const Op asRead = read_.op(read_[id]);
    if (asRead.operandCount() > 1) return;
    Dims stop = graph_.op(node).dims("stop");
    for (int axis = 0; axis < old.rank(0); ++axis) {
      if (!changesAlong(node.operands[0], axis)) continue;
      const Dim& extent = old.shape(0)[axis];
      const int64_t step = old.ints("step")[axis];
      const auto isPlain = [&](const Dim& bound) {
        return !bound.isStatic() || bound.value() < std::max<int64_t>(step, 1) ||
               bound.value() >= INT32_MAX ||
               (bound.value() <= kFirstIndices && provedAtMost(2 * bound + 1, extent));
      };
      const Dim last = asRead.dims("stop")[axis];
      const bool reachesEnd = step > 0 && last.isStatic() && provedAtMost(extent, last);
      if (reachesEnd) stop[axis] = kSliceToEnd;
      check(isPlain(asRead.dims("start")[axis]) && (reachesEnd || isPlain(last)),
            "its bounds on axis {} are written for the extent {}", axis, extent);
    }
    node.attributes.set("stop", stop);
  }

  /// Exporters write a factor, or the size of another value, as the numbers that came of it. Only
  /// a resize before all convolutions and pools is taken to be meant for its size.
  void mendResize(NodeId id, const Op& old) {
    Node& node = graph_[id];
    if (!node.attributes.has("sizes")) return;
    const Dims asRead = read_.op(read_[id]).dims("sizes");
    const Dims given = graph_.op(node).dims("sizes");
    const Dims& from = graph_[node.operands[0]].type.shape;
    Dims sizes = given;
    Ints written;
    for (int axis = 0; axis < old.rank(0); ++axis) {
      if (!asRead[axis].isStatic() || asRead[axis] == kKeepExtent) continue;
      const bool isBatch = axis == 0 && sizes[axis] == old.shape(0)[axis];
      if (isBatch) sizes[axis] = kKeepExtent;
      if (!isBatch && hasPassedSpatialOp_) written.push_back(axis);
    }
    const Dims kept = sizes;
    const auto like = std::find_if(changed_.rbegin(), changed_.rend(), [&](ValueId value) {
      const Type& type = old_[value].type;
      return type.rank() == old.rank(0) && permuted(type.shape, written) == permuted(kept, written);
    });
    for (const int64_t axis : written) {
      if (like != changed_.rend()) {
        sizes[axis] = graph_[*like].type.shape[axis];
      } else if (const std::optional<Dim> factor = exactDiv(sizes[axis], old.shape(0)[axis])) {
        sizes[axis] = from[axis] * *factor;
      }
    }
    if (sizes != kept)
      assumptions_["got sizes that follow the input"].push_back(describe(graph_, node));
    node.attributes.set("sizes", sizes);
  }

  /// Each sample gets its own copy of an operand that is the same for all, such as a class token.
  void spreadOverSamples(Builder& builder, Node& node, const Op& old) {
    for (int axis = 0; axis < old.results[0].rank(); ++axis) {
      const auto holder = std::ranges::find_if(node.operands, [&](ValueId operand) {
        return factors_.contains(operand) && holdsSamples(factors_.at(operand)[axis]);
      });
      if (holder == node.operands.end() || old.results[0].shape[axis] != 1) continue;
      Dims shape(old.results[0].rank(), 1);
      shape[axis] = graph_[*holder].type.shape[axis];
      for (ValueId& operand : node.operands) {
        if (graph_[operand].type.shape[axis] != 1) continue;
        SizeFactors factors = factorsOf(operand);
        operand = builder.add("expand", {operand}, {{"shape", shape}});
        if (!factors.empty()) factors_[operand] = std::move(factors);
      }
    }
  }

  void follow(NodeId id) {
    const Node& node = graph_[id];
    checkCanFollow(node);
    hasPassedSpatialOp_ = hasPassedSpatialOp_ || isSpatial(*node.def);
    if (isOpaque(*node.def) || node.results.empty()) return;
    if (!factors_.contains(node.results[0])) {
      const Op old = old_.op(old_[id]);
      const Op now = graph_.op(node);
      checkIndices(node, old);
      checkWindow(node, old, now);
      std::vector<SizeFactors> operands;
      for (ValueId operand : node.operands) operands.push_back(factorsOf(operand));
      std::vector<SizeFactors> results = factorsOfResults(old, now, operands);
      for (size_t i = 0; i < results.size(); ++i) {
        if (!results[i].empty()) factors_[node.results[i]] = std::move(results[i]);
      }
    }
    for (ValueId result : node.results) {
      if (factors_.contains(result)) changed_.push_back(result);
    }
  }

  /// Of constant indices into an axis that changes, only the first and the last keep their meaning.
  void checkIndices(const Node& node, const Op& old) const {
    const std::vector<OperandDef>& operands = node.def->operands;
    if (operands.size() < 2 || operands[1].name != "indices" ||
        !factors_.contains(node.operands[0]))
      return;
    const Tensor* indices = graph_.constant(node.operands[1]);
    const std::optional<AxisRule> rule = axisRuleOf(old);
    if (indices == nullptr || !rule || !rule->operands[0].labels) return;
    const Ints values = indices->values<int64_t>();
    for (int axis = 0; axis < old.rank(0); ++axis) {
      const bool isIndexed = rule->labels[(*rule->operands[0].labels)[axis]].role == Role::Touched;
      check(!isIndexed || !changesAlong(node.operands[0], axis) || values == Ints{0} ||
                values == Ints{-1},
            "its indices are written for the extent {}", old.shape(0)[axis]);
    }
  }

  /// A pool over all of an axis would leave the rest of a longer one out.
  void checkWindow(const Node& node, const Op& old, const Op& now) const {
    if (!isSpatial(*node.def) || !node.attributes.has("window")) return;
    for (int axis = 0; axis < old.rank(0); ++axis) {
      check(!changesAlong(node.operands[0], axis) || old.results[0].shape[axis] != 1 ||
                now.results[0].shape[axis] != 1 ||
                !contains(old.dims("window"), old.shape(0)[axis]),
            "its window is the whole old extent {}", old.shape(0)[axis]);
    }
  }

  const Graph& read_;
  const Graph& old_;
  Graph graph_;
  ExtentMap extents_;
  std::vector<size_t> picks_, choices_;
  /// Only of values in which something changes. `changed_` lists them in their order.
  std::map<ValueId, SizeFactors> factors_;
  ValueIds changed_;
  bool hasPassedSpatialOp_ = false;
  size_t progress_ = 0;
  std::map<std::string, Strings> assumptions_;
};

/// Tries the readings of the reshapes in order, and else throws the error that came latest.
Graph resized(const Versions& versions, const SharedNotes& notes) {
  std::vector<size_t> picks;
  size_t settled = 0;
  std::pair<size_t, std::string> furthest;
  while (true) {
    Resizer resizer(versions, picks);
    try {
      Graph graph = resizer.run();
      for (const std::string& note : resizer.notes()) addNote(notes, note);
      return graph;
    } catch (const Error& error) {
      if (resizer.progress() > furthest.first) furthest = {resizer.progress(), error.what()};
    }
    const std::vector<size_t>& choices = resizer.choices();
    settled = std::max(settled, choices.size() - std::min(choices.size(), kReadingsToRevisit));
    picks.resize(choices.size());
    while (picks.size() > settled && ++picks.back() == choices[picks.size() - 1]) picks.pop_back();
    check(picks.size() > settled, "{}", furthest.second);
  }
}

/// The sizes that the symbols from loosened() had.
std::unordered_map<std::string, Dim> takeOldSizes(Graph& graph) {
  std::unordered_map<std::string, Dim> sizes;
  for (ValueId input : graph.body().arguments) {
    for (const Dim& extent : graph[input].type.shape) {
      const std::string* symbol = extent.symbolName();
      const Attribute* size = symbol ? graph.attributes.find(oldSizeAttribute(*symbol)) : nullptr;
      if (size == nullptr) continue;
      sizes.emplace(*symbol, size->get<int64_t>());
      graph.attributes.erase(oldSizeAttribute(*symbol));
    }
  }
  return sizes;
}

/// The labels of the ports may still have the old sizes.
void dropStaleLabels(const Graph& graph, const Graph& old, const ValueIds& values,
                     std::vector<Port>& ports) {
  for (size_t i = 0; i < ports.size(); ++i) {
    const Type& type = graph[values[i]].type;
    if (type.ranked && type != old[values[i]].type) ports[i].declared.reset();
  }
}

bool run(Graph& graph, const InputShapes& shapes, const SharedNotes& notes) {
  const std::unordered_map<std::string, Dim> oldSizes = takeOldSizes(graph);
  Versions versions;
  for (ValueId input : graph.body().arguments) {
    for (Dim& extent : versions.inputs.emplace_back(graph[input].type).shape) {
      if (extent.symbolName() != nullptr && oldSizes.contains(*extent.symbolName()))
        extent = oldSizes.at(*extent.symbolName());
    }
  }
  Strings changes;
  for (const auto& [name, shape] : shapes) {
    const size_t position = portNamed(graph.inputs, name, "input");
    Type& type = versions.inputs[position];
    const Type old = type;
    if (!type.ranked) continue;
    check(type.rank() == std::ssize(shape), "input `{}`: expected a shape that fits {}, found {}",
          name, type, shape);
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (type.shape[axis].isStatic()) type.shape[axis] = shape[axis];
    }
    if (type == old) continue;
    changes.push_back(fmt::format("input `{}` cannot go from {} to {}", name, old.shape, shape));
    check(!contains(shape, 0) && !contains(old.shape, 0), "{}: one is empty", changes.back());
    check(!graph.inputs[position].fallback, "{}: it has a default value", changes.back());
    withContext([&] { return changes.back(); }, [&] { checkType(type); });
  }
  if (changes.empty() && oldSizes.empty()) return false;
  withContext([&] { return fmt::to_string(fmt::join(changes, ", and ")); },
              [&] {
                inlineAllGroups().run(graph);
                versions.read = versions.old = graph;
                inferAllTypes(versions.old, oldSizes);
                graph = resized(versions, notes);
              });
  dropStaleLabels(graph, versions.old, graph.body().arguments, graph.inputs);
  dropStaleLabels(graph, versions.old, graph.body().results, graph.outputs);
  return true;
}

}  // namespace
}  // namespace resizing

Pass resizeInputs(std::map<std::string, Ints> shapes, SharedNotes notes) {
  return {"resize-inputs", [shapes = std::move(shapes), notes = std::move(notes)](Graph& graph) {
            return resizing::run(graph, shapes, notes);
          }};
}

}  // namespace reaxis
