// From float operators between DEQUANTIZE and QUANTIZE to integer operators, in three steps.
// Operators that only copy elements give the same codes on either side of both, so DEQUANTIZE
// sinks below them and QUANTIZE rises above them. What is then directly between the two is fused.
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/support/permutation.h"
#include "frontends/tflite/optimize/headroom.h"
#include "frontends/tflite/optimize/optimize.h"

namespace reaxis::tflite {
namespace {

/// The inputs whose elements the operator only copies or picks among; none for other operators.
Ints copiedInputs(const Operator& op) {
  static const Strings kCopyTheFirst = {
      "SLICE",          "STRIDED_SLICE", "SPLIT_V", "PAD",
      "MIRROR_PAD",     "MAX_POOL_2D",   "GATHER",  "RESIZE_NEAREST_NEIGHBOR",
      "DEPTH_TO_SPACE", "SPACE_TO_DEPTH"};
  if (op.code == "CONCATENATION") return countUp(0, std::ssize(op.inputs));
  if (op.code == "SPLIT") return {1};
  if (op.code == "PADV2") return {0, 2};
  const bool copies =
      contains(kCopyTheFirst, op.code) && !op.options.fields.has("fused_activation_function");
  return copies || isView(op) ? Ints{0} : Ints{};
}

/// Which inputs of a linear operator are which, and the axis of its weights' output channels.
struct Linear {
  int data, weights, bias, channelAxis;
};

const std::map<std::string, Linear> kLinear = {{"CONV_2D", {0, 1, 2, 0}},
                                               {"DEPTHWISE_CONV_2D", {0, 1, 2, 3}},
                                               {"FULLY_CONNECTED", {0, 1, 2, 0}},
                                               {"TRANSPOSE_CONV", {2, 1, 3, 0}}};

/// Kernels that take any parameters for their result, and their number of data inputs.
const std::map<std::string, int> kRescaling = {{"ADD", 2},        {"SUB", 2},  {"MUL", 2},
                                               {"HARD_SWISH", 1}, {"MEAN", 1}, {"LEAKY_RELU", 1},
                                               {"RELU", 1},       {"RELU6", 1}};

/// Kernels whose result has the parameters of their input.
const Strings kBlending = {"AVERAGE_POOL_2D", "RESIZE_BILINEAR"};

/// Kernels that prescribe the parameters of their result.
const std::map<std::string, Quantization> kFixedResults = {{"LOGISTIC", {{1.0F / 256}, {-128}}},
                                                           {"SOFTMAX", {{1.0F / 256}, {-128}}},
                                                           {"TANH", {{1.0F / 128}, {0}}}};

int64_t codeOf(float value, const Quantization& parameters) {
  const double steps = std::nearbyint(value / parameters.scales[0]);
  return static_cast<int64_t>(std::clamp<double>(
      steps + static_cast<double>(parameters.zeroPoints[0]), INT8_MIN, INT8_MAX));
}

class IntegerRewriter {
 public:
  explicit IntegerRewriter(Subgraph& subgraph) : subgraph_(subgraph) {}

  void sinkDequantize() {
    std::map<TensorId, TensorId> same;
    for (Operator& op : std::exchange(subgraph_.operators, {})) {
      for (TensorId& input : op.inputs) input = same.contains(input) ? same[input] : input;
      if (op.code == "QUANTIZE") {
        const std::optional<TensorId> source = activationCodes(op.inputs[0]);
        op.inputs[0] = source.value_or(op.inputs[0]);
        if (source && info(op.outputs[0]).dtype == DType::I8 &&
            parametersOf(*source) == parametersOf(op.outputs[0])) {
          same[op.outputs[0]] = *source;
        }
      }
      if (!sinkBelow(op)) append(std::move(op));
    }
    removeUnused(subgraph_);
  }

  void raiseQuantize() {
    readers_ = countReaders(subgraph_);
    for (const Operator& op : subgraph_.operators) noteDequantize(op);
    std::vector<Operator> operators = std::exchange(subgraph_.operators, {});
    for (auto op = operators.rbegin(); op != operators.rend(); ++op) {
      const auto quantize = soleQuantizers_.find(op->outputs[0]);
      if (op->outputs.size() != 1 || quantize == soleQuantizers_.end()) {
        prepend(std::move(*op));
      } else if (copiedInputs(*op).empty()) {
        fuse(*op, subgraph_.operators[quantize->second]);
        prepend(std::move(*op));
      } else {
        raiseAbove(std::move(*op), quantize->second);
      }
    }
    std::ranges::reverse(subgraph_.operators);
    removeUnused(subgraph_);
  }

 private:
  const TensorInfo& info(TensorId tensor) const { return subgraph_.tensors[tensor]; }
  Quantization parametersOf(TensorId codes) const { return info(codes).quantization.value(); }

