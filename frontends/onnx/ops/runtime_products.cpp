// What ONNX Runtime's fused products and convolutions compute. They stand beside its fused
// attention and norms in a model that it has optimized and saved.
#include "core/ops/operands.h"
#include "core/support/permutation.h"
#include "frontends/onnx/ops/spelling.h"
#include "frontends/onnx/ops/window.h"
#include "passes/legalize/expression.h"

namespace reaxis::onnx {
namespace {

/// `parameters` are the first of alpha and beta, or a clip's limits.
ValueId withActivation(NodeImport& in, Expression x, const Floats& parameters) {
  const std::string op = importWord(in, "activation",
                                    {{"", ""},
                                     {"Relu", "relu"},
                                     {"Sigmoid", "sigmoid"},
                                     {"Tanh", "tanh"},
                                     {"Softplus", "softplus"},
                                     {"Softsign", "softsign"},
                                     {"Silu", "swish"},
                                     {"HardSwish", "hard_swish"},
                                     {"Elu", "elu"},
                                     {"LeakyRelu", "leaky_relu"},
                                     {"ThresholdedRelu", "thresholded_relu"},
                                     {"HardSigmoid", "hard_sigmoid"},
                                     {"Clip", "clip"}});
  const auto given = [&](size_t index) {
    declineUnless(index < parameters.size());
    return parameters[index];
  };
  if (op.empty()) return x;
  if (op == "clip") return x.apply(op, {x.number(given(0)), x.number(given(1))});
  if (op == "hard_sigmoid") return x.apply(op, {}, {{"alpha", given(0)}, {"beta", given(1)}});
  if (op == "elu" || op == "leaky_relu" || op == "thresholded_relu")
    return x.apply(op, {}, {{"alpha", given(0)}});
  declineUnless(parameters.empty());
  return x.apply(op);
}

ValueIds defineFusedConv(NodeImport& in) {
  constexpr int kAddend = 3;
  const Attributes attributes = importConvAttributes(in, kKernel);
  Expression y(
      in.builder(),
      in.add("conv", {in.input(kData), in.input(kKernel), in.optionalInput(kBias)}, attributes));
  if (in.has(kAddend)) y = (y + y.with(in.input(kAddend))).reshaped(y.shape());
  const Attribute* parameters = in.attribute("activation_params");
  return {withActivation(in, y, parameters != nullptr ? parameters->get<Floats>() : Floats{})};
}

ValueIds defineFusedGemm(NodeImport& in) {
  Floats parameters;
  for (const char* name : {"activation_alpha", "activation_beta"}) {
    if (in.attribute(name) == nullptr) break;
    parameters.push_back(in.real(name));
  }
  return {withActivation(in, {in.builder(), mappings().imports.at("Gemm")(in)[0]}, parameters)};
}

ValueIds defineFusedMatMul(NodeImport& in) {
  const auto matrices = [&](int input, const char* rowsComeFirst) {
    declineUnless(in.rank(input) >= 2);
    Ints perm = countUp(0, in.rank(input));
    if (in.flag(rowsComeFirst, false)) std::rotate(perm.begin(), perm.begin() + 1, perm.end() - 1);
    return in.builder().transpose(in.input(input), perm);
  };
  return in.addAll("matmul", {matrices(kA, "transBatchA"), matrices(kB, "transBatchB")},
                   {{"transpose_a", in.flag("transA", false)},
                    {"transpose_b", in.flag("transB", false)},
                    {"alpha", in.real("alpha", 1)}});
}

}  // namespace

void addRuntimeProductDefinitions(Mappings& table) {
  table.definitions.insert({
      {"com.microsoft:FusedConv", defineFusedConv},
      {"com.microsoft:FusedGemm", defineFusedGemm},
      {"com.microsoft:FusedMatMul", defineFusedMatMul},
  });
}

}  // namespace reaxis::onnx
