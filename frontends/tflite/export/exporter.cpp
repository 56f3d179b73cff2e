#include "frontends/tflite/export/exporter.h"

#include "core/ir/op_hooks.h"
#include "core/ops/quantization.h"
#include "frontends/tflite/export/control_flow.h"
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/flatbuffer.h"
#include "frontends/tflite/interface.h"
#include "frontends/tflite/kept.h"
#include "passes/cleanup/valid_sizes.h"
#include "passes/interface/port_codes.h"
#include "passes/interface/port_names.h"
#include "passes/target/fused_kernel.h"

namespace reaxis::tflite {
namespace {

/// The parameters with which the graph reads each of its integer inputs.
std::unordered_map<ValueId, Quantization> quantizedInputs(const Graph& graph) {
  std::unordered_map<ValueId, Quantization> found;
  // From each input and each view of one to that input.
  std::unordered_map<ValueId, ValueId> inputs;
  for (ValueId input : graph.body().arguments) inputs[input] = input;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    if (!(node.def->isView || node.is("dequantize")) || !inputs.contains(node.operands[0])) return;
    const ValueId input = inputs[node.operands[0]];
    if (node.def->isView) {
      inputs[node.results[0]] = input;
    } else if (const auto parameters = quantizationOf(graph.op(node))) {
      found.emplace(input, *parameters);
    }
  });
  return found;
}

SymbolSizes sizesInSource(const Graph& graph, const Subgraph& ports) {
  SymbolSizes sizes;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Ints& initial = ports.tensors[ports.inputs[i]].initialShape;
    for (int axis = 0; axis < std::ssize(initial); ++axis)
      sizes[extentSymbol(sourceNameOf(graph, graph.inputs[i].name), axis)] = initial[axis];
  }
  return sizes;
}

double largestBytes(const Graph& graph, const SymbolSizes& sizes) {
  const NominalSizes nominal(graph, sizes);
  double largest = 0;
  const auto note = [&](ValueId value) {
    const Type& type = graph[value].type;
    if (type.ranked && !type.isStatic()) largest = std::max(largest, nominal.bytes(type));
  };
  std::ranges::for_each(graph.body().arguments, note);
  graph.forEachNode([&](NodeId id) { std::ranges::for_each(graph[id].results, note); });
  return largest;
}

/// A runtime prepares the model at these sizes before it is told the real ones. The nominal sizes
/// of several dynamic axes can multiply to more than it can allocate.
SymbolSizes initialSizes(const Graph& graph, const Subgraph& ports) {
  constexpr double kMostBytes = 128 << 20;
  const SymbolSizes given = sizesInSource(graph, ports);
  SymbolSizes sizes = findValidSizes(graph, {}, given);
  for (const int64_t side : {32, 8, 2}) {
    if (largestBytes(graph, sizes) <= kMostBytes) break;
    SymbolSizes preferred = given;
    preferred.merge(sizesUpTo(graph, side));
    SymbolSizes smaller = findValidSizes(graph, {}, preferred);
    if (largestBytes(graph, smaller) < largestBytes(graph, sizes)) sizes = std::move(smaller);
  }
  return sizes;
}

/// What the graph remembers of a port's parameters, which hold only while it has that type.
std::optional<Quantization> parametersOfPort(const Graph& graph, const Port& port, ValueId value,
                                             const TensorInfo& source) {
  const DType dtype = graph[value].type.dtype;
  if (const std::optional<Coding> coding = recordedCoding(graph, port.name, dtype))
    return Quantization{{coding->scale}, {coding->zeroPoint}};
  return source.dtype == dtype ? source.quantization : std::nullopt;
}

void addInputs(ExportState& state, RegionExporter& body, const Subgraph& ports) {
  const Graph& graph = state.graph;
  const std::unordered_map<ValueId, Quantization> quantized = quantizedInputs(graph);
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const ValueId value = graph.body().arguments[i];
    const std::string& name = graph.inputs[i].name;
    const TensorInfo& source = ports.tensors[ports.inputs[i]];
    const std::string fault = source.rawType.empty() ? whyNotWritable(graph[value].type) : "";
    if (!fault.empty()) state.refusals.addInput(name, value, fault);
    const TensorId tensor = body.out().input(graph[value].type);
    TensorInfo& info = body.out().info(tensor);
    info.rawType = source.rawType;
    if (quantized.contains(value)) info.quantization = quantized.at(value);
    if (auto parameters = parametersOfPort(graph, graph.inputs[i], value, source))
      info.quantization = std::move(parameters);
    body.bind(value, tensor);
  }
}

