// UNIDIRECTIONAL_SEQUENCE_LSTM, one for each direction. It keeps its state in variable tensors,
// which outlive a run, so an operator before it writes the initial state into them in each run.
#include "core/ops/recurrent.h"

#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

void limitLstm(const Op& op, Limits& limits) {
  using namespace recurrent;
  const auto isAbsentOrConstant = [&](int i) { return !op.has(i) || op.operands[i].data; };
  const bool isPlain = std::ranges::all_of(
      op.attributes, [](const Attributes::Entry& entry) { return entry.first == "direction"; });
  limits.require(
      isPlain && op.operandCount() <= kCell + 1 && !op.has(kLengths) &&
          std::ranges::all_of(std::array{kWeights, kRecurrence, kBiases}, isAbsentOrConstant) &&
          op.shape(kInput)[1].isStatic(),
      "op", "expected a plain LSTM with constant weights and a static batch");
  // A loop is faster unless the sequence is long, and the prices know where that begins.
  limits.prefer(false, "steps");
}

/// The rows of one direction's gates, in TFLite's order.
void appendGates(Emitter& out, const Tensor& all, int64_t direction, TensorIds& inputs) {
  using namespace recurrent;
  const int64_t units = all.shape()[1] / 4;
  const Ints shape = all.rank() == 3 ? Ints{units, all.shape()[2]} : Ints{units};
  for (const int gate : {kInputGate, kForgetGate, kCellGate, kOutputGate}) {
    const auto copy = [all, index = 4 * direction + gate](std::span<std::byte> bytes) {
      std::ranges::copy(all.bytes().subspan(index * bytes.size(), bytes.size()), bytes.begin());
    };
    inputs.push_back(out.constant(Tensor::deferred(all.dtype(), shape, copy)));
  }
}

Tensor summedBiases(const Op& op) {
  const int64_t directions = recurrent::directionCount(op);
  const int64_t rows = op.shape(recurrent::kWeights)[1].value();
  std::vector<float> sums(directions * rows);
  if (op.has(recurrent::kBiases)) {
    const std::vector<float> biases = op.data(recurrent::kBiases).values<float>();
    for (int64_t i = 0; i < std::ssize(biases); ++i)
      sums[i / (2 * rows) * rows + i % rows] += biases[i];
  }
  return Tensor::of(DType::F32, {directions, rows}, sums);
}

/// Entry `index` of the first axis of a tensor of rank 3, which keeps that axis.
TensorId rowOfSteps(Emitter& out, TensorId x, const Dim& index) {
  const Dims shape = {1, out.shape(x)[1], out.shape(x)[2]};
  if (out.shape(x) == shape) return x;
  const TensorId start = out.ints(Dims{index, 0, 0});
  return out.view("SLICE", {x, start, out.ints(shape)}, shape);
}

TensorIds writeLstmDirection(Emitter& out, const Op& op, const TensorIds& in, int direction) {
  using namespace recurrent;
  const Dim& steps = op.shape(kInput)[0];
  const Dims state = {op.shape(kInput)[1], unitsOf(op)};
  const auto inOrder = [&](TensorId x) {
    return runsBackwards(op, direction)
               ? out.view("REVERSE_V2", {x, out.ints(Ints{0})}, out.shape(x))
               : x;
  };
  TensorIds inputs = {inOrder(in[kInput])};
  appendGates(out, op.data(kWeights), direction, inputs);
  appendGates(out, op.data(kRecurrence), direction, inputs);
  inputs.insert(inputs.end(), 3, kNoTensor);
  appendGates(out, summedBiases(op), direction, inputs);
  inputs.insert(inputs.end(), 2, kNoTensor);
  for (const int operand : {kHidden, kCell}) {
    const TensorId initial = op.has(operand)
                                 ? out.reshape(rowOfSteps(out, in[operand], direction), state)
                                 : out.constant(Tensor::zeros(DType::F32, {1, 1}));
    inputs.push_back(out.view("BROADCAST_TO", {initial, out.ints(state)}, state));
    out.info(inputs.back()).isVariable = true;
  }
  const TensorId y =
      out.emit("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, {DType::F32, {steps, state[0], state[1]}},
               {"UnidirectionalSequenceLSTMOptions",
                {{"fused_activation_function", "TANH"}, {"time_major", true}}});
  const TensorId hidden = rowOfSteps(out, y, steps - 1);
  // This copy of the cell reads y too, so that no delegate moves it before the LSTM.
  const TensorId like = out.reshape(hidden, state);
  const TensorId cell =
      out.view("DYNAMIC_UPDATE_SLICE",
               {out.copyInEachRun(like), inputs.back(), out.ints(Ints{0, 0})}, state);
  const TensorId outputs = out.reshape(inOrder(y), {steps, 1, state[0], state[1]});
  return {outputs, hidden, out.reshape(cell, out.shape(hidden))};
}

TensorIds writeLstm(Emitter& out, const Op& op, const TensorIds& in) {
  TensorIds results = writeLstmDirection(out, op, in, 0);
  if (recurrent::directionCount(op) == 1) return results;
  const TensorIds backwards = writeLstmDirection(out, op, in, 1);
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = out.concat({results[i], backwards[i]}, i == 0 ? 1 : 0);
  return results;
}

}  // namespace

void addRecurrentMappings(Mappings& mappings) {
  mappings["lstm"] = {codeIs("UNIDIRECTIONAL_SEQUENCE_LSTM"), writeLstm, limitLstm};
}

}  // namespace reaxis::tflite
