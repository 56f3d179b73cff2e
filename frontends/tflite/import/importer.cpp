// Walks a subgraph. A quantized operator becomes a float op between dequantize and quantize, and an
// operator without a reader becomes an opaque op. What several operators spell out together is left
// to the recognise pass.
#include "core/shape/bounds.h"
#include "frontends/common/state_ports.h"
#include "frontends/tflite/import/complex_parts.h"
#include "frontends/tflite/import/kernel_types.h"
#include "frontends/tflite/import/operator_import.h"
#include "frontends/tflite/import/state.h"
#include "frontends/tflite/interface.h"
#include "frontends/tflite/kept.h"
#include "frontends/tflite/memory_plan.h"
#include "frontends/tflite/operator_table.h"
#include "passes/cleanup/cleanup.h"
#include "passes/interface/loose_inputs.h"

namespace reaxis::tflite {
namespace {

const std::string& nameOf(const Operator& op) {
  return op.code == "CUSTOM" ? op.customCode : op.code;
}

const Reader* findReader(const Operator& op) {
  static const Readers kReaders = [] {
    Readers readers;
    for (const auto add :
         {addBlockReaders, addControlFlowReaders, addDetectionReaders, addElementwiseReaders,
          addIndexingReaders, addMovementReaders, addProductReaders, addRecurrentReaders,
          addReductionReaders, addSignalReaders, addSliceReaders, addSpatialReaders}) {
      add(readers);
    }
    return readers;
  }();
  const auto found = kReaders.find(op.code == "CUSTOM" ? "CUSTOM " + op.customCode : op.code);
  return found == kReaders.end() ? nullptr : &found->second;
}

Type declaredType(const TensorInfo& tensor) {
  if (!tensor.hasRank) return Type::unranked(tensor.dtype);
  Type type = {tensor.dtype};
  for (int64_t extent : tensor.shape)
    type.shape.push_back(extent == kDynamic ? Dim::unknown() : extent);
  return type;
}

constexpr int64_t kBytesPerUnitOfWork = 1024;

int64_t workIn(const Subgraph& subgraph) {
  return 1 + std::ssize(subgraph.tensors) + std::ssize(subgraph.operators);
}

void spend(ImportState& state, int64_t work) {
  state.budget -= work;
  check(state.budget >= 0, "its subgraphs call each other too often");
}

/// Thrown for a respelled operator that has no translation after all.
struct NotRespellable {};

class SubgraphImport {
 public:
  SubgraphImport(ImportState& state, const Subgraph& subgraph, RegionId region)
      : state_(state), subgraph_(subgraph), values_(subgraph, Builder(state.graph, region)) {}

  ValueIds run(const ValueIds& inputs) {
    check(inputs.size() == subgraph_.inputs.size(), "expected {} inputs, found {}",
          subgraph_.inputs.size(), inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) values_.bind(subgraph_.inputs[i], inputs[i]);
    if (isPlanned(subgraph_) && !subgraph_.operators.empty()) {
      keepAll();
    } else {
      importEach();
    }
    ValueIds outputs;
    for (TensorId output : subgraph_.outputs) outputs.push_back(values_.stored(output));
    return outputs;
  }

 private:
  const TensorInfo& info(TensorId tensor) const { return subgraph_.tensors[tensor]; }

  std::string placeOf(const Operator& op) const {
    return fmt::format("operator {} ({})", &op - subgraph_.operators.data(), nameOf(op));
  }

  template <class Predicate>
  bool anyTensor(const Operator& op, Predicate holds) const {
    const auto isSuch = [&](TensorId id) { return id != kNoTensor && holds(id); };
    return std::ranges::any_of(op.inputs, isSuch) || std::ranges::any_of(op.outputs, isSuch);
  }

  void importEach() {
    for (const Operator& op : subgraph_.operators) {
      const ValueIds results = withContext([&] { return placeOf(op); }, [&] { return import(op); });
      for (size_t i = 0; i < op.outputs.size(); ++i) values_.bind(op.outputs[i], results[i]);
    }
  }

  ValueIds import(const Operator& op) {
    for (int64_t number : calledSubgraphs(state_.model, op))
      spend(state_, workIn(state_.model.subgraphs[number]));
    const Reader* reader = findReader(op);
    if (reader == nullptr || !isExpressible(op) ||
        !kernelAgreesWithReader(subgraph_, op, reader->codes) ||
        (state_.forTflite && (reader->isOneWay || !keepsItsKernel(op) || !hasWritableTypes(op)))) {
      return keep(op);
    }
    try {
      return read(op, *reader);
    } catch (const Declined&) {
      return keep(op);
    }
  }

  bool isExpressible(const Operator& op) {
    const bool hasOtherTypes = anyTensor(op, [&](TensorId id) { return !holdsNumbers(info(id)); });
    return !hasOtherTypes && !hasEffects(state_.model, subgraph_, op) &&
           std::ranges::all_of(op.inputs, [&](TensorId id) {
             return id == kNoTensor || state_.graph[values_.stored(id)].type.ranked;
           });
  }

