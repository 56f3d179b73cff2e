// IF and WHILE. Subgraphs see nothing around them, so what a region reads from outside becomes a
// further input.
#include "core/ops/support.h"
#include "frontends/tflite/export/exporter.h"

namespace reaxis::tflite {
namespace {

/// The state of a WHILE is: the number of the iteration, whether to go on, the carried values, the
/// stacks of results so far, and what is captured. WHILE fails on a tensor without elements, so
/// each stack starts with a row that is dropped at the end.
class LoopWriter {
 public:
  LoopWriter(RegionExporter& outer, const Node& node)
      : outer_(outer),
        node_(node),
        op_(outer.graph().op(node)),
        region_(outer.graph()[node.regions[0]]),
        isScan_(node.is("scan")),
        firstCarried_(isScan_ ? 0 : kControls),
        carried_(static_cast<int>(std::ssize(region_.arguments) -
                                  (isScan_ ? op_.integer("scanned") : kControls))),
        results_(op_.results),
        captures_{outer.out()} {}

  TensorIds write() {
    Emitter& out = outer_.out();
    TensorIds state = initialState();
    RegionExporter condition(outer_, captures_);
    RegionExporter body(outer_, captures_);
    writeCondition(condition.out(), stateInputs(condition.out(), state));
    writeBody(body, stateInputs(body.out(), state));
    for (TensorId captured : TensorIds(captures_.tensors)) {
      state.push_back(captured);
      const TensorId inner = body.out().capture(captured);
      body.out().subgraph().outputs.push_back(inner);
    }
    const TensorIds outputs =
        out.emitMany("WHILE", state, stateTypes(state),
                     {"WhileOptions",
                      {{"cond_subgraph_index", condition.finishSubgraph("while_condition")},
                       {"body_subgraph_index", body.finishSubgraph("while_body")}}});
    for (size_t i = 0; i < state.size(); ++i)
      out.info(outputs[i]).quantization = out.info(state[i]).quantization;
    TensorIds results(outputs.begin() + kControls,
                      outputs.begin() + kControls + std::ssize(results_));
    for (int i = carried_; i < std::ssize(results); ++i) results[i] = finishStack(results[i], i);
    return results;
  }

 private:
  static constexpr int kControls = 2;

  ValueId yielded(int result) const { return region_.results[result + (isScan_ ? 0 : 1)]; }

  TensorId scalarOperand(int operand) {
    return outer_.out().reshape(outer_.tensorOf(node_.operands[operand]), {});
  }

  TensorIds initialState() {
    Emitter& out = outer_.out();
    const bool hasCondition = !isScan_ && op_.has(1);
    TensorIds state = {out.scalar(DType::I64, 0),
                       hasCondition ? scalarOperand(1) : out.scalar(DType::Bool, 1)};
    for (int i = 0; i < carried_; ++i)
      state.push_back(outer_.plainTensorOf(node_.operands[firstCarried_ + i]));
    for (int i = carried_; i < std::ssize(results_); ++i) {
      Type row = outer_.graph()[yielded(i)].type;
      row.shape.insert(row.shape.begin(), 1);
      const TensorId shape = withContext([] { return "what it stacks has no shape ahead of time"; },
                                         [&] { return out.ints(row.shape); });
      state.push_back(out.emit("BROADCAST_TO", {out.scalar(row.dtype, 0), shape}, row));
    }
    return state;
  }

  std::vector<Type> stateTypes(const TensorIds& state) const {
    std::vector<Type> types;
    for (TensorId tensor : state) types.push_back(outer_.out().type(tensor));
    std::ranges::copy(results_, types.begin() + kControls);
    for (int i = carried_; i < std::ssize(results_); ++i)
      types[kControls + i].shape[0] = Dim::unknown();
    return types;
  }

  TensorIds stateInputs(Emitter& out, const TensorIds& state) const {
    TensorIds inputs;
    for (const Type& type : stateTypes(state)) inputs.push_back(out.input(type));
    return inputs;
  }

  /// As a tensor of the subgraph around the loop.
  TensorId tripCount() {
    Emitter& out = outer_.out();
    if (!isScan_) return op_.has(0) ? out.cast(scalarOperand(0), DType::I64) : kNoTensor;
    return out.reshape(out.cast(out.ints(Dims{op_.shape(carried_)[0]}), DType::I64), {});
  }

