#include "passes/quantize/fuse_quantized.h"

#include <algorithm>
#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/ops/pad.h"
#include "passes/fuse/grouping.h"
#include "passes/legalize/value_bounds.h"
#include "passes/quantize/centred_products.h"
#include "passes/quantize/codes.h"
#include "passes/quantize/weighted_sums.h"
#include "passes/target/fused_kernel.h"
#include "passes/target/kernels.h"
#include "reaxis/rewrite.h"

namespace reaxis {
namespace {

using CodeOperands = std::vector<std::optional<Codes>>;

constexpr float kMostCoarsening = 2;
/// Of an operand's scale to the result's, in a kernel that rescales.
constexpr float kLeastRatio = 0x1p-10;

Quantization asSigned(Quantization parameters) {
  parameters.zeroPoints[0] += INT8_MIN;
  return parameters;
}

/// The parameters of the result of a kernel without weights, if it can give any that will do.
/// Fixed-point multipliers have a limited range.
std::optional<Quantization> resultParameters(const IntegerKernel& kernel,
                                             const std::vector<Quantization>& inputs,
                                             const Quantization& wanted) {
  const auto ratio = [&](const Quantization& input) { return input.scales[0] / wanted.scales[0]; };
  bool fits = false;
  if (kernel.use == IntegerUse::Multiplies) {
    const float multiplier = ratio(inputs[0]) * inputs[1].scales[0];
    fits = multiplier >= 0x1p-16 && multiplier < 128;
  } else if (kernel.use == IntegerUse::Contracts) {
    const float multiplier = ratio(inputs[0]) * inputs[1].scales[0];
    fits = multiplier >= 0x1p-31 && multiplier < 1;
  } else if (kernel.use == IntegerUse::LooksUp) {
    fits = true;
  } else if (kernel.use == IntegerUse::Rescales) {
    fits = std::ranges::all_of(inputs, [&](const Quantization& input) {
      return ratio(input) >= kLeastRatio && ratio(input) < 128;
    });
  } else if (kernel.use == IntegerUse::Prescribes) {
    // Rounding to its steps must not move a result by more than one of the source's.
    if (ratio(kernel.result) <= kMostCoarsening) return kernel.result;
  } else {
    fits = std::ranges::count(inputs, wanted) == std::ssize(inputs);
  }
  return fits ? std::optional(wanted) : std::nullopt;
}

float realOf(const Quantization& parameters, int64_t code) {
  return parameters.scales[0] * static_cast<float>(code - parameters.zeroPoints[0]);
}

/// The lowest and the highest number that a kernel with the parameters `result` can give.
std::vector<float> reachOf(const Graph& graph, const FusedKernel& kernel,
                           const Quantization& result) {
  const auto ends = [](const Quantization& parameters) {
    return std::vector{realOf(parameters, INT8_MIN), realOf(parameters, INT8_MAX)};
  };
  const std::optional<Codes> input = codesOf(graph, kernel.main->operands[0]);
  const bool rises = kernel.main->is("sigmoid") || kernel.main->is("tanh");
  if (!rises || !input) return ends(result);
  const Tensor extremes = Tensor::of(DType::F32, {2}, ends(input->parameters));
  return evaluateOp({kernel.main->def, {}, {operandOf(extremes)}}).at(0).values<float>();
}

/// Whether both numbers lie in the range of `parameters`, give or take a step.
bool covers(const Quantization& parameters, const std::vector<float>& reach) {
  return realOf(parameters, INT8_MIN - 1) <= reach[0] &&
         reach[1] <= realOf(parameters, INT8_MAX + 1);
}

/// Even if they were `stretch` times as long.
bool hasShortSums(const Op& product, int stretch = 1) {
  const int inner = product.rank(0) - (product.flag("transpose_a") ? 2 : 1);
  const Dim& terms = product.shape(0)[inner];
  return !terms.isStatic() || terms.value() <= kLongestSumOfCodes / stretch;
}

class QuantizedFuser {
 public:
  QuantizedFuser(const Match& match, const FusingTarget& target)
      : match_(match), graph_(match.graph()), builder_(match.builder()), target_(target) {}

