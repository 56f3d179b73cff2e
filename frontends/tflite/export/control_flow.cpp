#include "frontends/tflite/export/control_flow.h"

#include "core/ops/support.h"
#include "frontends/tflite/export/long_scans.h"
#include "frontends/tflite/operator_table.h"

namespace reaxis::tflite {
namespace {

/// The state of a WHILE is: the number of the iteration, whether to go on, the carried values, the
/// stacks of results so far, and the shapes of the flat ones' rows.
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
        counter_(isScan_ ? DType::I32 : DType::I64),
        results_(op_.results) {}

  TensorIds write() {
    trips_ = tripCount();
    const TensorIds initial = initialState();
    const TensorIds outputs = writeWhile(
        outer_, initial, stateTypes(initial),
        [&](RegionExporter& condition, const TensorIds& state) {
          writeCondition(condition.out(), state);
        },
        [&](RegionExporter& body, const TensorIds& state) { writeBody(body, state); });
    TensorIds results(outputs.begin() + kControls,
                      outputs.begin() + kControls + std::ssize(results_));
    for (int i = carried_; i < std::ssize(results); ++i) results[i] = finishStack(outputs, i);
    return results;
  }

 private:
  static constexpr int kControls = 2;

  /// WHILE fails on a tensor without elements, so a stack that might have none has a spare row, or
  /// a spare element, which is dropped at the end.
  enum class Stack : uint8_t {
    Filled,   ///< It has all its rows from the start, so no tensor is resized while the loop runs.
    Growing,  ///< Each iteration appends a row.
    Flat,     ///< The same as a list of elements, since only the body knows the shape of a row.
  };

  ValueId yielded(int result) const { return region_.results[result + (isScan_ ? 0 : 1)]; }
  const Dim& scanLength() const { return op_.shape(carried_)[0]; }
  Dim filledRows() const { return scanLength() + (provedAtMost(1, scanLength()) ? 0 : 1); }

  bool isReversed(int result) const {
    return isScan_ && contains(op_.ints("reversed_outputs"), result - carried_);
  }

  TensorId scalarOperand(int operand) {
    return outer_.out().reshape(outer_.tensorOf(node_.operands[operand]), {});
  }

  TensorIds initialState() {
    Emitter& out = outer_.out();
    const bool hasCondition = !isScan_ && op_.has(1);
    TensorIds state = {out.scalar(counter_, 0),
                       hasCondition ? scalarOperand(1) : out.scalar(DType::Bool, 1)};
    for (int i = 0; i < carried_; ++i)
      state.push_back(outer_.plainTensorOf(node_.operands[firstCarried_ + i]));
    for (int i = carried_; i < std::ssize(results_); ++i) state.push_back(initialStack(i));
    for (const auto& [result, stack] : stacks_) {
      if (stack != Stack::Flat) continue;
      Dims shape = outer_.graph()[yielded(result)].type.shape;
      for (Dim& extent : shape) extent = extent.isStatic() ? extent : 0;
      rowShapes_[result] = std::ssize(state);
      state.push_back(out.ints(shape));
    }
    return state;
  }

  TensorId initialStack(int result) {
    Emitter& out = outer_.out();
    Type type = outer_.graph()[yielded(result)].type;
    const bool canFill = isScan_ && contains(rowOf("DYNAMIC_UPDATE_SLICE").types, type.dtype);
    stacks_[result] = canFill ? Stack::Filled : Stack::Growing;
    type.shape.insert(type.shape.begin(), canFill ? filledRows() : 1);
    try {
      const TensorId shape = out.ints(type.shape);
      return out.emit("BROADCAST_TO", {out.scalar(type.dtype, 0), shape}, type);
    } catch (const Error&) {
      stacks_[result] = Stack::Flat;
      return out.constant(Tensor::zeros(type.dtype, {1}));
    }
  }

  std::vector<Type> stateTypes(const TensorIds& state) const {
    std::vector<Type> types;
    for (TensorId tensor : state) types.push_back(outer_.out().type(tensor));
    std::copy_n(results_.begin(), carried_, types.begin() + kControls);
    for (const auto& [result, stack] : stacks_) {
      if (stack != Stack::Filled) types[kControls + result].shape[0] = Dim::unknown();
    }
    return types;
  }

  /// As a tensor of the subgraph around the loop.
  TensorId tripCount() {
    Emitter& out = outer_.out();
    if (!isScan_) return op_.has(0) ? out.cast(scalarOperand(0), counter_) : kNoTensor;
    return out.reshape(out.ints(Dims{scanLength()}), {});
  }

  void writeCondition(Emitter& out, const TensorIds& state) const {
    if (trips_ == kNoTensor) {
      out.subgraph().outputs = {out.copy(state[1])};
      return;
    }
    const TensorId isEarly = out.broadcasting("LESS", {state[0], out.capture(trips_)}, DType::Bool);
    out.subgraph().outputs = {isScan_ ? isEarly : out.binary("LOGICAL_AND", state[1], isEarly)};
  }

  /// The row that an iteration of a scan reads or writes. `next` counts this iteration too.
  TensorId rowIndex(Emitter& out, TensorId trip, TensorId next, bool isBackwards) {
    if (!isBackwards) return trip;
    if (backwardRow_ == kNoTensor) backwardRow_ = out.binary("SUB", out.capture(trips_), next);
    return backwardRow_;
  }

  void bindScannedSlices(RegionExporter& body, TensorId trip, TensorId next) {
    Emitter& out = body.out();
    for (int i = carried_; i < op_.operandCount(); ++i) {
      const TensorId index =
          rowIndex(out, trip, next, contains(op_.ints("reversed_inputs"), i - carried_));
      const ValueId slice = region_.arguments[i];
      body.bind(slice, out.emit("GATHER", {body.plainTensorOf(node_.operands[i]), index},
                                body.graph()[slice].type, {"GatherOptions"}));
    }
  }

