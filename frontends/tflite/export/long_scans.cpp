#include "frontends/tflite/export/long_scans.h"

#include "core/ops/support.h"
#include "core/support/permutation.h"
#include "frontends/tflite/export/control_flow.h"
#include "frontends/tflite/operator_table.h"

namespace reaxis::tflite {
namespace {

constexpr int64_t kStepsInBlock = 32;

int carriedBy(const Op& scan) {
  return scan.operandCount() - static_cast<int>(scan.integer("scanned"));
}

const Dim& lengthOfScan(const Op& scan) { return scan.shape(carriedBy(scan))[0]; }

/// From a position and the state before it to the state after it.
using Advance = std::function<TensorIds(RegionExporter&, TensorId position, TensorIds state)>;

/// The state of both loops is the carried values, and then a stack for each further result.
class LongScanWriter {
 public:
  LongScanWriter(RegionExporter& outer, const Node& node)
      : outer_(outer),
        node_(node),
        op_(outer.graph().op(node)),
        region_(outer.graph()[node.regions[0]]),
        carried_(carriedBy(op_)),
        resultCount_(static_cast<int>(op_.results.size())) {}

  TensorIds write() {
    Emitter& out = outer_.out();
    length_ = out.reshape(out.ints(Dims{lengthOfScan(op_)}), {});
    TensorIds state;
    for (int i = 0; i < carried_; ++i) state.push_back(outer_.plainTensorOf(node_.operands[i]));
    for (int i = carried_; i < resultCount_; ++i) {
      // The last block may end beyond the last step.
      state.push_back(zeroRows(i, lengthOfScan(op_) + kStepsInBlock));
      emptyBlocks_.push_back(zeroRows(i, kStepsInBlock));
    }
    state = countTo(outer_, length_, kStepsInBlock, state,
                    [&](RegionExporter& body, TensorId first, TensorIds before) {
                      return runBlock(body, first, std::move(before));
                    });
    for (int i = carried_; i < resultCount_; ++i) state[i] = resultOf(state[i], i);
    return state;
  }

 private:
  TensorId zeroRows(int result, const Dim& rows) {
    Emitter& out = outer_.out();
    Type type = op_.results[result];
    type.shape[0] = rows;
    return out.emit("BROADCAST_TO", {out.scalar(type.dtype, 0), out.ints(type.shape)}, type);
  }

  TensorIds countTo(RegionExporter& around, TensorId end, double stride, TensorIds state,
                    const Advance& advance) const {
    std::vector<Type> types = {{DType::I32, {}}};
    for (int i = 0; i < resultCount_; ++i)
      types.push_back(i < carried_ ? op_.results[i] : around.out().type(state[i]));
    state.insert(state.begin(), around.out().scalar(DType::I32, 0));
    const auto goesOn = [&](RegionExporter& condition, const TensorIds& now) {
      Emitter& out = condition.out();
      condition.addOutput(out.broadcasting("LESS", {now[0], out.capture(end)}, DType::Bool));
    };
    const auto iterate = [&](RegionExporter& body, const TensorIds& now) {
      body.addOutput(body.out().binary("ADD", now[0], body.out().scalar(DType::I32, stride)));
      for (TensorId next : advance(body, now[0], {now.begin() + 1, now.end()}))
        body.addOutput(next);
    };
    const TensorIds last = writeWhile(around, state, types, goesOn, iterate);
    return {last.begin() + 1, last.end()};
  }

  /// The rows of each scanned operand that a block reads, in the order of its steps.
  TensorIds gatherBlocks(RegionExporter& body, TensorId first) const {
    Emitter& out = body.out();
    const TensorId last = out.binary("SUB", out.capture(length_), out.scalar(DType::I32, 1));
    const TensorId steps = out.binary("ADD", first, out.ints(countUp(0, kStepsInBlock)));
    const TensorId forwards = out.binary("MINIMUM", steps, last);
    TensorIds blocks;
    for (int i = carried_; i < op_.operandCount(); ++i) {
      const bool isReversed = contains(op_.ints("reversed_inputs"), i - carried_);
      const TensorId rows = isReversed ? out.binary("SUB", last, forwards) : forwards;
      Type type = op_.type(i);
      type.shape[0] = kStepsInBlock;
      blocks.push_back(out.emit("GATHER", {body.plainTensorOf(node_.operands[i]), rows}, type,
                                {"GatherOptions"}));
    }
    return blocks;
  }

