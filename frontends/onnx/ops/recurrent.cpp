// LSTM, GRU and RNN. With the batch first they are read between transposes, since ONNX Runtime runs
// them only with the steps first.
#include "core/ops/recurrent.h"

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/support/source_text.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

struct ActivationSpelling {
  const char *onnx, *name;
  /// How many of alpha and beta it takes.
  int parameters = 0;
  /// Only where the standard and ONNX Runtime agree on them.
  Floats defaults;
};

const std::vector<ActivationSpelling>& activationSpellings() {
  static const std::vector<ActivationSpelling> kSpellings = {
      {"Affine", "affine", 2},
      {"Elu", "elu", 1, {1}},
      {"HardSigmoid", "hard_sigmoid", 2, {0.2F, 0.5}},
      {"LeakyRelu", "leaky_relu", 1, {0.01F}},
      {"Relu", "relu"},
      {"ScaledTanh", "scaled_tanh", 2},
      {"Sigmoid", "sigmoid"},
      {"Softplus", "softplus"},
      {"Softsign", "softsign"},
      {"Tanh", "tanh"},
      {"ThresholdedRelu", "thresholded_relu", 1}};
  return kSpellings;
}

/// Null if ONNX lacks it. It takes the name of either side.
const ActivationSpelling* activationNamed(const std::string& name) {
  for (const ActivationSpelling& spelling : activationSpellings()) {
    if (lowerCase(spelling.onnx) == lowerCase(name) || spelling.name == name) return &spelling;
  }
  return nullptr;
}

constexpr std::array kParameterLists = {"activation_alpha", "activation_beta"};

// The activations of an LSTM or a GRU that take a parameter use up its list in turn. ONNX Runtime's
// RNN wants an entry for each direction.
void importActivations(NodeImport& in, Attributes& attributes) {
  std::array<Floats, 2> lists;
  for (size_t i = 0; i < lists.size(); ++i) {
    if (const Attribute* list = in.attribute(kParameterLists[i])) lists[i] = list->get<Floats>();
  }
  const Attribute* given = in.attribute("activations");
  if (given == nullptr) return;
  Strings names = given->get<Strings>();
  const bool isPlain = in.kind() == "RNN";
  if (isPlain && names.size() == 2 && in.text("direction", "") != "bidirectional") names.pop_back();
  std::vector<recurrent::Activation> activations;
  std::array<size_t, 2> used = {};
  for (const std::string& name : names) {
    const ActivationSpelling* spelling = activationNamed(name);
    declineUnless(spelling != nullptr);
    std::array<double, 2> values = {};
    for (int i = 0; i < spelling->parameters; ++i) {
      const size_t at = isPlain && lists[i].size() == names.size() ? activations.size() : used[i]++;
      declineUnless(at < lists[i].size() || (!isPlain && !spelling->defaults.empty()));
      values[i] = at < lists[i].size() ? lists[i][at] : spelling->defaults[i];
    }
    activations.push_back({spelling->name, values[0], values[1]});
  }
  recurrent::setActivations(activations, attributes);
}

/// `op` names the IR's op, and `operands` stand for the node's inputs.
ValueIds importLayer(NodeImport& in, const std::string& op, ValueIds operands) {
  using namespace recurrent;
  const Type recurrence = in.builder().type(operands.at(kRecurrence));
  declineUnless(recurrence.ranked && recurrence.rank() == 3 && isFloat(in.dtype(kInput)));
  const Dim units = recurrence.shape[2];
  declineUnless(units.isStatic() && units == in.integer("hidden_size", units.value()));
  Attributes attributes;
  in.copy("direction", attributes, "direction");
  in.copy("clip", attributes, "clip");
  importActivations(in, attributes);
  if (op == "lstm") attributes.set("coupled", in.flag("input_forget", false));
  if (op == "gru") attributes.set("reset_after", in.flag("linear_before_reset", false));
  const bool isBatchFirst = in.flag("layout", false);
  const auto swapped = [&](ValueId x) {
    return in.add("transpose", {x}, {{"perm", Ints{1, 0, 2}}});
  };
  for (const int input : {kInput, kHidden, kCell}) {
    if (isBatchFirst && in.has(input)) operands[input] = swapped(operands[input]);
  }
  ValueIds results = in.addAll(op, operands, attributes);
  if (!isBatchFirst) return results;
  results[0] = in.add("transpose", {results[0]}, {{"perm", Ints{2, 0, 1, 3}}});
  for (size_t i = 1; i < results.size(); ++i) results[i] = swapped(results[i]);
  return results;
}

ValueIds importRecurrent(NodeImport& in) {
  using namespace recurrent;
  for (const int input : {kInput, kHidden, kCell}) in.assumeRank(input, 3);
  in.assumeRank(kLengths, 1);
  declineUnless(in.inputCount() <= kPeepholes + 1 && in.rank(kRecurrence) == 3);
  return importLayer(in, lowerCase(in.kind()), in.inputs());
}