  void writeBody(RegionExporter& body, const TensorIds& state) {
    Emitter& out = body.out();
    const TensorId next = out.binary("ADD", state[0], out.scalar(counter_, 1));
    for (int i = 0; i < firstCarried_; ++i) {
      const ValueId control = region_.arguments[i];
      body.bind(control, out.reshape(state[i], body.graph()[control].type.shape));
    }
    for (int i = 0; i < carried_; ++i)
      body.bind(region_.arguments[firstCarried_ + i], state[kControls + i]);
    if (isScan_) bindScannedSlices(body, state[0], next);
    body.writeNodes(region_);
    body.addOutput(next);
    if (isScan_) {
      out.subgraph().outputs.push_back(state[1]);
    } else {
      body.addOutput(out.reshape(body.tensorOf(region_.results[0]), {}));
    }
    for (int i = 0; i < std::ssize(results_); ++i) {
      const TensorId value = body.plainTensorOf(yielded(i));
      body.addOutput(i < carried_ ? value : stacked(out, state, next, value, i));
    }
    for (const auto& [result, position] : rowShapes_)
      body.addOutput(out.copyInEachRun(out.ints(body.graph()[yielded(result)].type.shape)));
  }

  TensorId stacked(Emitter& out, const TensorIds& state, TensorId next, TensorId slice,
                   int result) {
    const TensorId stack = state[kControls + result];
    Dims shape = out.shape(slice);
    if (stacks_[result] == Stack::Flat)
      return out.concat({stack, out.reshape(slice, {product(shape)})}, 0);
    shape.insert(shape.begin(), 1);
    const TensorId row = out.reshape(slice, shape);
    if (stacks_[result] == Stack::Growing) return out.concat({stack, row}, 0);
    return withRowsAt(out, stack, row, rowIndex(out, state[0], next, isReversed(result)));
  }

  TensorId finishStack(const TensorIds& state, int result) {
    Emitter& out = outer_.out();
    const Type& type = results_[result];
    const TensorId stack = state[kControls + result];
    const int rank = out.type(stack).rank();
    Ints start(rank);
    Dims sizes(rank, -1);
    if (stacks_[result] == Stack::Filled) {
      if (filledRows() == scanLength()) return stack;
      sizes[0] = scanLength();
    } else {
      start[0] = 1;
    }
    const bool isFlat = stacks_[result] == Stack::Flat;
    const TensorId first = out.ints(start);
    TensorId rows = out.emit("SLICE", {stack, first, out.ints(sizes)},
                             isFlat ? Type{type.dtype, {Dim::unknown()}} : type);
    if (isFlat) {
      const TensorId count = out.reshape(out.cast(state[0], DType::I32), {1});
      rows = out.emit("RESHAPE", {rows, out.concat({count, state[rowShapes_[result]]}, 0)}, type);
    }
    if (stacks_[result] == Stack::Filled || !isReversed(result)) return rows;
    return out.emit("REVERSE_V2", {rows, out.ints(Ints{0})}, type);
  }

  RegionExporter& outer_;
  const Node& node_;
  Op op_;
  const Region& region_;
  bool isScan_;
  int firstCarried_, carried_;
  DType counter_;
  std::vector<Type> results_;
  TensorId trips_ = kNoTensor, backwardRow_ = kNoTensor;
  /// By result. The second gives a position in the state.
  std::map<int, Stack> stacks_;
  std::map<int, int64_t> rowShapes_;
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
  if (isLongScan(outer.graph().op(node))) return writeLongScan(outer, node);
  return LoopWriter(outer, node).write();
}

TensorIds writeWhile(RegionExporter& outer, const TensorIds& state, const std::vector<Type>& types,
                     const WriteSubgraph& writeCondition, const WriteSubgraph& writeBody) {
  Emitter& out = outer.out();
  Captures captures{out};
  RegionExporter condition(outer, captures);
  RegionExporter body(outer, captures);
  const auto stateIn = [&](RegionExporter& subgraph) {
    TensorIds inputs;
    for (const Type& type : types) inputs.push_back(subgraph.out().input(type));
    return inputs;
  };
  writeCondition(condition, stateIn(condition));
  writeBody(body, stateIn(body));
  TensorIds inputs = state;
  std::vector<Type> results = types;
  for (TensorId captured : TensorIds(captures.tensors)) {
    inputs.push_back(captured);
    results.push_back(out.type(captured));
    const TensorId inner = body.out().capture(captured);
    body.out().subgraph().outputs.push_back(inner);
  }
  TensorIds outputs =
      out.emitMany("WHILE", inputs, results,
                   {"WhileOptions",
                    {{"cond_subgraph_index", condition.finishSubgraph("while_condition")},
                     {"body_subgraph_index", body.finishSubgraph("while_body")}}});
  for (size_t i = 0; i < inputs.size(); ++i)
    out.info(outputs[i]).quantization = out.info(inputs[i]).quantization;
  outputs.resize(state.size());
  return outputs;
}

TensorId withRowsAt(Emitter& out, TensorId stack, TensorId rows, TensorId first) {
  Ints alongRows(out.type(stack).rank());
  alongRows[0] = 1;
  const TensorId start = out.binary("MUL", first, out.ints(alongRows));
  return out.emit("DYNAMIC_UPDATE_SLICE", {stack, rows, start}, out.type(stack));
}

}  // namespace reaxis::tflite
