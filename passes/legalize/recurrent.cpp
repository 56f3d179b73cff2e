// A recurrent layer as a scan, or unrolled. In both, the input's product with its weights is taken
// for all steps at once, which leaves only the state's product to each step.
#include "core/ops/recurrent.h"

#include "core/eval/fold.h"
#include "core/support/permutation.h"
#include "passes/legalize/decomposition.h"
#include "passes/legalize/part_order.h"

namespace reaxis::legalization {
namespace {

using Expressions = std::vector<Expression>;

Expression applyActivation(Expression x, const recurrent::Activation& activation) {
  const auto& [name, alpha, beta] = activation;
  if (name == "affine") return x * alpha + beta;
  if (name == "scaled_tanh") return (x * beta).apply("tanh") * alpha;
  if (name == "clip") return x.apply("clip", {x.number(alpha), x.number(beta)});
  Attributes attributes;
  if (builtInOp(name).findAttribute("alpha") != nullptr) attributes.set("alpha", alpha);
  if (builtInOp(name).findAttribute("beta") != nullptr) attributes.set("beta", beta);
  return x.apply(name, {}, attributes);
}

/// One direction of a layer. Its constructor adds what all steps share.
class RecurrentSteps {
 public:
  RecurrentSteps(const Original& op, int direction)
      : op_(op),
        direction_(direction),
        units_(recurrent::unitsOf(op)),
        rows_(units_ * recurrent::gateCount(op)),
        activations_(recurrent::activationsOf(op, direction)) {
    using namespace recurrent;
    const Expression recurrence = own(kRecurrence);
    const bool resetsState = op.is("gru") && !op.flag("reset_after");
    recurrence_ = resetsState ? part(recurrence, 0, units_ * kNewGate) : recurrence;
    if (resetsState) resetRecurrence_ = part(recurrence, units_ * kNewGate, units_);
    const ValueId bias = op.has(kBiases) ? shareOutBiases() : ValueId::None;
    const ValueId weights = own(kWeights);
    sequences_.push_back(op.x().apply("matmul", {weights, bias}, {{"transpose_b", true}}));
    if (op.has(kLengths)) {
      const Expression positions = op.x().positions(0, op.shape(kInput)[0]);
      sequences_.push_back(positions < lengths());
    }
    if (op.has(kPeepholes)) peepholes_ = perGate(own(kPeepholes), kCellGate);
    if (op.has(kGains)) gains_ = perGate(own(kGains), gateCount(op));
    if (op.has(kProjection)) projection_ = own(kProjection);
    if (op.has(kProjectionBias)) projectionBias_ = own(kProjectionBias);
  }

  bool runsBackwards() const { return recurrent::runsBackwards(op_, direction_); }

  /// The input's share of the gates, and where a step lies within its sequence's length.
  const Expressions& sequences() const { return sequences_; }

  /// The hidden state, and the cell of an lstm.
  Expressions initialState() const {
    Expressions state;
    for (int i = 1; i < std::ssize(op_.results); ++i) {
      const Dims shape(op_.results[i].shape.begin() + 1, op_.results[i].shape.end());
      const int operand = recurrent::kHidden + i - 1;
      state.push_back(op_.has(operand)
                          ? own(operand).reshaped(shape)
                          : folded(op_.x().number(0).apply("expand", {}, {{"shape", shape}})));
    }
    return state;
  }

  /// Advances `state` by one slice of each sequence, and gives the step's output.
  Expression step(const Expressions& slices, Expressions& state) const {
    const Expressions before = state;
    if (op_.is("gru")) {
      state[0] = stepGru(slices[0], state[0]);
    } else {
      const Expression sums = slices[0] + times(state[0], recurrence_);
      state = op_.is("lstm") ? stepLstm(sums, state[1]) : Expressions{activated(sums, 0)};
    }
    if (slices.size() == 1) return state[0];
    const Expression output = where(slices[1], state[0], state[0].number(0));
    for (size_t i = 0; i < state.size(); ++i) state[i] = where(slices[1], state[i], before[i]);
    return output;
  }

  /// This direction's part of each of the op's results.
  Expressions results(Expression outputs, const Expressions& state) const {
    Dims shape = op_.result().shape;
    shape[1] = 1;
    Expressions all = {outputs.reshaped(shape)};
    for (Expression last : state) {
      if (op_.has(recurrent::kLengths)) {
        const Expression hasSteps = lengths() > 0;
        last = where(hasSteps, last, last.number(0));
      }
      all.push_back(last.unsqueezed(0));
    }
    return all;
  }

