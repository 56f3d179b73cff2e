// The target asks the mappings, so it cannot disagree with the exporter.
#include <algorithm>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/layout/layout.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/common/kept_domain.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/layout_function.h"
#include "frontends/onnx/mapping.h"
#include "frontends/onnx/onnx.h"
#include "frontends/onnx/runtime_kernels.h"
#include "passes/cleanup/cleanup.h"

namespace reaxis {
namespace onnx {
namespace {

void addOpaqueLimits(const Origin& origin, NodeLimits& limits) {
  limits.require(origin.domain != kKeptDomain, "op",
                 "this TFLite operator, as this model uses it, can only be written as TFLite");
  const bool isForeign =
      !limits.fromOnnx() && origin.domain.starts_with("reaxis.") && !isLayoutDomain(origin.domain);
  limits.require(!origin.kind.empty() && !isForeign, "op",
                 "the op has no definition and is none of ONNX's, so it cannot be written");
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

/// The opset in which an operator came to take elements of this type, where that was a late one.
int firstOpsetWithType(std::string_view kind, DType dtype) {
  static const std::map<std::string_view, int> kForIntegers = {
      {"Less", 9}, {"Greater", 9}, {"MatMul", 9},   {"PRelu", 9}, {"Pad", 11}, {"Max", 12},
      {"Min", 12}, {"Clip", 12},   {"MaxPool", 12}, {"Pow", 12},  {"Relu", 14}};
  if (dtype == DType::Unknown) return 1;
  if (dtype == DType::BF16) return 13;
  if (kind == "Equal")
    return dtype == DType::Bool || dtype == DType::I32 || dtype == DType::I64 ? 1 : 11;
  if (!isInteger(dtype)) return 1;
  const bool isArithmetic = kind == "Add" || kind == "Sub" || kind == "Mul" || kind == "Div";
  if (isArithmetic) return bitWidth(dtype) < 32 ? 14 : 1;
  const auto found = kForIntegers.find(kind);
  return found != kForIntegers.end() ? found->second : 1;
}

class OnnxTarget : public Target {
 public:
  OnnxTarget(const Graph& graph, bool forOnnxRuntime)
      : opset_(onnxOpsetOf(graph)),
        opsetIsFixed_(fixedOpset(graph).has_value()),
        fromOnnx_(hasEnvelope(graph)),
        forOnnxRuntime_(forOnnxRuntime) {}

  OpLayouts layoutsFor(const Op& op, const OpLayouts& wanted) const override {
    const Spelling* spelling = spellingOf(*op.def);
    if (!forOnnxRuntime_) {
      const bool lacksBlocks = spelling != nullptr && !spelling->takesBlocks;
      return lacksBlocks && NamedLayout(wanted.data, "NC").isBlocked() ? OpLayouts{"NCHW"} : wanted;
    }
    const NamedLayout data = NamedLayout(wanted.data, "NC").withSpatialRank(2);
    check(data.isChannelsFirst() || data.name() == "NHWC",
          "expected NCHW or NHWC for ONNX Runtime, found {}", wanted.data);
    if (spelling == nullptr || op.results.size() > 1 ||
        !hasChannelsLastKernel(spelling->runtimeKind, op.type(0).dtype, opset_))
      return {"NCHW"};
    const AttributeDef* kernel = op.def->findAttribute("kernel_layout");
    return {wanted.data, kernel == nullptr ? "" : kernel->leadingAxes + "HW"};
  }

  std::optional<double> penalty(const Op& proposed, const Op& current,
                                const std::string& dataLayout) const override {
    if (proposed.is("transpose")) return dataLayout == "NCHW" ? transposePenalty(proposed) : 0;
    const Spelling* spelling = spellingOf(*proposed.def);
    if (spelling == nullptr || !spelling->penalty) return 0;
    return spelling->penalty(proposed, current, {opset_, dataLayout, forOnnxRuntime_});
  }

  std::vector<Limit> limitsOn(const Graph& graph, const Node& node) const override {
    NodeLimits limits(graph, node, opset_, fromOnnx_);
    if (isOpaque(*node.def)) {
      addOpaqueLimits(node.origin, limits);
    } else if (const Spelling* spelling = spellingOf(*node.def)) {
      // The source's own operators keep their types, whatever the standard says.
      const bool isNew = !node.operands.empty() && node.operands[0] != ValueId::None &&
                         !spelling->kernel.empty() && node.origin.kind != spelling->kernel;
      const int needed = std::max(spelling->sinceOpset,
                                  isNew ? firstOpsetWithType(spelling->kernel, limits.dtype()) : 1);
      limits.require(!opsetIsFixed_ || opset_ >= needed, "opset",
                     "it takes opset {} to write this, and the model has opset {}", needed, opset_);
      if (spelling->limits) spelling->limits(limits);
      limits.requireKernel(spelling->kernel);
    } else {
      limits.require(isViewOrConstant(node) || node.def->groupsNodes || node.is("custom"), "op",
                     "ONNX has no spelling for the op '{}'{}", node.def->name,
                     isBuiltIn(*node.def) ? "" : "; give it one with registerOnnxSpelling");
    }
    return limits.take();
  }

 private:
  int opset_;
  /// Otherwise the writer raises it for an op that came later.
  bool opsetIsFixed_;
  bool fromOnnx_;
  bool forOnnxRuntime_;
};

}  // namespace
}  // namespace onnx

Pass inlineForOnnx() {
  return {"inline", [](Graph& graph) {
            const bool removed = removeDeadNodes(graph);
            const auto lacksFunction = [&](const Node& node) {
              return graph[node.regions[0]].origin.extra.empty();
            };
            return inlineGroups(graph, lacksFunction) || removed;
          }};
}

int onnxOpsetOf(const Graph& graph) {
  return onnx::fixedOpset(graph).value_or(onnx::kDefaultOpset);
}

std::shared_ptr<const Target> onnxTarget(const Graph& graph, const OnnxWriteOptions& options) {
  return std::make_shared<onnx::OnnxTarget>(graph, options.forOnnxRuntime);
}

}  // namespace reaxis