  Replacement atQuantize() {
    const std::optional<Quantization> wanted = quantizationOf(match_.op());
    if (!wanted) return std::nullopt;
    const ValueId real = match_.operand(0);
    if (match_.op().results[0].dtype == DType::U8) {
      const Codes twin = addQuantize(builder_, real, asSigned(*wanted));
      return ValueIds{addRequantize(builder_, twin, *wanted, DType::U8).value};
    }
    if (const std::optional<Codes> codes = activationCodes(real))
      return ValueIds{addRequantize(builder_, *codes, *wanted).value};
    const FloatKernel kernel = kernelThatMakes(real);
    if (kernel.main == nullptr) return std::nullopt;
    if (kernel.main->is("div") && kernel.activation == nullptr)
      return multiplyByInverse(*kernel.main, *wanted);
    const IntegerKernel twin = target_.integerKernelOf(graph_, *kernel.main);
    if (twin.use == IntegerUse::None ||
        (twin.use == IntegerUse::Contracts && !hasShortSums(graph_.op(*kernel.main)))) {
      return std::nullopt;
    }
    if (twin.use == IntegerUse::Multiplies && kernel.activation == nullptr) {
      if (Replacement scaled = fuseThroughFactor(*kernel.main, *wanted)) return scaled;
    }
    if (twin.use == IntegerUse::Copies && kernel.activation == nullptr)
      return raiseAbove(*kernel.main, *wanted);
    return fuse(kernel, twin, *wanted);
  }

  Replacement atDequantize() {
    const std::optional<Quantization> given = quantizationOf(match_.op());
    if (!given) return std::nullopt;
    if (match_.op().type(0).dtype == DType::I8) return readPrescribedCodes(*given);
    const Codes twin = addRequantize(builder_, {match_.operand(0), *given}, asSigned(*given));
    return ValueIds{addDequantize(builder_, twin)};
  }

  /// Moves the dequantize of each operand below an op that copies them.
  Replacement sinkDequantize() {
    const Node& node = match_.node();
    const std::optional<Codes> first = activationCodes(match_.operand(0));
    if (!first || target_.integerKernelOf(graph_, node).use != IntegerUse::Copies)
      return std::nullopt;
    CodeOperands operands;
    for (ValueId operand : node.operands) {
      const std::optional<Codes>& codes = operands.emplace_back(activationCodes(operand));
      if (isReal(operand) && (!codes || codes->parameters != first->parameters))
        return std::nullopt;
    }
    ValueIds results = copyCodes(node, operands, first->parameters);
    for (ValueId& result : results) result = addDequantize(builder_, {result, first->parameters});
    return results;
  }

 private:
  bool isReal(ValueId value) const {
    return value != ValueId::None && graph_[value].type.dtype == DType::F32;
  }

  std::optional<Codes> activationCodes(ValueId real) const {
    const std::optional<Codes> codes = codesOf(graph_, real);
    return codes && graph_.constant(codes->value) == nullptr ? codes : std::nullopt;
  }

  /// Without a main op unless the matched node alone needs that kernel.
  FloatKernel kernelThatMakes(ValueId real) const {
    if (!match_.isInSameRegion(real) || !match_.hasOneReader(real)) return {};
    const Node& node = graph_[graph_[real].producer];
    if (node.results.size() != 1) return {};
    if (!node.is("fused")) return {&node};
    const std::optional<FusedKernel> fused = kernelIn(graph_, node);
    return fused ? FloatKernel{fused->main, fused->activation} : FloatKernel{};
  }

  ValueIds copyCodes(const Node& node, const CodeOperands& operands, const Quantization& shared) {
    if (node.def->isView) return addAgainOn(builder_, node, operands[0]->value);
    return addIntegerKernel(builder_, {&node}, operands, shared);
  }

  ValueIds raiseAbove(const Node& node, const Quantization& wanted) {
    CodeOperands operands;
    for (ValueId operand : node.operands) {
      operands.push_back(isReal(operand) ? std::optional(addQuantize(builder_, operand, wanted))
                                         : std::nullopt);
    }
    // After a ReLU the lowest code is the zero point, which needs no operand to be padded with.
    if (node.is("pad") && std::ssize(operands) > kPadValue && operands[kPadValue]) {
      const Tensor* filler = graph_.constant(operands[kPadValue]->value);
      if (filler != nullptr && filler->values<int64_t>() == wanted.zeroPoints) operands.pop_back();
    }
    return copyCodes(node, operands, wanted);
  }