/// The floats for codes [directions, columns, rows], with their rows first. The scale is at
/// `scaleInput` and the zero point after it; each has an entry for a direction, or for each row.
ValueId dequantizedGates(NodeImport& in, int input, int scaleInput) {
  const Tensor* codes = in.constant(input);
  const Tensor* scale = in.constant(scaleInput);
  const Tensor* zero = in.constant(scaleInput + 1);
  declineUnless(codes != nullptr && scale != nullptr && zero != nullptr && codes->rank() == 3 &&
                codes->size() > 0);
  const Ints shape = permuted(codes->shape(), Ints{0, 2, 1});
  for (const Tensor* parameter : {scale, zero})
    declineUnless(parameter->size() == shape[0] || parameter->size() == shape[0] * shape[1]);
  const auto fill = [codes = *codes, scale = *scale, zero = *zero](std::span<std::byte> out) {
    std::vector<float> values = codes.transposed({0, 2, 1}).values<float>();
    const std::vector<float> scales = scale.values<float>();
    const std::vector<float> zeros = zero.values<float>();
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = (values[i] - zeros[i / (values.size() / zeros.size())]) *
                  scales[i / (values.size() / scales.size())];
    }
    std::ranges::copy(std::as_bytes(std::span(values)), out.begin());
  };
  return in.builder().constant(Tensor::deferred(DType::F32, shape, fill));
}

// The kernel also rounds the input and each hidden state, over as much of the batch as one of its
// threads takes. No graph can follow that.
ValueIds defineQuantizedLstm(NodeImport& in) {
  using namespace recurrent;
  constexpr int kWeightsScale = kPeepholes + 1;
  constexpr int kRecurrenceScale = kWeightsScale + 2;
  ValueIds operands = in.inputs();
  operands.resize(kWeightsScale, ValueId::None);
  operands[kWeights] = dequantizedGates(in, kWeights, kWeightsScale);
  operands[kRecurrence] = dequantizedGates(in, kRecurrence, kRecurrenceScale);
  return importLayer(in, "lstm", operands);
}

std::vector<recurrent::Activation> allActivations(const Op& op) {
  std::vector<recurrent::Activation> all;
  for (int direction = 0; direction < recurrent::directionCount(op); ++direction)
    std::ranges::copy(recurrent::activationsOf(op, direction), std::back_inserter(all));
  return all;
}

void exportActivations(const Op& op, Attributes& attributes) {
  if (!op.attributes.has("activations")) return;
  Strings names;
  std::array<Floats, 2> lists;
  for (const auto& [name, alpha, beta] : allActivations(op)) {
    const ActivationSpelling& spelling = *activationNamed(name);
    names.emplace_back(spelling.onnx);
    for (int i = 0; i < (op.is("rnn") ? 2 : spelling.parameters); ++i)
      lists[i].push_back(i == 0 ? alpha : beta);
  }
  attributes.set("activations", names);
  for (size_t i = 0; i < lists.size(); ++i) {
    if (!lists[i].empty()) attributes.set(kParameterLists[i], lists[i]);
  }
}

void recurrentLimits(NodeLimits& limits) {
  const Op& op = limits.op();
  const bool hasActivations =
      std::ranges::all_of(allActivations(op), [](const recurrent::Activation& activation) {
        return activationNamed(activation.name) != nullptr;
      });
  limits.require(hasActivations && !op.has(recurrent::kGains) && !op.has(recurrent::kProjection) &&
                     !op.attributes.has("cell_clip") && recurrent::unitsOf(op).isStatic(),
                 "gates", "ONNX's recurrent ops have no such gates");
}

Spelling recurrentSpelling(const char* kind) {
  const auto write = [kind](NodeExport& out) {
    const Op& op = out.op();
    Attributes attributes = givenAttributes(op, {{"direction", "direction"},
                                                 {"clip", "clip"},
                                                 {"input_forget", "coupled"},
                                                 {"linear_before_reset", "reset_after"}});
    attributes.set("hidden_size", recurrent::unitsOf(op).value());
    exportActivations(op, attributes);
    return out.emit(kind, out.operands(), attributes);
  };
  return {.write = write, .sinceOpset = 7, .limits = recurrentLimits};
}

}  // namespace

void addRecurrentMappings(Mappings& table) {
  for (const char* kind : {"GRU", "LSTM", "RNN"}) {
    table.imports[kind] = importRecurrent;
    table.exports[lowerCase(kind)] = recurrentSpelling(kind);
  }
  const std::string quantized = "com.microsoft:DynamicQuantizeLSTM";
  table.definitions[quantized] = defineQuantizedLstm;
  table.caveats[quantized] =
      "DynamicQuantizeLSTM runs in float on its dequantized weights, and does not round its input "
      "and state to 8 bits as the source does";
}

}  // namespace reaxis::onnx
