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

ValueIds importRecurrent(NodeImport& in) {
  using namespace recurrent;
  for (const int input : {kInput, kHidden, kCell}) in.assumeRank(input, 3);
  in.assumeRank(kLengths, 1);
  declineUnless(in.inputCount() <= kPeepholes + 1 && in.rank(kRecurrence) == 3 &&
                isFloat(in.dtype(kInput)));
  const Dim units = in.shape(kRecurrence)[2];
  declineUnless(units.isStatic() && units == in.integer("hidden_size", units.value()));
  Attributes attributes;
  in.copy("direction", attributes, "direction");
  in.copy("clip", attributes, "clip");
  importActivations(in, attributes);
  if (in.kind() == "LSTM") attributes.set("coupled", in.flag("input_forget", false));
  if (in.kind() == "GRU") attributes.set("reset_after", in.flag("linear_before_reset", false));
  ValueIds operands = in.inputs();
  const bool isBatchFirst = in.flag("layout", false);
  const auto swapped = [&](ValueId x) {
    return in.add("transpose", {x}, {{"perm", Ints{1, 0, 2}}});
  };
  for (const int input : {kInput, kHidden, kCell}) {
    if (isBatchFirst && in.has(input)) operands[input] = swapped(operands[input]);
  }
  ValueIds results = in.addAll(lowerCase(in.kind()), operands, attributes);
  if (!isBatchFirst) return results;
  results[0] = in.add("transpose", {results[0]}, {{"perm", Ints{2, 0, 1, 3}}});
  for (size_t i = 1; i < results.size(); ++i) results[i] = swapped(results[i]);
  return results;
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
}

}  // namespace reaxis::onnx
