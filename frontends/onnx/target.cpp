// The target asks the mappings, so it cannot disagree with the exporter.
#include "core/ir/op_hooks.h"
#include "core/layout/layout.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/mapping.h"
#include "frontends/onnx/onnx.h"
#include "frontends/onnx/runtime_kernels.h"
#include "passes/target/limits.h"

namespace reaxis {
namespace onnx {
namespace {

const Spelling* spellingOf(const Op& op) {
  const auto found = mappings().exports.find(op.def->name);
  return found == mappings().exports.end() ? nullptr : &found->second;
}

/// A channels-first model is for ONNX Runtime's CPU kernels. They copy runs, or move one axis;
/// any other transpose goes element by element, and takes longer than two that do not.
double transposePenalty(const Op& op) {
  constexpr double kElementByElement = 2;
  if (!hasLayouts(op.shape(0))) return 0;
  const Ints perm = Layout::transposed(op.shape(0), op.ints("perm")).reordering().perm;
  const bool copiesRuns = perm.empty() || perm.back() == std::ssize(perm) - 1;
  return copiesRuns || movesOneAxis(perm) ? 0 : kElementByElement;
}

class OnnxTarget : public Target {
 public:
  OnnxTarget(int opset, bool forOnnxRuntime) : opset_(opset), forOnnxRuntime_(forOnnxRuntime) {}

  OpLayouts layoutsFor(const Op& op, const OpLayouts& wanted) const override {
    if (!forOnnxRuntime_) return wanted;
    const NamedLayout data = NamedLayout(wanted.data, "NC").withSpatialRank(2);
    check(data.isChannelsFirst() || data.name() == "NHWC",
          "expected NCHW or NHWC for ONNX Runtime, found {}", wanted.data);
    const Spelling* spelling = spellingOf(op);
    if (spelling == nullptr || op.results.size() > 1 ||
        !hasChannelsLastKernel(spelling->runtimeKind, op.type(0).dtype, opset_))
      return {"NCHW"};
    const AttributeDef* kernel = op.def->findAttribute("kernel_layout");
    return {wanted.data, kernel == nullptr ? "" : kernel->leadingAxes + "HW"};
  }

  std::optional<double> penalty(const Op& proposed, const Op& current,
                                const std::string& dataLayout) const override {
    if (proposed.is("transpose")) return dataLayout == "NCHW" ? transposePenalty(proposed) : 0;
    const Spelling* spelling = spellingOf(proposed);
    if (spelling == nullptr || !spelling->penalty) return 0;
    return spelling->penalty(proposed, current, {opset_, dataLayout, forOnnxRuntime_});
  }

  std::vector<Limit> limitsOn(const Graph& /*graph*/, const Node& node) const override {
    Limits limits;
    limits.require(!node.is("square") && !node.is("rsqrt"), "op", "ONNX has no such op");
    return limits.take();
  }

 private:
  int opset_;
  bool forOnnxRuntime_;
};

}  // namespace
}  // namespace onnx

std::shared_ptr<const Target> onnxTarget(const Graph& graph, const OnnxWriteOptions& options) {
  return std::make_shared<onnx::OnnxTarget>(onnx::fixedOpset(graph).value_or(onnx::kDefaultOpset),
                                            options.forOnnxRuntime);
}

}  // namespace reaxis