  void writeCondition(Emitter& out, const TensorIds& state) {
    const TensorId trips = tripCount();
    const TensorId goesOn =
        trips == kNoTensor
            ? out.copy(state[1])
            : out.binary("LOGICAL_AND", state[1],
                         out.broadcasting("LESS", {state[0], out.capture(trips)}, DType::Bool));
    out.subgraph().outputs = {goesOn};
  }

  void bindScannedSlices(RegionExporter& body, TensorId trip) {
    Emitter& out = body.out();
    for (int i = carried_; i < op_.operandCount(); ++i) {
      TensorId index = trip;
      if (contains(op_.ints("reversed_inputs"), i - carried_)) {
        const TensorId last =
            out.binary("SUB", out.capture(tripCount()), out.scalar(DType::I64, 1));
        index = out.binary("SUB", last, trip);
      }
      const ValueId slice = region_.arguments[i];
      body.bind(slice, out.emit("GATHER", {body.plainTensorOf(node_.operands[i]), index},
                                body.graph()[slice].type, {"GatherOptions"}));
    }
  }

  void writeBody(RegionExporter& body, const TensorIds& state) {
    Emitter& out = body.out();
    for (int i = 0; i < firstCarried_; ++i) {
      const ValueId control = region_.arguments[i];
      body.bind(control, out.reshape(state[i], body.graph()[control].type.shape));
    }
    for (int i = 0; i < carried_; ++i)
      body.bind(region_.arguments[firstCarried_ + i], state[kControls + i]);
    if (isScan_) bindScannedSlices(body, state[0]);
    body.writeNodes(region_);

    body.addOutput(out.binary("ADD", state[0], out.scalar(DType::I64, 1)));
    body.addOutput(isScan_ ? state[1] : out.reshape(body.tensorOf(region_.results[0]), {}));
    for (int i = 0; i < std::ssize(results_); ++i) {
      const TensorId value = body.plainTensorOf(yielded(i));
      body.addOutput(i < carried_ ? value : stacked(out, state[kControls + i], value));
    }
  }

  static TensorId stacked(Emitter& out, TensorId stack, TensorId slice) {
    Dims shape = out.shape(slice);
    shape.insert(shape.begin(), 1);
    return out.concat({stack, out.reshape(slice, shape)}, 0);
  }

  TensorId finishStack(TensorId stack, int result) {
    Emitter& out = outer_.out();
    const Type& type = results_[result];
    Ints start(type.rank());
    start[0] = 1;
    const TensorId rows =
        out.emit("SLICE", {stack, out.ints(start), out.ints(Ints(type.rank(), -1))}, type);
    if (!isScan_ || !contains(op_.ints("reversed_outputs"), result - carried_)) return rows;
    return out.emit("REVERSE_V2", {rows, out.ints(Ints{0})}, type);
  }

  RegionExporter& outer_;
  const Node& node_;
  Op op_;
  const Region& region_;
  bool isScan_;
  int firstCarried_, carried_;
  std::vector<Type> results_;
  Captures captures_;
};

// IF points a branch's outputs at its own memory. One that was computed while the branch was
// planned is then lost, and the runtime may free that memory twice.
void addBranchOutput(RegionExporter& branch, TensorId tensor) {
  Emitter& out = branch.out();
  branch.addOutput(out.isForeknown(tensor) ? out.copyInEachRun(tensor) : tensor);
}

}  // namespace

TensorIds writeIf(RegionExporter& outer, const Node& node) {
  Captures captures{outer.out()};
  std::array branches = {RegionExporter(outer, captures), RegionExporter(outer, captures)};
  for (size_t i = 0; i < branches.size(); ++i)
    branches[i].writeNodes(outer.graph()[node.regions[i]]);
  const std::vector<Type> results = outer.graph().op(node).results;
  for (size_t i = 0; i < branches.size(); ++i) {
    for (ValueId result : outer.graph()[node.regions[i]].results)
      addBranchOutput(branches[i], branches[i].plainTensorOf(result));
  }
  TensorIds inputs = captures.tensors;
  inputs.insert(inputs.begin(), outer.tensorOf(node.operands[0]));
  return outer.out().emitMany("IF", inputs, results,
                              {"IfOptions",
                               {{"then_subgraph_index", branches[0].finishSubgraph("then")},
                                {"else_subgraph_index", branches[1].finishSubgraph("else")}}});
}

TensorIds writeLoop(RegionExporter& outer, const Node& node) {
  return LoopWriter(outer, node).write();
}

}  // namespace reaxis::tflite