  /// The exporter widens a type that an operator lacks, and has nothing wider than these.
  bool hasWritableTypes(const Operator& op) const {
    return rowOf(op.code).reading.keepsAnyType || !anyTensor(op, [&](TensorId id) {
             return info(id).dtype == DType::F64 || info(id).dtype == DType::U64;
           });
  }

  /// Whether the exporter would write a quantized operator with the same kind of kernel.
  bool keepsItsKernel(const Operator& op) const {
    if (!anyTensor(op, [&](TensorId id) { return isQuantized(info(id)); })) return true;
    const OperatorRow& row = rowOf(op.code);
    const bool converts = row.reading.converts;
    const bool isInt8 = !anyTensor(op, [&](TensorId id) {
      const DType dtype = info(id).dtype;
      return isFloat(dtype) ? !converts : isQuantized(info(id)) && dtype != DType::I8;
    });
    return isInt8 && (converts || row.integer.use != IntegerUse::None || row.reading.staysInteger);
  }

  /// Whether all its data has the one scale and zero point of its output, or none.
  bool hasUniformQuantization(const Operator& op) const {
    const TensorInfo& output = info(op.outputs[0]);
    return !anyTensor(op, [&](TensorId id) {
      if (info(id).dtype != output.dtype || !(isQuantized(info(id)) || isQuantized(output)))
        return false;
      return info(id).quantization != output.quantization || output.quantization->scales.size() > 1;
    });
  }

  bool worksOnCodes(const Operator& op, Codes codes) const {
    if (codes == Codes::Blended) declineUnless(hasUniformQuantization(op));
    if (codes != Codes::Copied) return codes == Codes::Raw;
    // A table is dequantized after the lookup.
    const bool readsWeights = !op.inputs.empty() && op.inputs[0] != kNoTensor &&
                              info(op.inputs[0]).data && rowOf(op.code).reading.looksUp;
    return readsWeights || !hasUniformQuantization(op);
  }

  ValueIds read(const Operator& op, const Reader& reader) {
    const bool onCodes = worksOnCodes(op, reader.codes);
    OperatorImport in(state_, values_, op, onCodes);
    ValueIds results = reader.read(in);
    check(results.size() == op.outputs.size(), "expected {} outputs, found {}", results.size(),
          op.outputs.size());
    for (size_t i = 0; i < results.size(); ++i) {
      const TensorInfo& output = info(op.outputs[i]);
      if (!onCodes && isQuantized(output) && in.dtype(results[i]) == DType::F32)
        results[i] = values_.convert("quantize", results[i], output.dtype, *output.quantization);
      declineUnless(in.dtype(results[i]) == output.dtype);
    }
    return results;
  }

  ValueIds keep(const Operator& op) {
    if (op.isRespelled) throw NotRespellable();
    TensorIds operands;
    for (TensorId id : op.inputs) {
      if (id == kNoTensor) continue;
      if (!staysWithOperator(info(id))) operands.push_back(id);
      check(!info(id).isVariable || variables_.insert(id).second,
            "expected a variable tensor of its own, but '{}' is shared", info(id).name);
    }
    return addOpaque(nameOf(op), isolated(state_.model, subgraph_, op), operands, op.outputs,
                     hasEffects(state_.model, subgraph_, op));
  }

  /// One op for all operators, which is called after the custom one among them. A memory plan
  /// holds only for the whole subgraph, so that is the unit which is translated.
  void keepAll() {
    Subgraph own = subgraph_;
    std::set<TensorId> seen(own.inputs.begin(), own.inputs.end());
    std::erase_if(own.outputs,
                  [&](TensorId id) { return info(id).data || !seen.insert(id).second; });
    const auto custom = std::ranges::find(own.operators, "CUSTOM", &Operator::code);
    const bool effects =
        own.outputs.empty() || std::ranges::any_of(own.operators, [&](const Operator& op) {
          return hasEffects(state_.model, subgraph_, op);
        });
    const ValueIds results =
        addOpaque(nameOf(custom == own.operators.end() ? own.operators[0] : *custom),
                  isolated(state_.model, own), own.inputs, own.outputs, effects);
    for (size_t i = 0; i < own.outputs.size(); ++i) values_.bind(own.outputs[i], results[i]);
  }

  ValueIds addOpaque(const std::string& kind, const Model& own, const TensorIds& operands,
                     const TensorIds& outputs, bool effects) {
    Node node = {
        .def = &opNamed("opaque"),
        .origin = {.domain = std::string(kKeptDomain), .kind = kind, .extra = packed(own)}};
    spend(state_, std::ssize(node.origin.extra) / kBytesPerUnitOfWork);
    for (TensorId id : operands) node.operands.push_back(values_.verbatim(id));
    std::vector<Type> results;
    for (TensorId id : outputs) results.push_back(declaredType(info(id)));
    if (effects) {
      node.attributes = {{"effects", true}, {kEntryAttribute, state_.entry}};
      // Every node has a result.
      if (results.empty()) results.push_back({DType::Bool});
    }
    return values_.builder().insert(std::move(node), results);
  }

