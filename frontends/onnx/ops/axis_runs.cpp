#include "frontends/onnx/ops/axis_runs.h"

#include "core/ops/lanes.h"

namespace reaxis::onnx {
namespace {

bool parametersVary(const Op& op, int axis) {
  for (int i = 1; i < op.operandCount(); ++i) {
    if (op.has(i) && alignedShape(op, i)[axis] != 1) return true;
  }
  return false;
}

}  // namespace

std::optional<Runs> matchRuns(const Op& op, const Ints& reducedAxes,
                              const std::vector<Run>& pattern) {
  Runs runs(pattern.size());
  auto run = pattern.begin();
  for (int axis = 0; axis < op.rank(0); ++axis) {
    if (op.shape(0)[axis] == 1) continue;
    const Parameters ruledOut = parametersVary(op, axis) ? Parameters::Never : Parameters::Always;
    run = std::find_if(run, pattern.end(), [&](const Run& next) {
      return next.reduced == contains(reducedAxes, axis) && next.parameters != ruledOut;
    });
    if (run == pattern.end()) return std::nullopt;
    runs[run - pattern.begin()].push_back(axis);
  }
  return runs;
}

Dim extentOf(const Op& op, const Ints& axes) { return product(permuted(op.shape(0), axes)); }

Dims alignedShape(const Op& op, int operand) {
  Dims shape = op.shape(operand);
  shape.insert(shape.begin(), op.rank(0) - op.rank(operand), 1);
  return shape;
}

ValueIds inShape(NodeExport& out, const Dims& shape,
                 const std::function<ValueIds(ValueId, const Type&)>& emit) {
  const ValueId x = out.builder().reshape(out.operand(0), shape);
  const ValueId y = emit(x, {out.op().type(0).dtype, shape}).at(0);
  return {out.builder().reshape(y, out.op().shape(0))};
}

ValueIds emitAlongAxes(NodeExport& out, std::string_view kind, const Ints& axes,
                       Attributes attributes, bool lastOnly) {
  const Op& op = out.op();
  const auto emit = [&](ValueId x, int64_t axis) {
    const Type type = out.builder().type(x);
    attributes.set("axis", axis);
    return out.emit(kind, {x}, attributes, {type});
  };
  const Runs runs = matchRuns(op, axes, {{}, {true}, {}}).value();
  const Ints& along = runs[1];
  if (along.size() == 1) return emit(out.operand(0), along[0]);
  if (axes.size() == 1 && !lastOnly) return emit(out.operand(0), axes[0]);
  Dims shape = {extentOf(op, runs[0]), extentOf(op, along)};
  if (!runs[2].empty()) shape.push_back(extentOf(op, runs[2]));
  return inShape(out, shape, [&](ValueId x, const Type&) { return emit(x, 1); });
}

}  // namespace reaxis::onnx