  /// The number of a constant with one element.
  std::optional<float> numberIn(ValueId value) const {
    const Tensor* data = graph_.constant(value);
    if (data == nullptr || data->size() != 1) return std::nullopt;
    const float number = data->values<float>()[0];
    return std::isnormal(number / INT8_MAX) ? std::optional(number) : std::nullopt;
  }

  /// The codes of an operand, also where it is a number or codes times a number. Both are exact.
  std::optional<Codes> exactCodes(ValueId real) {
    if (const std::optional<float> number = numberIn(real))
      return addQuantize(builder_, real, {{std::abs(*number) / INT8_MAX}, {0}});
    const FloatKernel maker = kernelThatMakes(real);
    if (maker.main == nullptr || maker.activation != nullptr ||
        target_.integerKernelOf(graph_, *maker.main).use != IntegerUse::Multiplies) {
      return codesOf(graph_, real);
    }
    const std::optional<Codes> codes = activationCodes(maker.main->operands[0]);
    const std::optional<float> factor = numberIn(maker.main->operands[1]);
    if (!codes || !factor || *factor < 0) return std::nullopt;
    Quantization scaled = codes->parameters;
    if (!std::isnormal(scaled.scales[0] *= *factor)) return std::nullopt;
    return Codes{
        addIntegerKernel(builder_, maker, {codes, exactCodes(maker.main->operands[1])}, scaled)[0],
        scaled};
  }

  /// No integer kernel divides, as attention does by the root of its width.
  Replacement multiplyByInverse(const Node& quotient, const Quantization& wanted) {
    const std::optional<float> divisor = numberIn(quotient.operands[1]);
    if (!divisor || !std::isnormal(1 / *divisor) || !activationCodes(quotient.operands[0]))
      return std::nullopt;
    const Ints& shape = graph_.constant(quotient.operands[1])->shape();
    const ValueId inverse = builder_.constant(Tensor::of(DType::F32, shape, Floats{1 / *divisor}));
    const ValueId product = builder_.add("mul", {quotient.operands[0], inverse});
    return ValueIds{addQuantize(builder_, product, wanted).value};
  }

  /// A constant addend may have steps too fine for the kernel. It is then so small that rounding it
  /// again moves the sum by a thousandth of a step.
  Codes coarseEnough(ValueId real, const Codes& codes, const Quantization& wanted) {
    const float least = wanted.scales[0] * kLeastRatio;
    if (graph_.constant(codes.value) == nullptr || codes.parameters.scales[0] >= least)
      return codes;
    return addQuantize(builder_, real, {{2 * least}, {0}});
  }

  /// x times a number has the codes that x has with a coarser scale, so the kernel that makes x can
  /// give them. A hard sigmoid ends so.
  Replacement fuseThroughFactor(const Node& product, const Quantization& wanted) {
    const std::optional<float> factor = numberIn(product.operands[1]);
    const FloatKernel maker = kernelThatMakes(product.operands[0]);
    if (!factor || *factor < 0 || maker.main == nullptr) return std::nullopt;
    Quantization unscaled = wanted;
    const IntegerKernel twin = target_.integerKernelOf(graph_, *maker.main);
    if (!std::isnormal(unscaled.scales[0] /= *factor) || twin.use != IntegerUse::Rescales)
      return std::nullopt;
    const Replacement codes = fuse(maker, twin, unscaled);
    if (!codes) return std::nullopt;
    return addIntegerKernel(builder_, {&product},
                            {Codes{codes->front(), unscaled}, exactCodes(product.operands[1])},
                            wanted);
  }