void addOutputs(const Graph& graph, RegionExporter& body, const Subgraph& ports) {
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const ValueId value = graph.body().results[i];
    const TensorId tensor = body.tensorOf(value);
    const std::optional<Quantization> parameters =
        parametersOfPort(graph, graph.outputs[i], value, ports.tensors[ports.outputs[i]]);
    body.addOutput(parameters ? body.out().relabel(tensor, parameters) : tensor);
  }
}

/// A type has a new symbol for an extent whose formula is very long, and no tensor has that extent
/// before the op has run. This gives the results those formulas back.
Op withExtentsInFull(Op op) {
  if (isSpatial(*op.def) || !op.def->infer || std::ranges::all_of(op.results, &Type::isStatic))
    return op;
  const std::vector<Type> inferred = op.def->infer(op);
  for (size_t i = 0; i < inferred.size(); ++i) {
    for (int axis = 0; axis < inferred[i].rank(); ++axis) {
      const Dim& extent = inferred[i].shape[axis];
      if (!extent.isUnknown()) op.results[i].shape[axis] = extent;
    }
  }
  return op;
}

}  // namespace

bool isComputedFromExtents(const Graph& graph, const Node& node) {
  const std::optional<Dims>& contents = graph[node.results[0]].contents;
  return node.results.size() == 1 && contents && !contents->empty() &&
         std::ranges::none_of(*contents, &Dim::isUnknown);
}

void RegionExporter::bind(ValueId value, TensorId tensor) {
  tensors_[value] = tensor;
  out_.describe(tensor, graph()[value].type);
  if (out_.info(tensor).name.empty()) out_.info(tensor).name = graph()[value].name;
}

TensorId RegionExporter::tensorOf(ValueId value) {
  if (value == ValueId::None) return kNoTensor;
  if (!tensors_.contains(value)) {
    const Tensor* data = graph().constant(value);
    bind(value, data != nullptr ? out_.constant(*data) : out_.capture(outer_->tensorOf(value)));
  }
  return tensors_[value];
}

void RegionExporter::writeNodes(const Region& region) {
  for (NodeId id : region.nodes) {
    const Node& node = graph()[id];
    if (node.is("constant")) continue;
    TensorIds results;
    try {
      results = write(node);
    } catch (const Error& error) {
      state_.refusals.add(node, error.what());
      for (ValueId result : node.results) results.push_back(out_.declare(graph()[result].type));
    }
    for (size_t i = 0; i < node.results.size(); ++i) {
      bind(node.results[i], results.at(i));
      if (out_.info(results[i]).name.empty()) out_.info(results[i]).name = node.origin.name;
    }
  }
}

TensorIds RegionExporter::write(const Node& node) {
  if (isOpaque(*node.def) && node.origin.domain == kKeptDomain) return writeKept(node);
  if (node.is("if")) return writeIf(*this, node);
  if (node.is("loop") || node.is("scan")) return writeLoop(*this, node);
  if (node.is("fused")) return writeFused(node);
  if (isComputedFromExtents(graph(), node)) {
    const Value& value = graph()[node.results[0]];
    TensorIds parts;
    for (const Dim& element : *value.contents) {
      parts.push_back(element.isStatic()
                          ? out_.constant(Tensor::list({element.value()}).cast(value.type.dtype))
                          : out_.cast(out_.ints(Dims{element}), value.type.dtype));
    }
    return {out_.reshape(out_.concat(parts, 0), value.type.shape)};
  }
  return writeMapped(node);
}

TensorIds RegionExporter::writeMapped(const Node& node, bool onCodes) {
  const bool keepsParameters = onCodes || node.def->isView || node.is("dequantize");
  TensorIds inputs;
  for (ValueId operand : node.operands) {
    inputs.push_back(keepsParameters || operand == ValueId::None ? tensorOf(operand)
                                                                 : plainTensorOf(operand));
  }
  return findMapping(*node.def)->write(out_, withExtentsInFull(withWeights(graph(), node)), inputs);
}

