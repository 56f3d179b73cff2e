// narrow computes only the part of each value that is read, by moving crops towards the inputs.
//
//     %a = relu(%x)                     %a = slice(%x) {stop = [2]}
//     %b = pad(%a) {low = [1]}      =>  %b = relu(%a)
//     %y = slice(%b) {stop = [3]}       %y = pad(%b) {low = [1]}
//
// It goes through carried axes, slices, pads and convolutions. A value with several readers keeps
// the smallest box around what they read. On a symbolic axis a box counts from the start or from
// the end, so that it is right at every size.
#include "passes/narrow/narrow.h"

#include <algorithm>

#include "core/ir/references.h"
#include "core/ops/slice.h"
#include "core/rewrite/walk.h"
#include "passes/cleanup/cleanup.h"
#include "passes/narrow/interest.h"
#include "reaxis/pass.h"

namespace reaxis {
namespace {

/// A value that holds a box of another.
struct Part {
  ValueId value;
  Box box;
};

class Narrower {
 public:
  Narrower(const Graph& graph, CroppedAxes axes) : narrowings_(findNarrowings(graph, axes)) {}

  // A node that computes a part gets a smaller twin, and dies once its readers have moved to that.
  Replacement rewrite(Builder& builder, const Node& node) {
    const auto found = node.results.empty() ? narrowings_.end() : narrowings_.find(node.results[0]);
    if (found == narrowings_.end()) return std::nullopt;
    const Narrowing& narrowing = found->second;
    const bool givesAll = isWhole(narrowing.result);
    if (givesAll && !parts_.contains(node.operands[0])) return std::nullopt;

    const ValueId value =
        isSliceOfWholeBox(node, narrowing)
            ? sliceOf(builder, {node.def, node.operands, narrowing.attributes, node.origin},
                      narrowing.operands[0])
            : addOnCrops(builder, node, narrowing);
    if (givesAll) return ValueIds{builder.reshape(value, builder.type(node.results[0]).shape)};
    parts_.emplace(node.results[0], Part{value, narrowing.result});
    return std::nullopt;
  }

 private:
  /// Such a slice needs no crop before it: its own bounds shift.
  static bool isSliceOfWholeBox(const Node& node, const Narrowing& narrowing) {
    if (!node.is("slice") || node.operands.size() > 1) return false;
    const Dims& start = narrowing.attributes.find("start")->get<Dims>();
    const Dims& stop = narrowing.attributes.find("stop")->get<Dims>();
    for (size_t axis = 0; axis < start.size(); ++axis) {
      const bool takesAll =
          (start[axis] == 0 && stop[axis] == kSliceToEnd) || stop[axis] == kSliceToBeginning;
      if (narrowing.operands[0][axis] && !takesAll) return false;
    }
    return true;
  }

  ValueId addOnCrops(Builder& builder, const Node& node, const Narrowing& narrowing) const {
    Node twin{node.def, {}, narrowing.attributes, node.origin};
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const auto earlier = std::find(node.operands.begin(), node.operands.end(), node.operands[i]) -
                           node.operands.begin();
      const bool repeats = earlier < std::ssize(twin.operands) &&
                           narrowing.operands[earlier] == narrowing.operands[i];
      twin.operands.push_back(repeats ? twin.operands[earlier]
                                      : crop(builder, node.operands[i], narrowing.operands[i]));
    }
    const ValueId value = insertUnlessIdentity(builder, std::move(twin));
    if (builder.graph()[value].name.empty())
      builder.graph()[value].name = builder.graph()[node.results[0]].name;
    return value;
  }

  ValueId crop(Builder& builder, ValueId value, const Box& box) const {
    if (isWhole(box)) return value;
    // Symbolic extents that are reached by different crops would not be seen to be equal.
    Dims shape = builder.type(value).shape;
    for (size_t axis = 0; axis < box.size(); ++axis) {
      if (box[axis]) shape[axis] = slicedExtent(shape[axis], box[axis]->first, box[axis]->end);
    }
    return builder.reshape(sliceOf(builder, {&opNamed("slice"), {value}}, box), shape);
  }

  /// Adds `slice`, with bounds that cover `box` of its operand, on the part that is left of that.
  ValueId sliceOf(Builder& builder, Node slice, const Box& box) const {
    const auto held = parts_.find(slice.operands[0]);
    const Part part =
        held != parts_.end() ? held->second : Part{slice.operands[0], Box(box.size())};
    const Op op = builder.graph().op(slice);
    Dims start = op.dims("start");
    Dims stop = op.dims("stop");
    for (size_t axis = 0; axis < box.size(); ++axis) {
      if (!box[axis]) continue;
      const Interval own = part.box[axis] ? within(*box[axis], *part.box[axis]) : *box[axis];
      if (op.ints("step")[axis] > 0) {
        start[axis] = own.first;
        stop[axis] = own.end;
      } else {
        start[axis] = own.end == kSliceToEnd ? -1 : own.end - 1;
        stop[axis] = own.first == 0 ? kSliceToBeginning : own.first - 1;
      }
    }
    slice.operands = {part.value};
    slice.attributes.set("start", start);
    slice.attributes.set("stop", stop);
    return insertUnlessIdentity(builder, std::move(slice));
  }

  static ValueId insertUnlessIdentity(Builder& builder, Node node) {
    const Graph& graph = builder.graph();
    const ValueId value = builder.insert(std::move(node)).at(0);
    const Node& added = graph[graph[value].producer];
    const bool isIdentity = added.def->isIdentity && added.def->isIdentity(graph.op(added));
    return isIdentity ? added.operands[0] : value;
  }

  std::unordered_map<ValueId, Narrowing> narrowings_;
  std::unordered_map<ValueId, Part> parts_;
};

bool narrowGraph(Graph& graph, CroppedAxes axes) {
  checkReferences(graph);
  // A dead reader would count as reading everything.
  const bool removed = removeDeadNodes(graph);
  Narrower narrower(graph, axes);
  const bool replaced = rewriteNodes(
      graph, [&](Builder& builder, const Node& node) { return narrower.rewrite(builder, node); });
  removeDeadNodes(graph);
  return removed || replaced;
}

}  // namespace

bool narrowStaticAxes(Graph& graph) { return narrowGraph(graph, CroppedAxes::Static); }

Pass narrow() {
  return {"narrow", [](Graph& graph) { return narrowGraph(graph, CroppedAxes::All); }};
}

}  // namespace reaxis
