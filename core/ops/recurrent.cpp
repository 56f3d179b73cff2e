// Recurrent layers: lstm, gru and rnn. They have no axis rule, because every runtime wants the
// steps first and the features last.
#include "core/ops/recurrent.h"

#include <cmath>
#include <map>
#include <sstream>

#include "core/ops/families.h"
#include "core/ops/gemm.h"
#include "core/ops/support.h"

namespace reaxis {
namespace recurrent {
namespace {

using Function = double (*)(double x, double alpha, double beta);

/// As in the op `clip`, which stands for it when a layer is spelled out, a NaN spreads.
double clipped(double x, double low, double high) {
  if (std::isnan(low) || std::isnan(high)) return NAN;
  return std::min(std::max(x, low), high);
}

const std::map<std::string, Function>& activationFunctions() {
  static const std::map<std::string, Function> kFunctions = {
      {"affine", [](double x, double a, double b) { return a * x + b; }},
      {"clip", clipped},
      {"elu", [](double x, double a, double) { return x < 0 ? a * std::expm1(x) : x; }},
      {"hard_sigmoid", [](double x, double a, double b) { return std::clamp(a * x + b, 0., 1.); }},
      {"leaky_relu", [](double x, double a, double) { return x < 0 ? a * x : x; }},
      {"relu", [](double x, double, double) { return x < 0 ? 0 : x; }},
      {"scaled_tanh", [](double x, double a, double b) { return a * std::tanh(b * x); }},
      {"sigmoid", [](double x, double, double) { return 1 / (1 + std::exp(-x)); }},
      {"softplus", [](double x, double,
                      double) { return std::max(x, 0.) + std::log1p(std::exp(-std::abs(x))); }},
      {"softsign", [](double x, double, double) { return x / (1 + std::abs(x)); }},
      {"tanh", [](double x, double, double) { return std::tanh(x); }},
      {"thresholded_relu", [](double x, double a, double) { return x > a ? x : 0; }}};
  return kFunctions;
}

Strings usualActivations(const Op& op) {
  if (op.is("lstm")) return {"sigmoid", "tanh", "tanh"};
  return op.is("gru") ? Strings{"sigmoid", "tanh"} : Strings{"tanh"};
}

Strings activationNames(const Op& op) {
  Strings names;
  std::istringstream words(op.text("activations"));
  for (std::string word; words >> word;) names.push_back(word);
  return names;
}

void canonicalizeLayer(Op& op) {
  Strings usual;
  for (int direction = 0; direction < directionCount(op); ++direction)
    std::ranges::copy(usualActivations(op), std::back_inserter(usual));
  if (activationNames(op) == usual) op.attributes.erase("activations");
  for (const char* name : {"alphas", "betas"}) {
    if (std::ranges::all_of(op.floats(name), [](double value) { return value == 0; }))
      op.attributes.erase(name);
  }
}

void checkActivations(const Op& op) {
  const size_t count = usualActivations(op).size() * directionCount(op);
  const Strings names = activationNames(op);
  for (const size_t found : {names.size(), op.floats("alphas").size(), op.floats("betas").size()})
    check(found == 0 || found == count, "expected {} activations, found {}", count, found);
  for (const std::string& name : names)
    check(activationFunctions().contains(name), "unknown activation '{}'", name);
}

Types inferLayer(const Op& op) {
  for (const int operand : {kInput, kWeights, kRecurrence}) checkRank(op, operand, 3);
  checkRank(op, kProjection, 3);
  checkActivations(op);
  const DType dtype = commonDType(op, kInput, kRecurrence + 1);
  check(isFloat(dtype) || dtype == DType::Unknown, "expected floats, found {}", dtype);
  const Dim directions = directionCount(op);
  const Dim& batch = op.shape(kInput)[1];
  const Dim units = unitsOf(op);
  const Dim rows = units * gateCount(op);
  const Dim& outputs = op.shape(kRecurrence)[2];
  const std::vector<Dims> shapes = {op.shape(kInput),
                                    {directions, rows, op.shape(kInput)[2]},
                                    {directions, rows, outputs},
                                    {directions, rows * 2},
                                    {batch},
                                    {directions, batch, outputs},
                                    {directions, batch, units},
                                    {directions, units * 3},
                                    {directions, rows},
                                    {directions, outputs, units},
                                    {directions, outputs}};
  for (int i = kWeights; i < op.operandCount(); ++i) {
    if (!op.has(i)) continue;
    checkDType(op, i, i == kLengths ? DType::I32 : dtype);
    check(std::ranges::equal(op.shape(i), shapes[i], std::not_fn(provedDifferent)),
          "expected `{}` to have the shape {}, found {}", op.def->operands[i].name, shapes[i],
          op.shape(i));
  }
  check(op.has(kProjection) || !op.has(kProjectionBias), "expected a projection for its bias");
  Types results = {{dtype, {op.shape(kInput)[0], directions, batch, outputs}},
                   {dtype, shapes[kHidden]}};
  if (op.is("lstm")) results.push_back({dtype, shapes[kCell]});
  return results;
}

/// One direction of a layer, which takes one sequence of the batch a step at a time.
class LayerEvaluation {
 public:
  LayerEvaluation(const Op& op, int direction)
      : op_(op),
        direction_(direction),
        units_(unitsOf(op).value()),
        rows_(units_ * gateCount(op)),
        activations_(activationsOf(op, direction)),
        weights_(own(kWeights)),
        recurrence_(own(kRecurrence)),
        biases_(own(kBiases, 2 * rows_)),
        peepholes_(own(kPeepholes)),
        gains_(own(kGains)),
        projection_(own(kProjection)),
        projectionBias_(own(kProjectionBias, op.data(kRecurrence).shape()[2])) {}

