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

/// Without the result's `axis` if that has the extent 1, as it has for one of Q, K and V.
ValueId transposeAtLowRank(Builder& builder, ValueId x, Ints perm, int axis) {
  Dims shape = builder.type(x).shape;
  const Dims result = permuted(shape, perm);
  if (result[axis] != 1) return builder.transpose(x, perm);
  const int64_t dropped = perm[axis];
  shape.erase(shape.begin() + dropped);
  std::erase(perm, dropped);
  for (int64_t& from : perm) from -= from > dropped ? 1 : 0;
  return builder.reshape(builder.transpose(builder.reshape(x, shape), perm), result);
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
      source = transposeAtLowRank(builder, source, builder.graph().op(*step->view).ints("perm"),
                                  step->axis);
      continue;
    }
    Dims shape = builder.type(step->view->results[0]).shape;
    shape[step->axis] = exactDiv(shape[step->axis], part_.extent).value() * extent;
    source = builder.reshape(source, shape);
  }
  return source;
}

}  // namespace reaxis::restructuring