  /// A kernel that prescribes its parameters is followed by a requantize. A reader needs none,
  /// unless that saturates.
  Replacement readPrescribedCodes(const Quantization& given) {
    const std::optional<FusedKernel> requantize = fusedKernelOf(match_.operand(0));
    if (!requantize || requantize->main != nullptr ||
        quantizationOf(graph_.op(*requantize->quantizes[0])) != given) {
      return std::nullopt;
    }
    const std::optional<Codes> codes = codesOf(graph_, requantize->dequantizes[0]->results[0]);
    const std::optional<FusedKernel> source = codes ? fusedKernelOf(codes->value) : std::nullopt;
    if (!source || source->main == nullptr ||
        target_.integerKernelOf(graph_, *source->main).use != IntegerUse::Prescribes ||
        !covers(given, reachOf(graph_, *source, codes->parameters))) {
      return std::nullopt;
    }
    return ValueIds{addDequantize(builder_, *codes)};
  }

  std::optional<FusedKernel> fusedKernelOf(ValueId value) const {
    const NodeId producer = graph_[value].producer;
    return producer == NodeId::None ? std::nullopt : kernelIn(graph_, graph_[producer]);
  }

  /// Restates a product so that its right side has the zero point 0. It is then fused in turn.
  Replacement centre(Node product, const CodeOperands& codes, const Quantization& wanted) {
    const Op op = graph_.op(product);
    const int right = op.flag("transpose_result") ? 0 : 1;
    const int64_t zero = codes[right]->parameters.zeroPoints[0];
    if (zero == 0 || graph_.constant(codes[0]->value) || graph_.constant(codes[1]->value) ||
        !hasShortSums(op, zero == INT8_MIN ? 3 : 2)) {
      return std::nullopt;
    }
    product.operands = centredOperands(builder_, op, *codes[1 - right], *codes[right], right);
    const ValueId real = builder_.insert(product, op.results)[0];
    return ValueIds{addQuantize(builder_, real, wanted).value};
  }

  Replacement fuse(const FloatKernel& kernel, const IntegerKernel& twin,
                   const Quantization& wanted) {
    if (twin.use == IntegerUse::Weighs) {
      const auto operands = weightedOperands(builder_, *kernel.main, twin, wanted);
      if (!operands) return std::nullopt;
      return addIntegerKernel(builder_, kernel, *operands, wanted);
    }
    CodeOperands operands(kernel.main->operands.size());
    std::vector<Quantization> inputs;
    for (int i = 0; i < twin.inputs; ++i) {
      operands[i] = exactCodes(kernel.main->operands[i]);
      if (!operands[i] || operands[i]->parameters.scales.size() > 1) return std::nullopt;
      if (twin.use == IntegerUse::Rescales)
        operands[i] = coarseEnough(kernel.main->operands[i], *operands[i], wanted);
      inputs.push_back(operands[i]->parameters);
    }
    const std::optional<Quantization> given = resultParameters(twin, inputs, wanted);
    if (!given) return std::nullopt;
    if (twin.needsSymmetry && kernel.activation == nullptr) {
      if (Replacement centred = centre(*kernel.main, operands, wanted)) return centred;
    }
    const Codes result = {addIntegerKernel(builder_, kernel, operands, *given)[0], *given};
    return ValueIds{addRequantize(builder_, result, wanted).value};
  }

  const Match& match_;
  const Graph& graph_;
  Builder& builder_;
  const FusingTarget& target_;
};

bool fuseQuantizedOps(Graph& graph, const FusingTarget& target) {
  bool isQuantized = false;
  graph.forEachNode([&](NodeId id) {
    isQuantized = isQuantized || graph[id].is("quantize") || graph[id].is("dequantize");
  });
  const auto step = [&](Replacement (QuantizedFuser::*rewrite)()) {
    return [&target, rewrite](const Match& match) {
      return (QuantizedFuser(match, target).*rewrite)();
    };
  };
  return isQuantized &&
         applyRewrites(graph, {{"fuse-quantize", {"quantize"}, step(&QuantizedFuser::atQuantize)},
                               {"sign-codes", {"dequantize"}, step(&QuantizedFuser::atDequantize)},
                               {"sink-dequantize", {}, step(&QuantizedFuser::sinkDequantize)}});
}

}  // namespace

Pass fuseQuantized(NamedTarget named) {
  return {"fuse-quantized", [named = std::move(named)](Graph& graph) {
            const auto target = std::dynamic_pointer_cast<const FusingTarget>(named.create(graph));
            return target && fuseQuantizedOps(graph, *target);
          }};
}

}  // namespace reaxis