  TensorIds runBlock(RegionExporter& body, TensorId first, TensorIds state) const {
    Emitter& out = body.out();
    const TensorIds blocks = gatherBlocks(body, first);
    const TensorId left = out.binary("SUB", out.capture(length_), first);
    const TensorId count = out.binary("MINIMUM", left, out.scalar(DType::I32, kStepsInBlock));
    TensorIds inner(state.begin(), state.begin() + carried_);
    for (TensorId empty : emptyBlocks_) inner.push_back(out.capture(empty));
    inner = countTo(body, count, 1, inner, [&](RegionExporter& step, TensorId row, TensorIds now) {
      return runStep(step, row, std::move(now), blocks);
    });
    for (int i = 0; i < resultCount_; ++i)
      state[i] = i < carried_ ? inner[i] : withRowsAt(out, state[i], inner[i], first);
    return state;
  }

  TensorIds runStep(RegionExporter& body, TensorId row, TensorIds state,
                    const TensorIds& blocks) const {
    Emitter& out = body.out();
    for (int i = 0; i < op_.operandCount(); ++i) {
      const ValueId argument = region_.arguments[i];
      body.bind(argument, i < carried_
                              ? state[i]
                              : out.emit("GATHER", {out.capture(blocks[i - carried_]), row},
                                         body.graph()[argument].type, {"GatherOptions"}));
    }
    body.writeNodes(region_);
    for (int i = 0; i < resultCount_; ++i) {
      const TensorId value = body.plainTensorOf(region_.results[i]);
      Dims oneRow = out.shape(value);
      oneRow.insert(oneRow.begin(), 1);
      state[i] = i < carried_ ? value : withRowsAt(out, state[i], out.reshape(value, oneRow), row);
    }
    return state;
  }

  TensorId resultOf(TensorId stack, int result) {
    Emitter& out = outer_.out();
    const Type& type = op_.results[result];
    const TensorId start = out.ints(Ints(type.rank()));
    const TensorId rows = out.emit("SLICE", {stack, start, out.ints(type.shape)}, type);
    if (!contains(op_.ints("reversed_outputs"), result - carried_)) return rows;
    return out.emit("REVERSE_V2", {rows, out.ints(Ints{0})}, type);
  }

  RegionExporter& outer_;
  const Node& node_;
  Op op_;
  const Region& region_;
  int carried_, resultCount_;
  /// These belong to the subgraph around the scan, so that no tensor is resized while it runs.
  TensorId length_ = kNoTensor;
  TensorIds emptyBlocks_;
};

}  // namespace

bool isLongScan(const Op& op) {
  if (!op.is("scan") || provedAtMost(lengthOfScan(op), 2 * kStepsInBlock)) return false;
  const auto isKnownBefore = [&](const Dim& extent) {
    return extent.isStatic() || std::ranges::any_of(op.operands, [&](const Operand& operand) {
             return contains(operand.type.shape, extent);
           });
  };
  const auto canFill = [&](const Type& stack) {
    return contains(rowOf("DYNAMIC_UPDATE_SLICE").types, stack.dtype) &&
           std::ranges::all_of(stack.shape, isKnownBefore);
  };
  // Copying so few elements takes less time than the iteration itself.
  const auto isSmall = [](const Type& stack) { return provedAtMost(product(stack.shape), 8192); };
  const std::span<const Type> stacks = std::span(op.results).subspan(carriedBy(op));
  return std::ranges::all_of(stacks, canFill) && !std::ranges::all_of(stacks, isSmall);
}

TensorIds writeLongScan(RegionExporter& outer, const Node& node) {
  return LongScanWriter(outer, node).write();
}

std::vector<Type> copiedInEachStep(const Op& scan) {
  std::vector<Type> types = scan.results;
  if (!isLongScan(scan)) return types;
  for (Type& stack : std::span(types).subspan(carriedBy(scan)))
    stack.shape[0] = floorDiv(stack.shape[0], kStepsInBlock) + kStepsInBlock;
  return types;
}

}  // namespace reaxis::tflite