 private:
  /// Weights have to be constants at once, so that a step's price is that of what will run.
  Expression folded(Expression x) const {
    constexpr int64_t kGrowthLimit = 1 << 16;
    const Graph& graph = op_.builder.graph();
    const NodeId producer = graph[ValueId(x)].producer;
    const Replacement constant = producer == NodeId::None
                                     ? std::nullopt
                                     : foldNode(op_.builder, graph[producer], kGrowthLimit);
    return constant ? x.with(constant->front()) : x;
  }

  Expression part(Expression x, const Dim& first, const Dim& count) const {
    return folded(x.sliced(0, first, count));
  }

  Expression own(int operand) const {
    const Dims& shape = op_.shape(operand);
    return part(op_.operand(operand), direction_, 1).reshaped({shape.begin() + 1, shape.end()});
  }

  ValueIds perGate(Expression list, int count) const {
    ValueIds parts;
    for (int gate = 0; gate < count; ++gate) parts.push_back(part(list, units_ * gate, units_));
    return parts;
  }

  Expression lengths() const { return op_.operand(recurrent::kLengths).unsqueezed(1); }

  /// Keeps the biases that a step has to add, and gives the others.
  ValueId shareOutBiases() {
    const Expression biases = own(recurrent::kBiases);
    const Expression ofInput = part(biases, 0, rows_);
    const Expression ofState = part(biases, rows_, rows_);
    if (op_.is("gru") && op_.flag("reset_after")) {
      recurrentBias_ = ofState;
      return ofInput;
    }
    const Expression sum = folded(ofInput + ofState);
    if (!op_.has(recurrent::kGains)) return sum;
    normBiases_ = perGate(sum, recurrent::gateCount(op_));
    return ValueId::None;
  }

  static Expression times(Expression x, ValueId weights, ValueId bias = ValueId::None) {
    return x.apply("matmul", {weights, bias}, {{"transpose_b", true}});
  }

  Expressions gatesOf(Expression sums, int count) const {
    const Expression first = sums.apply("split", {}, {{"axis", 1}, {"sizes", Dims(count, units_)}});
    const Graph& graph = op_.builder.graph();
    Expressions gates;
    for (ValueId gate : graph[graph[ValueId(first)].producer].results)
      gates.push_back(sums.with(gate));
    return gates;
  }

  Expression clipped(Expression x, const char* attribute) const {
    if (!op_.attributes.has(attribute)) return x;
    return x.apply("clip", {x.number(-op_.real(attribute)), x.number(op_.real(attribute))});
  }

  Expression activated(Expression sum, int activation) const {
    return applyActivation(clipped(sum, "clip"), activations_[activation]);
  }

  Expressions stepLstm(Expression sums, Expression cell) const {
    using namespace recurrent;
    const Expressions gates = gatesOf(sums, 4);
    const auto gate = [&](int index) {
      Expression sum = gates[index];
      if (index < std::ssize(peepholes_)) sum = sum + cell * cell.with(peepholes_[index]);
      if (!gains_.empty()) {
        const ValueId bias = normBiases_.empty() ? ValueId::None : normBiases_[index];
        sum = sum.apply("normalize", {gains_[index], bias},
                        {{"kind", "standard"}, {"axes", Ints{1}}, {"epsilon", kNormEpsilon}});
      }
      return activated(sum, index == kCellGate ? 1 : 0);
    };
    const Expression input = gate(kInputGate);
    const Expression forget = op_.flag("coupled") ? 1 - input : gate(kForgetGate);
    cell = clipped(forget * cell + input * gate(kCellGate), "cell_clip");
    const Expression output = gate(kOutputGate) * applyActivation(cell, activations_[2]);
    if (projection_ == ValueId::None) return {output, cell};
    return {clipped(times(output, projection_, projectionBias_), "projection_clip"), cell};
  }

  Expression stepGru(Expression sums, Expression hidden) const {
    using namespace recurrent;
    const bool resetsAfter = op_.flag("reset_after");
    const Expressions gates = gatesOf(sums, 3);
    const Expressions fedBack =
        gatesOf(times(hidden, recurrence_, recurrentBias_), resetsAfter ? 3 : 2);
    const Expression update = activated(gates[kUpdateGate] + fedBack[kUpdateGate], 0);
    const Expression reset = activated(gates[kResetGate] + fedBack[kResetGate], 0);
    const Expression kept =
        resetsAfter ? reset * fedBack[kNewGate] : times(reset * hidden, resetRecurrence_);
    return (1 - update) * activated(gates[kNewGate] + kept, 1) + update * hidden;
  }

