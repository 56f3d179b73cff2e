#include "passes/restructure/view_chain.h"

#include <optional>

#include "core/layout/layout.h"
#include "core/support/permutation.h"

namespace reaxis::restructuring {
namespace {

/// The same elements as a part of one axis of `from`.
std::optional<AxisPart> beforeReshape(const AxisPart& part, const Dims& from, const Dims& to) {
  if (!hasLayouts(from) || product(from) != product(to)) return std::nullopt;
  const Dim stride = part.stride * extentOf(to, part.axis + 1, std::ssize(to));
  for (int axis = 0; axis < std::ssize(from); ++axis) {
    const std::optional<Dim> own = exactDiv(stride, extentOf(from, axis + 1, std::ssize(from)));
    if (own && exactDiv(from[axis], *own * part.extent)) return AxisPart{axis, part.extent, *own};
  }
  return std::nullopt;
}

}  // namespace

ViewChain::ViewChain(const Match& match, ValueId value, int axis)
    : source_(value), part_{axis, match.graph()[value].type.shape[axis], 1} {
  const Graph& graph = match.graph();
  while (match.isInSameRegion(source_) && part_.extent != 1) {
    const Node& view = graph[graph[source_].producer];
    if (!view.def->isView || view.operands.size() != 1 || !match.hasOneReader(view.operands[0]) ||
        !graph[view.operands[0]].type.ranked) {
      return;
    }
    std::optional<AxisPart> before = part_;
    if (view.is("transpose")) {
      before->axis = static_cast<int>(graph.op(view).ints("perm")[part_.axis]);
    } else {
      before = beforeReshape(part_, graph[view.operands[0]].type.shape, graph[source_].type.shape);
    }
    if (!before) return;
    steps_.push_back({&view, part_.axis});
    source_ = view.operands[0];
    part_ = *before;
  }
}

ValueId ViewChain::replay(Builder& builder, ValueId source, const Dim& extent) const {
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (step->view->is("transpose")) {
      source = builder.add("transpose", {source}, step->view->attributes);
      continue;
    }
    Dims shape = builder.type(step->view->results[0]).shape;
    shape[step->axis] = exactDiv(shape[step->axis], part_.extent).value() * extent;
    source = builder.reshape(source, shape);
  }
  return source;
}

}  // namespace reaxis::restructuring
