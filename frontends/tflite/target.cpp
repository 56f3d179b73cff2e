// What TFLite's kernels can run, as the mappings and the operators' rows state it.
#include "core/ir/op_hooks.h"
#include "core/layout/named_layout.h"
#include "frontends/tflite/export/exporter.h"
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/export/spatial.h"
#include "frontends/tflite/kept.h"
#include "frontends/tflite/operations.h"
#include "frontends/tflite/tflite.h"
#include "passes/target/fused_kernel.h"

namespace reaxis {
namespace tflite {
namespace {

/// Null for an op that no operator stands for.
const OperatorRow* rowFor(const Op& op) {
  const Mapping* mapping = findMapping(*op.def);
  return mapping != nullptr && mapping->code ? &rowOf(mapping->code(op)) : nullptr;
}

class TfliteTarget : public FusingTarget {
 public:
  int maxRank(const Op& op) const override {
    const OperatorRow* row = rowFor(op);
    return row != nullptr ? row->rank : Target::maxRank(op);
  }

  int maxTransposeRank() const override { return rowOf("TRANSPOSE").rank; }

  OpLayouts layoutsFor(const Op& op, const OpLayouts& wanted) const override {
    check(NamedLayout(wanted.data, "NC").withSpatialRank(2).name() == "NHWC",
          "TFLite runs {} only in NHWC, not in {}", op.def->name, wanted.data);
    const std::string kernel = kernelLayoutOf(op);
    check(wanted.kernel.empty() || wanted.kernel == kernel,
          "TFLite keeps the kernel of this {} as {}, not as {}", op.def->name, kernel,
          wanted.kernel);
    return {wanted.data, kernel};
  }

  std::optional<double> penalty(const Op& proposed, const Op& /*current*/,
                                const std::string& /*dataLayout*/) const override {
    const Mapping* mapping = findMapping(*proposed.def);
    return mapping != nullptr && mapping->penalty ? mapping->penalty(proposed) : 0;
  }

  std::vector<Limit> limitsOn(const Graph& graph, const Node& node) const override {
    Limits limits;
    if (isOpaque(*node.def)) {
      limits.require(node.origin.domain == kKeptDomain, "op",
                     "Reaxis knows neither what it computes with these operands nor a built-in "
                     "operator for it");
    } else if (node.def->groupsNodes) {
      limits.require(hasKernelFor(graph, node), "op",
                     "no one operator does the work of its region");
    } else if (!node.regions.empty()) {
      for (ValueId result : node.results) {
        const Type& type = graph[result].type;
        limits.require(type.ranked && type.dtype != DType::Unknown, "result",
                       "expected tensors of one rank, found {}", type);
      }
    } else if (graph.constant(node.results[0]) == nullptr && !isComputedFromExtents(graph, node)) {
      addOpLimits(withWeights(graph, node), limits);
    }
    return limits.take();
  }

  bool takesActivation(const Graph& graph, const Node& host,
                       const Node& activation) const override {
    const Op op = withWeights(graph, host);
    const OperatorRow* row = rowFor(op);
    return row != nullptr && !row->activationOptions.empty() && op.results[0].dtype == DType::F32 &&
           !activationOf(graph.op(activation)).empty() && canRun(graph, host);
  }

  IntegerKernel integerKernelOf(const Graph& graph, const Node& node) const override {
    constexpr int kMaxArithmeticRank = 4;
    const Op op = withWeights(graph, node);
    const OperatorRow* row = rowFor(op);
    if (row == nullptr || op.results[0].dtype != DType::F32 || !canRun(graph, node)) return {};
    if (row->integer.use == IntegerUse::Weighs) return weighingKernelOf(op);
    const bool computes =
        row->integer.use != IntegerUse::Copies && row->integer.use != IntegerUse::Blends;
    return computes && highestRank(op) > kMaxArithmeticRank ? IntegerKernel{} : row->integer;
  }

  bool failsOnEmptyTensors(const Graph& graph, const Node& node) const override {
    if (!node.regions.empty() || !canRun(graph, node)) return false;
    const OperatorRow* row = rowFor(withWeights(graph, node));
    return row != nullptr && row->failsOnEmpty;
  }

 private:
  /// An op that cannot run is not fused, so that its refusal gives its own reason.
  bool canRun(const Graph& graph, const Node& node) const {
    return std::ranges::all_of(limitsOn(graph, node),
                               [](const Limit& limit) { return limit.reason.empty(); });
  }

  bool hasKernelFor(const Graph& graph, const Node& fused) const {
    const std::optional<FusedKernel> kernel = kernelIn(graph, fused);
    if (!kernel) return false;
    const auto hasParameters = [&](const Node* node) {
      return constantParametersOf(graph.op(*node)).has_value();
    };
    if (!std::ranges::all_of(kernel->dequantizes, hasParameters) ||
        !std::ranges::all_of(kernel->quantizes, hasParameters)) {
      return false;
    }
    if (kernel->main == nullptr) return true;
    if (!canRun(graph, *kernel->main) || findMapping(*kernel->main->def) == nullptr) return false;
    return (kernel->activation == nullptr ||
            takesActivation(graph, *kernel->main, *kernel->activation)) &&
           (kernel->quantizes.empty() ||
            integerKernelOf(graph, *kernel->main).use != IntegerUse::None);
  }
};

}  // namespace
}  // namespace tflite

NamedTarget tfliteTarget() {
  return {"tflite", "TFLite",
          [](const Graph& /*graph*/) { return std::make_shared<tflite::TfliteTarget>(); },
          &tflite::operatorVocabulary()};
}

}  // namespace reaxis
