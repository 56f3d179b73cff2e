// The recurrent operators and SVDF. By now each has a further output for each of its states, as
// state.h describes; one that lacks them stays opaque.
#include "core/ops/recurrent.h"

#include "core/support/permutation.h"
#include "frontends/tflite/import/operator_import.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

recurrent::Activation fusedActivationOf(const In& in) {
  static const std::map<std::string, recurrent::Activation> kActivations = {
      {"NONE", {"affine", 1, 0}},
      {"RELU", {"relu"}},
      {"RELU6", {"clip", 0, 6}},
      {"RELU_N1_TO_1", {"clip", -1, 1}},
      {"TANH", {"tanh"}}};
  const auto found = kActivations.find(in.text("fused_activation_function", "NONE"));
  declineUnless(found != kActivations.end());
  return found->second;
}

/// Where one direction of an operator finds its tensors.
struct DirectionPorts {
  int weights, state;
  /// Of the auxiliary input, or of the gains of the gates' norms.
  int auxiliaryWeights = -1, gains = -1;
  bool isBackward = false;
};

/// Reads the directions of one operator. Each gives its outputs, and then its states.
class LayerImport {
 public:
  /// `auxiliary` is the position of a second input, which only bidirectional operators have.
  LayerImport(In& in, bool isSequence, int auxiliary = -1)
      : in_(in),
        isSequence_(isSequence),
        isBatchFirst_(isSequence && !in.flag("time_major")),
        auxiliary_(auxiliary) {
    // Integer kernels round inside each step, in ways that no float op follows.
    declineUnless(in.op().isRespelled && in.info(0).dtype == DType::F32);
  }

  ValueIds rnn(const DirectionPorts& ports) {
    Attributes attributes;
    recurrent::setActivations({fusedActivationOf(in_)}, attributes);
    ValueIds operands = {steps(ports),
                         inputWeights(ports, 0),
                         weights(ports.weights + 1),
                         withZeros(in_.input(ports.weights + 2)),
                         ValueId::None,
                         state(ports.state)};
    return run("rnn", std::move(operands), attributes, ports);
  }

  ValueIds lstm(const DirectionPorts& ports) {
    using namespace recurrent;
    enum Offset : int { kRecurrent = 4, kPeeping = 8, kBiasing = 11, kProjecting = 15 };
    const int first = ports.weights;
    // Without an input gate, 1 - sigmoid(a) stands for it, and that is sigmoid(-a).
    const bool isCoupled = !in_.has(first);
    const auto gates = [&](const std::function<ValueId(int)>& read, bool isOdd = true) {
      const ValueId forget = read(1);
      ValueId input = isCoupled ? forget : read(0);
      if (isCoupled && isOdd) input = in_.add("neg", {forget});
      return in_.add("concat", {input, read(3), forget, read(2)}, {{"axis", 0}});
    };
    const auto from = [&](int start) {
      return [this, start](int i) { return weights(start + i); };
    };
    ValueIds operands(kProjectionBias + 1, ValueId::None);
    operands[kInput] = steps(ports);
    operands[kWeights] = gates([&](int gate) { return inputWeights(ports, gate); });
    operands[kRecurrence] = gates(from(first + kRecurrent));
    operands[kBiases] = withZeros(gates(from(first + kBiasing)));
    operands[kHidden] = state(ports.state);
    operands[kCell] = state(ports.state + 1);
    if (in_.has(first + kPeeping + 2)) {
      const ValueId forget = weights(first + kPeeping + 1);
      const ValueId input = isCoupled ? in_.add("neg", {forget}) : weights(first + kPeeping);
      operands[kPeepholes] =
          in_.add("concat", {input, weights(first + kPeeping + 2), forget}, {{"axis", 0}});
    }
    if (ports.gains >= 0 && in_.has(ports.gains + 1))
      operands[kGains] = gates(from(ports.gains), false);
    Attributes attributes;
    if (in_.has(first + kProjecting)) {
      operands[kProjection] = weights(first + kProjecting);
      if (in_.has(first + kProjecting + 1))
        operands[kProjectionBias] = weights(first + kProjecting + 1);
      if (in_.real("proj_clip") > 0) attributes.set("projection_clip", in_.real("proj_clip"));
    }
    if (in_.real("cell_clip") > 0) attributes.set("cell_clip", in_.real("cell_clip"));
    setActivations({{"sigmoid"}, fusedActivationOf(in_), fusedActivationOf(in_)}, attributes);
    return run("lstm", std::move(operands), attributes, ports);
  }