  /// This direction's part of an operand, or else `count` zeros.
  Floats own(int operand, int64_t count = 0) const {
    if (!op_.has(operand)) return Floats(count);
    const Floats all = op_.data(operand).values<double>();
    const int64_t size = std::ssize(all) / directionCount(op_);
    return {all.begin() + direction_ * size, all.begin() + (direction_ + 1) * size};
  }

  void step(std::span<const double> x, std::span<double> hidden, std::span<double> cell) const {
    Floats sums = times(weights_, rows_, x);
    const Floats fedBack = times(recurrence_, rows_, hidden);
    if (op_.is("gru")) return stepGru(sums, fedBack, hidden);
    std::ranges::transform(sums, fedBack, sums.begin(), std::plus<>());
    if (op_.is("lstm")) return stepLstm(sums, hidden, cell);
    std::ranges::copy(gate(sums, 0, 0), hidden.begin());
  }

 private:
  static Floats times(std::span<const double> matrix, int64_t rows, std::span<const double> x) {
    Floats y(rows);
    if (rows > 0 && !x.empty())
      multiplyMatrices(matrix.data(), x.data(), y.data(), rows, std::ssize(x), 1);
    return y;
  }

  void clip(Floats& values, const char* attribute) const {
    if (!op_.attributes.has(attribute)) return;
    const double limit = op_.real(attribute);
    for (double& value : values) value = clipped(value, -limit, limit);
  }

  Floats activated(Floats values, int activation) const {
    const auto& [name, alpha, beta] = activations_[activation];
    const Function function = activationFunctions().at(name);
    for (double& value : values) value = function(value, alpha, beta);
    return values;
  }

  void normalize(Floats& values, int64_t first) const {
    const auto count = static_cast<double>(units_);
    double mean = 0;
    double variance = 0;
    for (double value : values) mean += value / count;
    for (double value : values) variance += (value - mean) * (value - mean) / count;
    for (int64_t i = 0; i < units_; ++i)
      values[i] = (values[i] - mean) / std::sqrt(variance + kNormEpsilon) * gains_[first + i];
  }

  Floats gate(const Floats& sums, int index, int activation,
              std::span<const double> cell = {}) const {
    const int64_t first = index * units_;
    Floats values(sums.begin() + first, sums.begin() + first + units_);
    for (size_t i = 0; i < cell.size() && !peepholes_.empty(); ++i)
      values[i] += peepholes_[first + i] * cell[i];
    if (!gains_.empty()) normalize(values, first);
    for (int64_t i = 0; i < units_; ++i)
      values[i] += biases_[first + i] + biases_[rows_ + first + i];
    clip(values, "clip");
    return activated(std::move(values), activation);
  }