TensorIds RegionExporter::writeFused(const Node& node) {
  const FusedKernel kernel = kernelIn(graph(), node).value();
  for (const Node* dequantize : kernel.dequantizes) {
    const TensorId codes = out_.relabel(tensorOf(dequantize->operands[0]),
                                        constantParametersOf(graph().op(*dequantize)).value());
    // Weights stay behind a DEQUANTIZE for now, so that their scales follow them through views.
    const bool isWeight = out_.info(codes).data && kernel.main != nullptr;
    tensors_[dequantize->results[0]] = isWeight ? out_.dequantize(codes) : codes;
  }
  std::vector<Operator>& operators = out_.subgraph().operators;
  const size_t first = operators.size();
  if (kernel.main == nullptr) return writeMapped(*kernel.quantizes[0], true);
  const TensorIds results = writeMapped(*kernel.main, !kernel.quantizes.empty());
  if (kernel.activation != nullptr) {
    const auto host = std::find_if(operators.rbegin(), operators.rend(), [](const Operator& op) {
      return !rowOf(op.code).activationOptions.empty();
    });
    host->options.fields.set("fused_activation_function",
                             activationOf(graph().op(*kernel.activation)));
  }
  if (!kernel.quantizes.empty())
    out_.runOnCodes(first, quantizationOf(graph().op(*kernel.quantizes[0])).value());
  return results;
}

// A constant that a Tensor cannot hold has come as the list of its bytes.
TensorId RegionExporter::keptInput(ValueId value, TensorInfo source) {
  const Tensor* bytes = graph().constant(value);
  if (source.rawType.empty() || bytes == nullptr)
    return out_.relabel(tensorOf(value), source.quantization);
  source.data = *bytes;
  const TensorId tensor = out_.constant(*bytes);
  out_.info(tensor) = std::move(source);
  return tensor;
}

TensorIds RegionExporter::writeKept(const Node& node) {
  const Subgraph own = unpacked(node.origin.extra).subgraphs[0];
  check(!own.operators.empty() && own.inputs.size() == node.operands.size() &&
            !contains(node.operands, ValueId::None) && own.outputs.size() <= node.results.size(),
        "expected the operands and results of the source's operator");
  TensorIds inputs;
  for (TensorId id : own.inputs)
    inputs.push_back(keptInput(node.operands[inputs.size()], own.tensors[id]));
  const TensorIds results = out_.emitMany(std::string(kKeptCode), inputs, graph().op(node).results);
  out_.subgraph().operators.back().customOptions = node.origin.extra;
  for (size_t i = 0; i < own.outputs.size(); ++i) {
    const TensorInfo& source = own.tensors[own.outputs[i]];
    TensorInfo& info = out_.info(results[i]);
    info.quantization = source.quantization;
    info.rawType = source.rawType;
    info.hasRank = source.hasRank;
  }
  return results;
}

TensorId RegionExporter::addOutput(TensorId tensor) {
  Subgraph& subgraph = out_.subgraph();
  // XNNPACK dequantizes a constant into memory of its own, and leaves the tensor unwritten.
  const bool isShared =
      !out_.isComputed(tensor) || out_.isWeight(tensor) || !outputs_.insert(tensor).second;
  const TensorId own = isShared ? out_.copy(tensor) : tensor;
  return subgraph.outputs.emplace_back(own);
}

int RegionExporter::finishSubgraph(std::string name) {
  for (TensorId outer : TensorIds(out_.captures()->tensors)) {
    const TensorId inner = out_.capture(outer);
    out_.subgraph().inputs.push_back(inner);
  }
  const int number = static_cast<int>(state_.model.subgraphs.size());
  out_.subgraph().name = fmt::format("{}_{}", name, number);
  state_.model.subgraphs.push_back(std::move(out_.subgraph()));
  return number;
}

Model exportGraph(const Graph& graph, const Subgraph& ports) {
  ExportState state{graph, NominalSizes(graph, initialSizes(graph, ports))};
  state.model.subgraphs.emplace_back();
  RegionExporter body(state);
  addInputs(state, body, ports);
  body.writeNodes(graph.body());
  state.refusals.throwIfAny("TFLite");
  addOutputs(graph, body, ports);
  state.model.subgraphs[0] = std::move(body.out().subgraph());
  return std::move(state.model);
}

}  // namespace reaxis::tflite