  /// The results of a bidirectional operator.
  ValueIds joined(const ValueIds& forwards, const ValueIds& backwards) {
    ValueIds results = {forwards[0], backwards[0]};
    if (in_.flag("merge_outputs")) results = {in_.add("concat", results, {{"axis", 2}})};
    for (const ValueIds* direction : {&forwards, &backwards})
      results.insert(results.end(), direction->begin() + 1, direction->end());
    return results;
  }

 private:
  bool hasAuxiliaryWeights(const DirectionPorts& ports) const {
    // An LSTM may lack those of its first gate.
    const int last = ports.auxiliaryWeights + (in_.op().code.ends_with("LSTM") ? 1 : 0);
    return ports.auxiliaryWeights >= 0 && in_.has(last);
  }

  ValueId weights(int input) {
    declineUnless(in_.info(input).dtype != DType::U8 && in_.dtype(in_.input(input)) == DType::F32);
    return in_.input(input);
  }

  ValueId inputWeights(const DirectionPorts& ports, int gate) {
    const ValueId own = weights(ports.weights + gate);
    if (!hasAuxiliaryWeights(ports)) return own;
    return in_.add("concat", {own, weights(ports.auxiliaryWeights + gate)}, {{"axis", 1}});
  }

  ValueId withZeros(ValueId bias) {
    check(in_.rank(bias) == 1, "expected a bias of rank 1, found {}", in_.shape(bias));
    return in_.add("pad", {bias}, {{"high", in_.shape(bias)}});
  }

  ValueId steps(const DirectionPorts& ports) {
    ValueId x = in_.input(0);
    if (hasAuxiliaryWeights(ports)) {
      x = in_.add("concat", {x, in_.input(auxiliary_)}, {{"axis", 2}});
    } else if (ports.isBackward && in_.has(auxiliary_)) {
      x = in_.input(auxiliary_);
    }
    declineUnless(in_.rank(x) == (isSequence_ ? 3 : 2));
    if (!isSequence_) return in_.withUnitAxis(x, 0);
    return isBatchFirst_ ? in_.builder().transpose(x, {1, 0, 2}) : x;
  }

  /// The kernels look only at the number of its elements.
  ValueId state(int input) {
    const Dims& x = in_.shape(in_.input(0));
    const Dim& batch = x.at(isSequence_ && !isBatchFirst_ ? 1 : 0);
    const Dims& own = in_.shape(in_.input(input));
    if (own.size() == 2 && !provedDifferent(own[0], batch)) return in_.input(input);
    return in_.add("reshape", {in_.input(input)}, {{"shape", Dims{batch, -1}}});
  }

  ValueIds run(std::string_view op, ValueIds operands, Attributes attributes,
               const DirectionPorts& ports) {
    for (ValueId& operand : std::span(operands).subspan(1)) {
      if (operand != ValueId::None) operand = in_.withUnitAxis(operand, 0);
    }
    if (ports.isBackward) attributes.set("direction", "reverse");
    ValueIds results = in_.addAll(op, std::move(operands), std::move(attributes));
    const Dims all = in_.shape(results[0]);
    results[0] =
        in_.reshape(results[0], isSequence_ ? Dims{all[0], all[2], all[3]} : Dims{all[2], all[3]});
    if (isBatchFirst_) results[0] = in_.builder().transpose(results[0], {1, 0, 2});
    for (int i = 1; i < std::ssize(results); ++i)
      results[i] = in_.reshape(results[i], in_.shape(in_.input(ports.state + i - 1)));
    return results;
  }

  In& in_;
  bool isSequence_, isBatchFirst_;
  int auxiliary_;
};

Reader rnnReader(bool isSequence) {
  return {[=](In& in) { return LayerImport(in, isSequence).rnn({1, 4}); }};
}