  /// The int8 tensor that `real` was dequantized from, if it has one scale in all.
  std::optional<TensorId> codesOf(TensorId real) const {
    const auto found = codes_.find(real);
    if (found == codes_.end() || parametersOf(found->second).scales.size() != 1)
      return std::nullopt;
    return found->second;
  }

  std::optional<TensorId> activationCodes(TensorId real) const {
    const std::optional<TensorId> codes = codesOf(real);
    return codes && !info(*codes).data ? codes : std::nullopt;
  }

  TensorId addCodes(TensorId real, const Quantization& parameters) {
    TensorInfo codes = info(real);
    codes.name += "_int8";
    codes.dtype = DType::I8;
    codes.quantization = parameters;
    if (codes.data) {
      Ints values;
      for (float value : codes.data->values<float>()) values.push_back(codeOf(value, parameters));
      codes.data = Tensor::of(DType::I8, codes.shape, values);
    }
    return addTensor(subgraph_, std::move(codes));
  }

  void noteDequantize(const Operator& op) {
    if (op.code == "DEQUANTIZE" && info(op.inputs[0]).dtype == DType::I8)
      codes_[op.outputs[0]] = op.inputs[0];
  }

  void append(Operator op) { noteDequantize(subgraph_.operators.emplace_back(std::move(op))); }

  bool sinkBelow(Operator& op) {
    const Ints copied = copiedInputs(op);
    TensorIds inputs = op.inputs;
    for (int64_t i : copied) {
      const std::optional<TensorId> codes = activationCodes(inputs[i]);
      if (!codes) return false;
      inputs[i] = *codes;
      if (parametersOf(*codes) != parametersOf(inputs[copied[0]])) return false;
    }
    if (copied.empty()) return false;
    op.inputs = inputs;
    const TensorIds reals = op.outputs;
    for (TensorId& output : op.outputs) output = addCodes(output, parametersOf(inputs[copied[0]]));
    append(op);
    for (size_t i = 0; i < reals.size(); ++i) append({"DEQUANTIZE", {op.outputs[i]}, {reals[i]}});
    return true;
  }

  /// Adds an operator while they are in reverse order.
  void prepend(Operator op) {
    if (op.code == "QUANTIZE" && info(op.inputs[0]).dtype == DType::F32 &&
        info(op.outputs[0]).dtype == DType::I8 && readers_[op.inputs[0]] == 1) {
      soleQuantizers_[op.inputs[0]] = subgraph_.operators.size();
    }
    subgraph_.operators.push_back(std::move(op));
  }

  void raiseAbove(Operator op, size_t quantize) {
    op.outputs = std::exchange(subgraph_.operators[quantize].outputs, {});
    const Quantization parameters = parametersOf(op.outputs[0]);
    std::vector<Operator> quantizers;
    for (int64_t i : copiedInputs(op)) {
      const TensorId real = std::exchange(op.inputs[i], addCodes(op.inputs[i], parameters));
      if (!info(real).data) quantizers.push_back({"QUANTIZE", {real}, {op.inputs[i]}});
    }
    // After a RELU, the lowest code is the zero point, with which PAD pads.
    if (op.code == "PADV2" && info(op.inputs[2]).data &&
        info(op.inputs[2]).data->values<int64_t>() == parameters.zeroPoints) {
      op = {"PAD", {op.inputs[0], op.inputs[1]}, op.outputs};
    }
    prepend(std::move(op));
    for (Operator& quantizer : quantizers) prepend(std::move(quantizer));
  }

  void fuse(Operator& op, Operator& quantize) {
    const Quantization wanted = parametersOf(quantize.outputs[0]);
    const std::optional<Quantization> result =
        kLinear.contains(op.code) ? fuseLinear(op, wanted) : fuseOther(op, wanted);
    if (result == wanted) {
      op.outputs = std::exchange(quantize.outputs, {});
    } else if (result) {
      quantize.inputs = op.outputs = {addCodes(op.outputs[0], *result)};
    }
  }

  // These give `op` integer inputs and return the parameters of its result, or leave it alone.

  std::optional<Quantization> fuseOther(Operator& op, const Quantization& wanted) const {
    const auto rescaling = kRescaling.find(op.code);
    TensorIds inputs = op.inputs;
    for (int i = 0; i < (rescaling == kRescaling.end() ? 1 : rescaling->second); ++i) {
      const std::optional<TensorId> codes = inputs.empty() ? std::nullopt : codesOf(inputs[i]);
      if (!codes || info(*codes).shape.size() > 4) return std::nullopt;
      inputs[i] = *codes;
    }
    const std::optional<Quantization> result = resultParameters(op.code, inputs, wanted);
    if (result) op.inputs = inputs;
    return result;
  }