  void stepLstm(const Floats& sums, std::span<double> hidden, std::span<double> cell) const {
    const Floats input = gate(sums, kInputGate, 0, cell);
    const Floats forget = gate(sums, kForgetGate, 0, cell);
    Floats next = gate(sums, kCellGate, 1);
    const bool isCoupled = op_.flag("coupled");
    for (int64_t i = 0; i < units_; ++i)
      next[i] = (isCoupled ? 1 - input[i] : forget[i]) * cell[i] + input[i] * next[i];
    clip(next, "cell_clip");
    std::ranges::copy(next, cell.begin());
    Floats output = gate(sums, kOutputGate, 0, cell);
    std::ranges::transform(output, activated(next, 2), output.begin(), std::multiplies<>());
    if (op_.has(kProjection)) {
      output = times(projection_, std::ssize(hidden), output);
      std::ranges::transform(output, projectionBias_, output.begin(), std::plus<>());
      clip(output, "projection_clip");
    }
    std::ranges::copy(output, hidden.begin());
  }

  void stepGru(Floats sums, Floats fedBack, std::span<double> hidden) const {
    const int64_t first = kNewGate * units_;
    for (int64_t i = 0; i < first; ++i) sums[i] += fedBack[i];
    const Floats update = gate(sums, kUpdateGate, 0);
    Floats reset = gate(sums, kResetGate, 0);
    if (op_.flag("reset_after")) {
      for (int64_t i = 0; i < units_; ++i) {
        // gate() adds the whole bias, of which only the share that the reset leaves is due.
        const double bias = biases_[rows_ + first + i];
        sums[first + i] += reset[i] * (fedBack[first + i] + bias) - bias;
      }
    } else {
      std::ranges::transform(reset, hidden, reset.begin(), std::multiplies<>());
      fedBack = times(recurrence_, rows_, reset);
      for (int64_t i = first; i < rows_; ++i) sums[i] += fedBack[i];
    }
    const Floats next = gate(sums, kNewGate, 1);
    for (int64_t i = 0; i < units_; ++i)
      hidden[i] = (1 - update[i]) * next[i] + update[i] * hidden[i];
  }