Reader lstmReader(bool isSequence) {
  return {[=](In& in) {
    declineUnless(in.text("kernel_type", "FULL") == "FULL" &&
                  !in.flag("diagonal_recurrent_tensors"));
    return LayerImport(in, isSequence).lstm({.weights = 1, .state = 18, .gains = 20});
  }};
}

ValueIds readBidirectionalRnn(In& in) {
  LayerImport layer(in, true, 9);
  const ValueIds forwards = layer.rnn({1, 4, 10});
  return layer.joined(forwards, layer.rnn({5, 8, 11, -1, true}));
}

ValueIds readBidirectionalLstm(In& in) {
  LayerImport layer(in, true, 39);
  // In this form the kernel looks for the state of later sequences in the wrong place.
  declineUnless(!in.flag("merge_outputs") || in.flag("time_major") ||
                in.shape(in.input(0)).at(0) == 1);
  const ValueIds forwards = layer.lstm({1, 35, 40});
  return layer.joined(forwards, layer.lstm({18, 37, 44, -1, true}));
}

// Each filter remembers its latest features, and weighs them by their age.
ValueIds readSvdf(In& in) {
  enum Input : int { kFeatureWeights = 1, kTimeWeights, kSvdfBias, kMemory };
  declineUnless(in.op().isRespelled && in.info(kFeatureWeights).dtype != DType::U8);
  const ValueId x = in.input(0);
  const ValueId timeWeights = in.input(kTimeWeights);
  check(in.rank(x) == 2 && in.rank(timeWeights) == 2 && in.integer("rank") > 0,
        "expected matrices and a positive rank, found {}, {} and {}", in.shape(x),
        in.shape(timeWeights), in.integer("rank"));
  declineUnless(in.dtype(x) == DType::F32 && in.dtype(timeWeights) == DType::F32 &&
                in.dtype(in.input(kMemory)) == DType::F32);
  const Dim batch = in.shape(x)[0], filters = in.shape(timeWeights)[0];
  const ValueId features =
      in.add("matmul", {x, in.input(kFeatureWeights)}, {{"transpose_b", true}});
  const ValueId before = in.reshape(in.input(kMemory), {batch, filters, in.shape(timeWeights)[1]});
  const ValueId older = in.add("slice", {before}, {{"start", Ints{0, 0, 1}}});
  const ValueId newest = in.rounded(in.withUnitAxis(features, 2), kMemory);
  const ValueId memory = in.add("concat", {older, newest}, {{"axis", 2}});
  const Dim units = floorDiv(filters, in.integer("rank"));
  const ValueId terms = in.reshape(in.add("mul", {memory, timeWeights}),
                                   {batch, units, in.shape(timeWeights)[1] * in.integer("rank")});
  ValueId y = in.add("reduce", {terms}, {{"kind", "sum"}, {"axes", Ints{2}}});
  if (in.has(kSvdfBias)) y = in.add("add", {y, in.bias(kSvdfBias, kMemory, kTimeWeights)});
  // The integer kernel insists on a ReLU in its options, and then applies none.
  if (!isQuantized(in.info(0))) {
    const bool isTanh = in.text("fused_activation_function", "NONE") == "TANH";
    y = isTanh ? in.add("tanh", {y}) : in.withFusedActivation(y)[0];
  }
  return {y, in.reshape(memory, in.shape(in.input(kMemory)))};
}

}  // namespace

void addRecurrentReaders(Readers& readers) {
  readers["RNN"] = rnnReader(false);
  readers["UNIDIRECTIONAL_SEQUENCE_RNN"] = rnnReader(true);
  readers["BIDIRECTIONAL_SEQUENCE_RNN"] = {readBidirectionalRnn};
  readers["LSTM"] = lstmReader(false);
  readers["UNIDIRECTIONAL_SEQUENCE_LSTM"] = lstmReader(true);
  readers["BIDIRECTIONAL_SEQUENCE_LSTM"] = {readBidirectionalLstm};
  readers["SVDF"] = {readSvdf};
}

}  // namespace reaxis::tflite