  std::optional<Quantization> resultParameters(const std::string& code, const TensorIds& inputs,
                                               const Quantization& wanted) const {
    const auto ratio = [&](int i) { return parametersOf(inputs[i]).scales[0] / wanted.scales[0]; };
    // The kernels' fixed-point multipliers have a limited range.
    const auto inRange = [](float multiplier) { return multiplier >= 0x1p-10 && multiplier < 128; };
    bool fits = false;
    if (code == "MUL") {
      const float multiplier = ratio(0) * parametersOf(inputs[1]).scales[0];
      fits = multiplier >= 0x1p-16 && multiplier < 128;
    } else if (kRescaling.contains(code)) {
      fits = inRange(ratio(0)) && inRange(ratio(kRescaling.at(code) - 1));
    } else if (contains(kBlending, code)) {
      fits = parametersOf(inputs[0]) == wanted;
    } else if (const auto fixed = kFixedResults.find(code); fixed != kFixedResults.end()) {
      // Its steps must not be much coarser than the source's.
      if (fixed->second.scales[0] <= 1.25F * wanted.scales[0]) return fixed->second;
    }
    return fits ? std::optional(wanted) : std::nullopt;
  }

  std::optional<Quantization> fuseLinear(Operator& op, const Quantization& wanted) {
    const Linear& roles = kLinear.at(op.code);
    const std::optional<TensorId> data = codesOf(op.inputs[roles.data]);
    const auto weights = codes_.find(op.inputs[roles.weights]);
    if (!data || weights == codes_.end() || !info(weights->second).data) return std::nullopt;
    TensorInfo kernel = info(weights->second);
    const Quantization given = *kernel.quantization;
    if (given.zeroPoints != Ints(given.scales.size()) ||
        (given.scales.size() > 1 && given.axis != roles.channelAxis)) {
      return std::nullopt;
    }
    const TensorId bias = op.inputs[roles.bias];
    const std::optional<std::vector<float>> biasValues =
        bias == kNoTensor ? std::vector<float>() : constantValues(bias);
    if (!biasValues) return std::nullopt;
    const float dataScale = parametersOf(*data).scales[0];
    const std::optional<IntegerWeights> fitted = fitSumsTo32Bits(
        {*kernel.data, roles.channelAxis, given.scales}, *biasValues, dataScale, wanted.scales[0]);
    if (!fitted) return std::nullopt;

    op.inputs[roles.data] = *data;
    op.inputs[roles.weights] = weights->second;
    if (fitted->scales != given.scales) {
      kernel.data = fitted->codes;
      kernel.quantization->scales = fitted->scales;
      op.inputs[roles.weights] = addTensor(subgraph_, kernel);
    }
    Quantization sums = {fitted->scales, given.zeroPoints};
    for (float& scale : sums.scales) scale *= dataScale;
    if (bias != kNoTensor) op.inputs[roles.bias] = addIntegerBias(bias, *biasValues, sums);
    return wanted;
  }

  std::optional<std::vector<float>> constantValues(TensorId real) const {
    if (info(real).data) return info(real).data->values<float>();
    const auto codes = codes_.find(real);
    if (codes == codes_.end() || !info(codes->second).data) return std::nullopt;
    const auto [scales, zeroPoints, axis] = parametersOf(codes->second);
    std::vector<float> values = info(codes->second).data->values<float>();
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t entry = i % scales.size();
      values[i] = (values[i] - static_cast<float>(zeroPoints[entry])) * scales[entry];
    }
    return values;
  }

  /// The bias in the steps in which the kernel sums.
  TensorId addIntegerBias(TensorId real, const std::vector<float>& values,
                          const Quantization& sums) {
    Floats steps;
    for (double value : values)
      steps.push_back(std::nearbyint(value / sums.scales[steps.size() % sums.scales.size()]));
    const Ints shape = info(real).shape;
    return addTensor(subgraph_, {info(real).name, DType::I32, shape,
                                 Tensor::of(DType::I32, shape, steps), sums});
  }

  Subgraph& subgraph_;
  /// From the result of each DEQUANTIZE to its input.
  std::map<TensorId, TensorId> codes_;
  std::vector<int> readers_;
  /// From a float tensor to the position of the QUANTIZE that alone reads it.
  std::map<TensorId, size_t> soleQuantizers_;
};

}  // namespace

bool hasIntegerKernel(const std::string& code) {
  return !copiedInputs({code, {0}}).empty() || kLinear.contains(code) ||
         kRescaling.contains(code) || kFixedResults.contains(code) || contains(kBlending, code);
}

void useIntegerKernels(Subgraph& subgraph) {
  IntegerRewriter(subgraph).sinkDequantize();
  IntegerRewriter(subgraph).raiseQuantize();
  IntegerRewriter(subgraph).sinkDequantize();
}

}  // namespace reaxis::tflite