  const Op& op_;
  int direction_;
  int64_t units_, rows_;
  std::vector<Activation> activations_;
  Floats weights_, recurrence_, biases_, peepholes_, gains_, projection_, projectionBias_;
};

Tensors evaluateLayer(const Op& op) {
  const Ints shape = resultShape(op);
  const int64_t steps = shape[0], directions = shape[1], batch = shape[2], outputs = shape[3];
  const int64_t features = op.data(kInput).shape()[2];
  const int64_t units = unitsOf(op).value();
  const Floats x = op.data(kInput).values<double>();
  const Ints lengths = op.has(kLengths) ? op.data(kLengths).values<int64_t>() : Ints(batch, steps);
  std::vector<Floats> values = {Floats(steps * directions * batch * outputs), {}, {}};
  for (int direction = 0; direction < directions; ++direction) {
    const LayerEvaluation layer(op, direction);
    Floats hiddens = layer.own(kHidden, batch * outputs);
    Floats cells = layer.own(kCell, batch * units);
    for (int64_t b = 0; b < batch; ++b) {
      check(lengths[b] >= 0 && lengths[b] <= steps, "expected a length of 0 to {}, found {}", steps,
            lengths[b]);
      const std::span hidden = std::span(hiddens).subspan(b * outputs, outputs);
      const std::span cell = std::span(cells).subspan(b * units, units);
      for (int64_t i = 0; i < lengths[b]; ++i) {
        const int64_t t = runsBackwards(op, direction) ? lengths[b] - 1 - i : i;
        layer.step(std::span(x).subspan((t * batch + b) * features, features), hidden, cell);
        std::ranges::copy(hidden,
                          values[0].begin() + ((t * directions + direction) * batch + b) * outputs);
      }
      // As in ONNX Runtime.
      if (!op.has(kLengths) || lengths[b] > 0) continue;
      std::ranges::fill(hidden, 0);
      std::ranges::fill(cell, 0);
    }
    values[1].insert(values[1].end(), hiddens.begin(), hiddens.end());
    values[2].insert(values[2].end(), cells.begin(), cells.end());
  }
  Tensors results;
  for (int i = 0; i < std::ssize(op.results); ++i)
    results.push_back(Tensor::of(op.results[i].dtype, resultShape(op, i), values[i]));
  return results;
}

double workOfLayer(const Op& op) {
  const auto count = [](const Dim& extent) { return static_cast<double>(extent.value()); };
  return count(op.shape(kInput)[0]) * count(op.shape(kInput)[1]) *
         (1 + count(product(op.shape(kWeights))) + count(product(op.shape(kRecurrence))));
}

AttributeDef limitNamed(const char* name) {
  return {.name = name, .kind = Kind::Float, .optional = true};
}

OpDef layerNamed(const char* name, const char* summary, const Strings& moreOperands,
                 const std::vector<AttributeDef>& moreAttributes) {
  OpDef def = {
      .name = name,
      .summary = summary,
      .operands = {{"x"}, {"weights"}, {"recurrence"}},
      .attributes = {AttributeDef::choice("direction", {"forward", "reverse", "bidirectional"}),
                     {"activations", Kind::String, ""},
                     {"alphas", Kind::Floats, Floats{}},
                     {"betas", Kind::Floats, Floats{}},
                     limitNamed("clip")},
      .canonicalize = canonicalizeLayer,
      .infer = inferLayer,
      .evaluate = evaluateLayer,
      .traits = withTraits({.work = workOfLayer}),
  };
  for (const Strings& names : {Strings{"biases", "lengths", "hidden"}, moreOperands}) {
    for (const std::string& operand : names) def.operands.push_back({operand, Arity::Optional});
  }
  def.attributes.insert(def.attributes.end(), moreAttributes.begin(), moreAttributes.end());
  return def;
}

}  // namespace

int gateCount(const Op& op) {
  if (op.is("lstm")) return 4;
  return op.is("gru") ? 3 : 1;
}

int directionCount(const Op& op) { return op.text("direction") == "bidirectional" ? 2 : 1; }

bool runsBackwards(const Op& op, int direction) {
  return direction == 1 || op.text("direction") == "reverse";
}

Dim unitsOf(const Op& op) { return op.shape(op.has(kProjection) ? kProjection : kRecurrence)[2]; }

std::vector<Activation> activationsOf(const Op& op, int direction) {
  const Strings given = activationNames(op);
  const Floats alphas = op.floats("alphas");
  const Floats betas = op.floats("betas");
  const Strings usual = usualActivations(op);
  std::vector<Activation> activations;
  for (size_t i = 0; i < usual.size(); ++i) {
    const size_t at = direction * usual.size() + i;
    activations.push_back({given.empty() ? usual[i] : given[at], alphas.empty() ? 0 : alphas[at],
                           betas.empty() ? 0 : betas[at]});
  }
  return activations;
}

void setActivations(const std::vector<Activation>& activations, Attributes& attributes) {
  std::string names;
  Floats alphas, betas;
  for (const Activation& activation : activations) {
    names += (names.empty() ? "" : " ") + activation.name;
    alphas.push_back(activation.alpha);
    betas.push_back(activation.beta);
  }
  attributes.set("activations", names);
  attributes.set("alphas", alphas);
  attributes.set("betas", betas);
}

}  // namespace recurrent

void addRecurrentOps(OpDefs& ops) {
  using recurrent::layerNamed;
  using recurrent::limitNamed;
  ops.push_back(layerNamed("rnn",
                           "ONNX's RNN along the first axis of x. It gives the hidden state after "
                           "each step, and the last one.",
                           {}, {}));
  ops.push_back(layerNamed("gru",
                           "ONNX's GRU, with the results of `rnn`. `reset_after` applies the reset "
                           "gate to the recurrent product, not to the state.",
                           {}, {{"reset_after", Kind::Bool, false}}));
  ops.push_back(layerNamed(
      "lstm",
      "ONNX's LSTM, with the results of `rnn` and the last cell. With `gains`, each gate is "
      "normalised before its bias is added.",
      {"cell", "peepholes", "gains", "projection", "projection_bias"},
      {{"coupled", Kind::Bool, false}, limitNamed("cell_clip"), limitNamed("projection_clip")}));
}

}  // namespace reaxis
