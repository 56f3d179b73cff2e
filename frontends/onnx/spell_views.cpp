#include "frontends/onnx/spell_views.h"

#include <algorithm>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/extents.h"
#include "passes/cleanup/cleanup.h"
#include "passes/simplify/simplify.h"

namespace reaxis::onnx {
namespace {

constexpr int kAxesAreInputs = 13;
constexpr int kHasAllowZero = 14;

/// The positions of the unit axes whose removal turns `longer` into `shorter`.
std::optional<Ints> unitAxesBetween(const Dims& longer, const Dims& shorter) {
  Ints axes;
  size_t kept = 0;
  for (int64_t axis = 0; axis < std::ssize(longer); ++axis) {
    if (kept < shorter.size() && longer[axis] == shorter[kept]) {
      ++kept;
    } else if (longer[axis] == 1) {
      axes.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return kept == shorter.size() && !axes.empty() ? std::optional(axes) : std::nullopt;
}

std::optional<int64_t> flattenAxis(const Dims& from, const Dims& to) {
  for (int64_t step = 1; to.size() == 2 && step <= std::ssize(from) + 1; ++step) {
    const int64_t axis = step % (std::ssize(from) + 1);  // The usual one, 1, comes first.
    if (product({from.begin(), from.begin() + axis}) == to[0] &&
        product({from.begin() + axis, from.end()}) == to[1])
      return axis;
  }
  return std::nullopt;
}

/// A constant for Reshape that is right at every size, with 0 to copy an extent and -1 for the
/// rest.
std::optional<Dims> constantShape(const Graph& graph, const Type& from, const Dims& to) {
  Dims shape = to;
  for (int axis = 0; axis < std::ssize(to); ++axis) {
    if (to[axis].isStatic() && to[axis] != 0) continue;
    shape[axis] = axis < from.rank() && from.shape[axis] == to[axis] ? 0 : -1;
  }
  const auto rest = std::ranges::find(shape, -1);
  if (rest == shape.end()) return shape;
  Dims others = to;
  others.erase(others.begin() + (rest - shape.begin()));
  const bool exact =
      from.ranked && std::ranges::count(shape, -1) == 1 &&
      std::ranges::all_of(others, [&](const Dim& extent) { return isNeverZero(graph, extent); }) &&
      floorDiv(product(from.shape), product(others)) == to[rest - shape.begin()];
  return exact ? std::optional(shape) : std::nullopt;
}

class ViewSpeller {
 public:
  ViewSpeller(Graph& graph, RegionId region, const Opset& opset, const Extents* outer)
      : graph_(graph),
        builder_(graph, region),
        opset_(opset),
        extents_(builder_, opset.version, outer) {}

  void run() {
    Region& region = graph_[builder_.region()];
    for (ValueId argument : region.arguments) extents_.offer(argument);
    for (NodeId id : std::exchange(region.nodes, {})) {
      Node& node = graph_[id];
      if (node.is("dims")) continue;
      withContext([&] { return describe(graph_, node); }, [&] { spell(node); });
      region.nodes.push_back(id);
      for (ValueId result : node.results) extents_.offer(result);
    }
    computeLists(region.results);
  }

 private:
  void spell(Node& node) {
    computeLists(node.operands);
    for (RegionId inner : node.regions) ViewSpeller(graph_, inner, opset_, &extents_).run();
    if (node.is("reshape")) spellReshape(node);
    if (!node.is("transpose")) return;
    opset_.require(opsetForTransposing(graph_[node.results[0]].type.dtype));
    become(node, "Transpose", node.attributes);
  }

  // A list is computed where it is first read, so that its own place and name do not matter.
  void computeLists(ValueIds& values) {
    for (ValueId& value : values) {
      if (const Node* list = graph_.producer(value, "dims"))
        value = extents_.list(list->attributes.find("values")->get<Dims>());
    }
  }

  void become(Node& node, const char* kind, Attributes attributes = {},
              const std::optional<Dims>& list = {}) {
    if (list) node.operands.push_back(extents_.list(*list));
    node.def = &opNamed("opaque");
    node.attributes = std::move(attributes);
    node.origin.domain = "";
    node.origin.kind = kind;
  }

  void becomeReshape(Node& node, const std::optional<Dims>& shape, bool allowZero) {
    if (allowZero) opset_.require(kHasAllowZero);
    become(node, "Reshape", allowZero ? Attributes{{"allowzero", 1}} : Attributes{}, shape);
  }

  void spellReshape(Node& node) {
    const Op op = graph_.op(node);
    const Dims& to = op.results[0].shape;
    if (op.has(1)) return becomeReshape(node, std::nullopt, op.flag("allow_zero"));
    if (op.dims("shape") != to) return becomeReshape(node, op.dims("shape"), op.flag("allow_zero"));
    if (spellByAxes(node, op, node.origin.kind)) return;
    if (const std::optional<Dims> shape = constantShape(graph_, op.type(0), to))
      return becomeReshape(node, shape, false);
    for (const char* kind : {"Squeeze", "Unsqueeze", "Flatten"}) {
      if (spellByAxes(node, op, kind)) return;
    }
    const bool mayBeZero =
        !std::ranges::all_of(to, [&](const Dim& extent) { return provedAtMost(1, extent); });
    becomeReshape(node, to, contains(to, 0) || (mayBeZero && opset_.version >= kHasAllowZero));
  }

  /// Returns whether the reshape can be a `kind`, and now is.
  bool spellByAxes(Node& node, const Op& op, std::string_view kind) {
    if (!op.type(0).ranked) return false;
    const Dims& from = op.shape(0);
    const Dims& to = op.results[0].shape;
    if (kind == "Flatten") {
      constexpr int kFlattensAllTypes = 9;
      const std::optional<int64_t> axis = flattenAxis(from, to);
      if (!axis || (opset_.version < kFlattensAllTypes && !isFloat(op.type(0).dtype))) return false;
      become(node, "Flatten", {{"axis", *axis}});
      return true;
    }
    if (kind != "Squeeze" && kind != "Unsqueeze") return false;
    const bool squeezes = kind == "Squeeze";
    const std::optional<Ints> axes =
        squeezes ? unitAxesBetween(from, to) : unitAxesBetween(to, from);
    if (!axes) return false;
    const bool asInput = opset_.version >= kAxesAreInputs;
    become(node, squeezes ? "Squeeze" : "Unsqueeze",
           asInput ? Attributes{} : Attributes{{"axes", *axes}},
           asInput ? std::optional(toDims(*axes)) : std::nullopt);
    return true;
  }

  Graph& graph_;
  Builder builder_;
  Opset opset_;
  Extents extents_;
};

}  // namespace

void spellViews(Graph& graph, const Opset& opset) {
  applyRewrites(graph, {reshapeMerging()});
  removeDeadNodes(graph);
  ViewSpeller(graph, RegionId::Body, opset, nullptr).run();
  removeDeadNodes(graph);
  mergeCommonSubexpressions(graph);
}

}  // namespace reaxis::onnx
