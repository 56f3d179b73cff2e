#include "passes/interface/port_codes.h"

#include <algorithm>
#include <set>

#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/interface/port_names.h"
#include "reaxis/rewrite.h"

namespace reaxis {
namespace {

std::string codingAttribute(const Graph& graph, const std::string& port, DType dtype) {
  return fmt::format("coding.{}.{}", dtype, sourceNameOf(graph, port));
}

/// From the operand `scale` and the one after it.
std::optional<Coding> codingAt(const Op& op, int scale, DType dtype) {
  const auto isNumber = [&](int operand) {
    return op.operands[operand].data && op.data(operand).size() == 1;
  };
  const int zero = scale + 1;
  if (!isInteger(dtype) || !op.has(scale) || !isNumber(scale) || (op.has(zero) && !isNumber(zero)))
    return std::nullopt;
  return Coding{dtype, op.data(scale).values<float>()[0],
                op.has(zero) ? op.data(zero).values<int64_t>()[0] : 0};
}

bool isQLinear(const Node& node) { return node.def->name.starts_with("qlinear_"); }

/// How the node reads that operand, if as codes.
std::optional<Coding> codingRead(const Graph& graph, const Node& node, int operand) {
  const bool readsCodes =
      isQLinear(node) ? operand % kPerValue == 0 : operand == kData && node.is("dequantize");
  if (!readsCodes) return std::nullopt;
  return codingAt(graph.op(node), operand + 1, graph[node.operands[operand]].type.dtype);
}

std::optional<Coding> codingMade(const Graph& graph, const Node& node) {
  const DType dtype = graph[node.results[0]].type.dtype;
  if (node.is("quantize")) return codingAt(graph.op(node), kScale, dtype);
  if (!isQLinear(node)) return std::nullopt;
  const int values = static_cast<int>(node.operands.size() - 2) / kPerValue;
  return codingAt(graph.op(node), values * kPerValue, dtype);
}

/// What `codingOf` gives for the readers of `input` and of its copies, each coding once.
template <class CodingOf>
std::vector<Coding> codingsOfReaders(const Graph& graph, ValueId input, CodingOf codingOf) {
  std::set<ValueId> copies = {input};
  std::vector<Coding> codings;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    for (int i = 0; i < std::ssize(node.operands); ++i) {
      if (!copies.contains(node.operands[i])) continue;
      if (i == kData && node.def->copiedOperands == 1)
        copies.insert(node.results.begin(), node.results.end());
      const std::optional<Coding> coding = codingOf(node, i);
      if (coding && !contains(codings, *coding)) codings.push_back(*coding);
    }
  });
  return codings;
}

/// The node whose result `value` is a copy of, or null for a copy of an input.
const Node* originalMaker(const Graph& graph, ValueId value) {
  while (graph[value].producer != NodeId::None) {
    const Node& node = graph[graph[value].producer];
    if (node.def->copiedOperands != 1) return &node;
    value = node.operands[0];
  }
  return nullptr;
}

ValueIds withCoding(Builder& builder, ValueId x, const Coding& coding) {
  return {x, builder.constant(Tensor::scalar(DType::F32, coding.scale)),
          builder.constant(Tensor::of(coding.dtype, {}, Ints{coding.zeroPoint}))};
}

Replacement skipRealNumbers(const Match& match, size_t oldValues) {
  const Graph& graph = match.graph();
  std::vector<Node> views;
  ValueId real = match.operand(kData);
  while (graph[real].producer != NodeId::None && graph[graph[real].producer].def->isView)
    real = views.emplace_back(graph[graph[real].producer]).operands[0];
  const Node* dequantize = graph.producer(real, "dequantize");
  const std::optional<Coding> coding = codingMade(graph, match.node());
  if (dequantize == nullptr || !coding || coding != codingRead(graph, *dequantize, kData) ||
      indexOf(std::max(real, match.node().results[0])) < oldValues) {
    return std::nullopt;
  }
  ValueIds codes = {dequantize->operands[kData]};
  for (auto view = views.rbegin(); view != views.rend(); ++view) {
    view->operands[0] = codes[0];
    codes = match.builder().insert(*view);
  }
  return codes;
}

}  // namespace