  ImportState& state_;
  const Subgraph& subgraph_;
  TensorValues values_;
  std::set<TensorId> variables_;
};

ValueId addInput(Builder& builder, const std::string& name, const TensorInfo& tensor,
                 const InputShapes& wanted) {
  Type type = {tensor.dtype, toDims(tensor.shape)};
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (type.shape[axis] == kDynamic) type.shape[axis] = Dim::symbol(extentSymbol(name, axis));
  }
  return builder.input(name, loosened(builder.graph(), name, type, wanted));
}

int64_t budgetFor(const Model& model) {
  constexpr int64_t kReadsOfAll = 256;
  int64_t work = 0;
  for (const Subgraph& subgraph : model.subgraphs) {
    work += workIn(subgraph);
    for (const TensorInfo& tensor : subgraph.tensors)
      work += tensor.data ? tensor.data->byteSize() / kBytesPerUnitOfWork : 0;
    for (const Operator& op : subgraph.operators)
      work += std::ssize(op.customOptions) / kBytesPerUnitOfWork;
  }
  return kReadsOfAll * work;
}

/// Gives the last inputs of an entry their initial values, and records them with their outputs.
void noteStatePorts(std::vector<StatePort> ports, int64_t entry, Graph& graph) {
  std::erase_if(ports, [&](const StatePort& port) { return port.subgraph != entry; });
  if (ports.empty()) return;
  const Attribute* earlier = graph.attributes.find(kStatePortsAttribute);
  Strings names = earlier != nullptr ? earlier->get<Strings>() : Strings{};
  for (size_t i = 0; i < ports.size(); ++i) {
    Port& input = graph.inputs[graph.inputs.size() - ports.size() + i];
    input.fallback = ports[i].initial;
    names.push_back(input.name);
    names.push_back(graph.outputs[graph.outputs.size() - ports.size() + i].name);
  }
  graph.attributes.set(kStatePortsAttribute, names);
}

Graph importEntries(const Model& model, const TfliteReadOptions& options,
                    const std::vector<StatePort>& statePorts) {
  const Interface interface = interfaceOf(model, options.signature);
  Graph graph;
  graph.name = model.subgraphs[interface.subgraphs[0]].name;
  ImportState state = {model, graph, options.forTflite, budgetFor(model)};
  Builder builder(graph);
  for (int64_t number : interface.subgraphs) {
    const Subgraph& subgraph = model.subgraphs[number];
    ValueIds inputs;
    for (TensorId id : subgraph.inputs)
      inputs.push_back(addInput(builder, interface.inputs[graph.inputs.size()],
                                subgraph.tensors[id], options.inputShapes));
    state.isResized = std::ranges::any_of(
        inputs, [&](ValueId input) { return isLoosened(graph, graph[input].type); });
    for (ValueId output : importSubgraph(state, number, RegionId::Body, inputs))
      builder.output(interface.outputs[graph.outputs.size()], output);
    noteStatePorts(statePorts, number, graph);
    ++state.entry;
  }
  remember(interface, graph);
  removeDeadNodes(graph);
  verify(graph);
  return graph;
}

}  // namespace

ValueIds importSubgraph(ImportState& state, int64_t number, RegionId region,
                        const ValueIds& inputs) {
  check(number >= 0 && number < std::ssize(state.model.subgraphs),
        "expected the number of one of {} subgraphs, found {}", state.model.subgraphs.size(),
        number);
  check(state.depth < kMaxRegionDepth, "subgraphs nest deeper than {}", kMaxRegionDepth);
  spend(state, workIn(state.model.subgraphs[number]));
  ++state.depth;
  ValueIds outputs = withContext(
      [&] { return fmt::format("subgraph {}", number); },
      [&] { return SubgraphImport(state, state.model.subgraphs[number], region).run(inputs); });
  --state.depth;
  return outputs;
}

Graph importModel(const Model& model, const TfliteReadOptions& options) {
  Model respelled = model;
  // TFLite can hold state and complex numbers as they are.
  const Ints entries = options.forTflite ? Ints{} : interfaceOf(model, options.signature).subgraphs;
  const std::vector<StatePort> statePorts = makeStateExplicit(respelled, entries);
  if (!options.forTflite) std::ranges::for_each(respelled.subgraphs, splitComplexTensors);
  try {
    return importEntries(respelled, options, statePorts);
  } catch (const NotRespellable&) {
    check(!writesVariableTensors(model),
          "expected no operator to write the state of one that cannot be translated");
    return importEntries(model, options, {});
  }
}

}  // namespace reaxis::tflite
