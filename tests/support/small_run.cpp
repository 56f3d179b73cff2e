#include "tests/support/small_run.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/eval/work.h"
#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "core/tensor/compare.h"

namespace reaxis {
namespace {

constexpr double kLargeValue = 1 << 12;
/// A conversion may pad or tile what was small.
constexpr double kLargeConvertedValue = 1 << 16;
constexpr double kMuchWork = 1 << 20;
constexpr double kLargeNumber = 1e6;
constexpr int64_t kSymbolSize = 2;

/// A few bytes can rightly ask for large values or a long loop.
bool isQuickToEvaluate(const Graph& graph, double largeValue) {
  std::set<std::string> given;
  const auto isLarge = [&](ValueId id) {
    Dims shape = graph[id].type.shape;
    for (Dim& extent : shape) {
      extent = extent.substitute([&](const std::string& symbol) {
        if (graph[id].producer == NodeId::None) given.insert(symbol);
        return given.contains(symbol) ? kSymbolSize : Dim::unknown();
      });
    }
    return !allStatic(shape) || spannedElements(shape) > largeValue;
  };
  bool isQuick = std::ranges::none_of(graph.body().arguments, isLarge);
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    isQuick = isQuick && !isOpaque(*node.def) && !node.is("loop") &&
              std::ranges::none_of(node.results, isLarge) && extraWork(graph.op(node)) <= kMuchWork;
  });
  return isQuick;
}

bool isTame(const Tensor& data) {
  return !isFloat(data.dtype()) || !isComputable(data.dtype()) ||
         std::ranges::all_of(data.values<double>(),
                             [](double x) { return std::abs(x) <= kLargeNumber; });
}

/// A single constant may be a bound. Vast weights or scales overflow within an op, which its result
/// need not show. Nor can an integer show a NaN.
bool readsWildNumbers(const Graph& graph, const Node& node) {
  const bool rounds = isInteger(graph[node.results[0]].type.dtype);
  const auto isNan = [](const Attributes::Entry& entry) {
    const auto* number = entry.second.getIf<double>();
    return number != nullptr && std::isnan(*number);
  };
  if (rounds && std::ranges::any_of(node.attributes, isNan)) return true;
  return std::ranges::any_of(node.operands, [&](ValueId id) {
    const Tensor* data = id == ValueId::None ? nullptr : graph.constant(id);
    return data != nullptr && (rounds || data->size() > 1) && !isTame(*data);
  });
}

/// Whether an op on integers, such as a resize, rounds a number so near to a step that its
/// precision decides.
bool roundsNearAStep(const Graph& graph, const Node& node, const std::map<ValueId, Tensor>& data) {
  if (node.operands.size() != 1 || node.results.size() != 1 || !data.contains(node.results[0]))
    return false;
  Op op = graph.op(node);
  if (!isInteger(op.type(0).dtype) || op.results[0].dtype != op.type(0).dtype) return false;
  op.operands = {operandOf(data.at(node.operands[0]).cast(DType::F64))};
  const Ints shape = data.at(node.results[0]).shape();
  op.results = {{DType::F64, Dims(shape.begin(), shape.end())}};
  const auto isNear = [&](double x) {
    const double step = op.is("resize") ? std::floor(x) + 0.5 : std::round(x);
    return x != std::round(x) && std::abs(x - step) < 1e-4;
  };
  try {
    return std::ranges::any_of(evaluateOp(op)[0].values<double>(), isNear);
  } catch (const Error&) {
    return false;
  }
}

/// Whether a code would change with the last bits of its input.
bool quantizesNearAStep(const Graph& graph, const Node& node,
                        const std::map<ValueId, Tensor>& data) {
  if (!node.is("quantize") || !data.contains(node.results[0])) return false;
  Op op = graph.op(node);
  for (int i = 0; i < op.operandCount(); ++i) {
    if (op.has(i)) op.operands[i] = operandOf(data.at(node.operands[i]));
  }
  const Tensor x = op.data(0);
  const auto codesAt = [&](double factor) {
    Floats values = x.values<double>();
    for (double& value : values) value *= factor;
    op.operands[0] = operandOf(Tensor::of(x.dtype(), x.shape(), values));
    return evaluateOp(op)[0].values<double>();
  };
  constexpr double kLastBits = 0x1p-22;
  return isFloat(x.dtype()) && codesAt(1 - kLastBits) != codesAt(1 + kLastBits);
}

/// Which update then stays is undefined, and formats differ in it.
bool writesAPlaceTwice(const Graph& graph, const Node& node,
                       const std::map<ValueId, Tensor>& data) {
  Op op = graph.op(node);
  if (!(op.is("scatter_elements") || op.is("scatter_nd")) || op.text("reduction") != "none" ||
      !data.contains(node.results[0])) {
    return false;
  }
  const auto filled = [&](int operand, int64_t value) {
    const Tensor& like = data.at(node.operands[operand]);
    return operandOf(Tensor::of(DType::I64, like.shape(), Ints(like.size(), value)));
  };
  op.operands = {filled(0, 0), operandOf(data.at(node.operands[1])), filled(2, 1)};
  op.attributes.set("reduction", "add");
  return std::ranges::any_of(evaluateOp(op)[0].values<int64_t>(),
                             [](int64_t writes) { return writes > 1; });
}

}  // namespace

std::optional<SmallRun> runIfSmall(const Graph& graph) {
  try {
    if (!isQuickToEvaluate(graph, kLargeValue)) return std::nullopt;
    const NamedTensors inputs = seededInputs(graph, 0, {}, kSymbolSize);
    SmallRun run;
    for (const Port& port : graph.inputs) {
      if (!port.fallback) run.inputs.push_back(inputs.at(port.name));
    }
    std::map<ValueId, Tensor> values;
    bool isSettled = true;
    run.outputs = evaluate(graph, inputs, [&](ValueId id, const Tensor& data) {
      // A constant may be a bound, such as the largest float.
      isSettled = isSettled && (graph.constant(id) != nullptr || isTame(data));
      values.insert_or_assign(id, data);
    });
    graph.forEachNode([&](NodeId id) {
      const Node& node = graph[id];
      isSettled =
          isSettled && !readsWildNumbers(graph, node) && !roundsNearAStep(graph, node, values) &&
          !quantizesNearAStep(graph, node, values) && !writesAPlaceTwice(graph, node, values);
    });
    return isSettled ? std::optional(run) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string differenceFrom(const SmallRun& expected, const Graph& converted) {
  try {
    if (!isQuickToEvaluate(converted, kLargeConvertedValue)) return "";
    // By position, since a format may have to rename a port.
    NamedTensors inputs;
    size_t count = 0;
    for (const Port& port : converted.inputs) {
      if (!port.fallback && count++ < expected.inputs.size())
        inputs.emplace(port.name, expected.inputs[count - 1]);
    }
    check(count == expected.inputs.size(), "expected {} inputs, found {}", expected.inputs.size(),
          count);
    const std::vector<Tensor> outputs = evaluate(converted, inputs);
    check(outputs.size() == expected.outputs.size(), "expected {} outputs, found {}",
          expected.outputs.size(), outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string mismatch = compareTensors(expected.outputs[i], outputs[i]).mismatch;
      check(mismatch.empty(), "output {}: {}", i, mismatch);
    }
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace reaxis