  const Original& op_;
  int direction_;
  Dim units_, rows_;
  std::vector<recurrent::Activation> activations_;
  Expressions sequences_;
  ValueId recurrence_ = ValueId::None, resetRecurrence_ = ValueId::None;
  ValueId recurrentBias_ = ValueId::None;
  ValueId projection_ = ValueId::None, projectionBias_ = ValueId::None;
  ValueIds peepholes_, gains_, normBiases_;
};

Expressions scanSteps(const Original& op, const RecurrentSteps& steps) {
  Graph& graph = op.builder.graph();
  Builder body(graph, graph.addRegion());
  Node scan = {.def = &builtInOp("scan"), .regions = {body.region()}};
  Expressions state, slices;
  for (const Expression& initial : steps.initialState()) {
    scan.operands.push_back(initial);
    state.emplace_back(body, body.input("", {initial.type().dtype, initial.shape()}));
  }
  for (const Expression& sequence : steps.sequences()) {
    scan.operands.push_back(sequence);
    const Dims shape(sequence.shape().begin() + 1, sequence.shape().end());
    slices.emplace_back(body, body.input("", {sequence.type().dtype, shape}));
  }
  const Expressions before = state;
  const Expression output = steps.step(slices, state);
  for (size_t i = 0; i < state.size(); ++i) body.output("", state[i].reshaped(before[i].shape()));
  body.output("", output);
  orderParts(body, 0, graph[body.region()].results);
  scan.attributes = {{"scanned", slices.size()}};
  if (steps.runsBackwards()) {
    scan.attributes.set("reversed_inputs", countUp(0, std::ssize(slices)));
    scan.attributes.set("reversed_outputs", Ints{0});
  }
  const ValueIds results = op.builder.insert(std::move(scan));
  for (size_t i = 0; i < state.size(); ++i) state[i] = op.x().with(results[i]);
  return steps.results(op.x().with(results.back()), state);
}

Expressions unrollSteps(const Original& op, const RecurrentSteps& steps) {
  const int64_t count = op.shape(0)[0].value();
  const Dim& batch = op.shape(0)[1];
  // A single sequence lies along one row, since accelerators take a first axis for the batch.
  const bool isOneRow = batch == 1;
  Expressions sequences = steps.sequences();
  if (isOneRow) {
    for (Expression& sequence : sequences)
      sequence = sequence.reshaped({1, product(sequence.shape())});
  }
  Expressions state = steps.initialState();
  ValueIds outputs(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t t = steps.runsBackwards() ? count - 1 - i : i;
    Expressions slices;
    for (size_t s = 0; s < sequences.size(); ++s) {
      const Dim width = steps.sequences()[s].shape()[2];
      slices.push_back(isOneRow ? sequences[s].sliced(1, width * t, width)
                                : sequences[s].sliced(0, t, 1).reshaped({batch, width}));
    }
    outputs[t] = steps.step(slices, state);
  }
  const ValueId all =
      count == 1 ? outputs[0] : op.builder.add("concat", outputs, {{"axis", isOneRow ? 1 : 0}});
  return steps.results(op.x().with(all), state);
}

Replacement runEachDirection(const Original& op,
                             Expressions (*run)(const Original&, const RecurrentSteps&)) {
  const Expressions forwards = run(op, RecurrentSteps(op, 0));
  ValueIds results(forwards.begin(), forwards.end());
  if (recurrent::directionCount(op) == 1) return results;
  const Expressions backwards = run(op, RecurrentSteps(op, 1));
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = forwards[i].apply("concat", {backwards[i]}, {{"axis", i == 0 ? 1 : 0}});
  return results;
}

Replacement recurrentAsScan(const Original& op) { return runEachDirection(op, scanSteps); }

Replacement recurrentUnrolled(const Original& op) {
  constexpr int64_t kMostSteps = 128;
  const Dim& steps = op.shape(0)[0];
  if (!steps.isStatic() || steps == 0 || steps.value() > kMostSteps) return std::nullopt;
  return runEachDirection(op, unrollSteps);
}

}  // namespace

Decompositions recurrentDecompositions() {
  const Strings layers = {"lstm", "gru", "rnn"};
  return {
      {.name = "recurrent-as-scan",
       .ops = layers,
       .lifts = {"op", "steps", "gates"},
       .apply = recurrentAsScan,
       .competes = true},
      {.name = "recurrent-unrolled",
       .ops = layers,
       .lifts = {"op", "steps"},
       .apply = recurrentUnrolled,
       .competes = true},
  };
}

}  // namespace reaxis::legalization