std::optional<Coding> Coding::in(DType other) const {
  if (other == dtype) return *this;
  if (!isInteger(other) || bitWidth(other) != bitWidth(dtype) || bitWidth(dtype) > 16)
    return std::nullopt;
  const int64_t half = int64_t{1} << (bitWidth(dtype) - 1);
  return Coding{other, scale, zeroPoint + (isUnsigned(other) ? half : -half)};
}

ValueId Coding::quantize(Builder& builder, ValueId real) const {
  return builder.insert({&builtInOp("quantize"), withCoding(builder, real, *this)})[0];
}

ValueId Coding::dequantize(Builder& builder, ValueId codes) const {
  return builder.insert({&builtInOp("dequantize"), withCoding(builder, codes, *this)})[0];
}

std::string toString(const Coding& coding) {
  return fmt::format("{}, with scale {} and zero point {}", coding.dtype, coding.scale,
                     coding.zeroPoint);
}

std::optional<Coding> codingOfInput(const Graph& graph, size_t position) {
  const ValueId input = graph.body().arguments[position];
  if (auto recorded = recordedCoding(graph, graph.inputs[position].name, graph[input].type.dtype))
    return recorded;
  const std::vector<Coding> codings = codingsOfReaders(
      graph, input, [&](const Node& node, int i) { return codingRead(graph, node, i); });
  return codings.size() == 1 ? std::optional(codings[0]) : std::nullopt;
}

std::optional<Coding> codingOfOutput(const Graph& graph, size_t position) {
  const ValueId output = graph.body().results[position];
  if (auto recorded = recordedCoding(graph, graph.outputs[position].name, graph[output].type.dtype))
    return recorded;
  const Node* maker = originalMaker(graph, output);
  return maker != nullptr ? codingMade(graph, *maker) : std::nullopt;
}

std::vector<Coding> codingsAfterInput(const Graph& graph, size_t position) {
  return codingsOfReaders(graph, graph.body().arguments[position], [&](const Node& node, int i) {
    return i == kData && node.is("quantize") ? codingMade(graph, node) : std::nullopt;
  });
}

std::optional<Coding> codingBeforeOutput(const Graph& graph, size_t position) {
  const Node* maker = originalMaker(graph, graph.body().results[position]);
  if (maker == nullptr || !maker->is("dequantize")) return std::nullopt;
  return codingRead(graph, *maker, kData);
}

void recordCoding(Graph& graph, const std::string& port, const Coding& coding) {
  graph.attributes.set(codingAttribute(graph, port, coding.dtype),
                       Floats{coding.scale, static_cast<double>(coding.zeroPoint)});
}

std::optional<Coding> recordedCoding(const Graph& graph, const std::string& port, DType dtype) {
  const std::string name = codingAttribute(graph, port, dtype);
  const Attribute* stored = graph.attributes.find(name);
  if (stored == nullptr) return std::nullopt;
  const auto& numbers = stored->get<Floats>();
  check(numbers.size() == 2 && std::abs(numbers[1]) <= 0x1p63 - 1024,
        "expected a scale and a zero point in the attribute \"{}\"", name);
  return Coding{dtype, static_cast<float>(numbers[0]), static_cast<int64_t>(numbers[1])};
}

bool hasQuantizedActivations(const Graph& graph) {
  bool found = false;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    const bool converts = node.is("quantize") || node.is("dequantize") || isQLinear(node);
    found = found || (converts && graph.constant(node.operands[kData]) == nullptr);
  });
  return found;
}

void joinCodes(Graph& graph, size_t oldValues) {
  const auto skip = [&](const Match& match) { return skipRealNumbers(match, oldValues); };
  applyRewrites(graph, {{"join-codes", {"quantize"}, skip}});
}

}  // namespace reaxis
