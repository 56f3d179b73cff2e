#include "frontends/tflite/operations.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/rules/arrangement.h"
#include "frontends/tflite/export/long_scans.h"
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/export/spatial.h"
#include "frontends/tflite/export/storage.h"
#include "frontends/tflite/flatbuffer.h"

namespace reaxis::tflite {
namespace {

/// How many products go into one element of the result, or of the input of a TRANSPOSE_CONV.
Dims workFactorsOf(const Operation& operation) {
  const std::string& code = operation.name;
  const auto shapeOf = [&](int port) -> const Dims& { return operation.ports[port].type.shape; };
  const auto times = [&](int port, Dims depth) {
    depth.insert(depth.end(), shapeOf(port).begin(), shapeOf(port).end());
    return depth;
  };
  const int out = operation.operands;
  if (out == std::ssize(operation.ports)) return {};
  if (const Attribute* height = operation.attributes.find("filter_height")) {
    return times(
        out, {height->get<int64_t>(), operation.attributes.find("filter_width")->get<int64_t>()});
  }
  if (out < 2 || shapeOf(1).size() < 2) return {};
  const Dims& weights = shapeOf(1);
  if (code == "CONV_2D" || code == "FULLY_CONNECTED")
    return times(out, {weights.begin() + 1, weights.end()});
  if (code == "DEPTHWISE_CONV_2D" || code == "CONV_3D")
    return times(out, {weights.begin(), weights.end() - 1});
  if (code == "UNIDIRECTIONAL_SEQUENCE_LSTM") return times(out, {4, weights[0] + weights[1]});
  if (code == "TRANSPOSE_CONV") return times(2, {weights.begin(), weights.end() - 1});
  if (code != "BATCH_MATMUL") return {};
  return times(out, {weights.end()[operation.attributes.find("adj_y")->get<bool>() ? -1 : -2]});
}

Type typeOf(const TensorInfo& tensor) {
  Type type = {tensor.dtype};
  for (int64_t extent : tensor.shape)
    type.shape.push_back(extent == kDynamic ? Dim::unknown() : Dim(extent));
  return type;
}

/// Whether the shapes of its operands, and its constants, settle those of its results.
bool hasSettledResults(const Subgraph& subgraph, const Operator& op, const Types& types) {
  static const Strings kShapedByValues = {"CUSTOM",
                                          "IF",
                                          "NON_MAX_SUPPRESSION_V4",
                                          "NON_MAX_SUPPRESSION_V5",
                                          "RANGE",
                                          "READ_VARIABLE",
                                          "UNIQUE",
                                          "WHERE",
                                          "WHILE"};
  // Its kernel believes the operand's marks, and works out the shape only when it runs.
  const bool hasOperand = !op.inputs.empty() && op.inputs[0] != kNoTensor;
  if (op.code == "SLICE" && hasOperand && contains(subgraph.tensors[op.inputs[0]].shape, kDynamic))
    return false;
  return !contains(kShapedByValues, op.code) && std::ranges::all_of(op.inputs, [&](TensorId id) {
    if (id == kNoTensor || subgraph.tensors[id].data) return true;
    const bool mayListExtents = types[id].dtype == DType::I32 || types[id].dtype == DType::I64;
    return types[id].isStatic() && !mayListExtents;
  });
}

/// Some writers mark an extent as dynamic although nothing can change it. Back ends see the size.
Types typesOf(const Subgraph& subgraph) {
  Types types;
  for (const TensorInfo& tensor : subgraph.tensors) types.push_back(typeOf(tensor));
  for (const Operator& op : subgraph.operators) {
    if (!hasSettledResults(subgraph, op, types)) continue;
    for (TensorId id : op.outputs) {
      const Ints& initial = subgraph.tensors[id].initialShape;
      if (!initial.empty()) types[id].shape = {initial.begin(), initial.end()};
    }
  }
  return types;
}

/// Goes through the operators of one subgraph in their order.
class OperationMaker {
 public:
  OperationMaker(const Subgraph& subgraph, std::function<Type(TensorId)> typeOf)
      : subgraph_(subgraph), typeOf_(std::move(typeOf)), isWeight_(subgraph.tensors.size()) {}

  Operation next(const Operator& op) {
    Operation operation = {.name = op.code,
                           .version = op.version,
                           .attributes = defaultOptions(op.code),
                           .operands = static_cast<int>(op.inputs.size()),
                           .isReshape = rowOf(op.code).memory == Memory::SharesInput};
    if (isOptionsTableOf(op.code, op.options.table)) {
      for (const auto& [name, value] : op.options.fields) operation.attributes.set(name, value);
    }
    if (op.code == "CUSTOM") operation.attributes.set("custom_code", op.customCode);
    for (const TensorIds* ids : {&op.inputs, &op.outputs}) {
      for (TensorId id : *ids) operation.ports.push_back(portOf(id));
    }
    operation.workFactors = workFactorsOf(operation);
    const bool unpacks = op.code == "DEQUANTIZE" || op.code == "DENSIFY";
    if (unpacks && !op.inputs.empty() && operation.ports[0].isConstant) {
      for (TensorId id : op.outputs) isWeight_[id] = true;
    }
    return operation;
  }

 private:
  Operation::Port portOf(TensorId id) const {
    if (id == kNoTensor) return {.present = false};
    const TensorInfo& tensor = subgraph_.tensors[id];
    // A file stores no buffer for it, as for the shape of a scalar.
    const bool isEmptyList = tensor.dtype == DType::I32 && tensor.shape == Ints{0};
    return {.type = typeOf_(id),
            .isConstant = tensor.data || isWeight_[id] || isEmptyList,
            .data = tensor.data,
            .quantization = tensor.quantization,
            .identity = id};
  }

  const Subgraph& subgraph_;
  std::function<Type(TensorId)> typeOf_;
  std::vector<bool> isWeight_;
};

/// Every spatial op ends up in these layouts, so it is judged in them from the start.
std::optional<Op> inOwnLayouts(const Op& op) {
  if (!isSpatial(*op.def)) return op;
  std::map<std::string, NamedLayout> layouts;
  for (const AttributeDef& attribute : op.def->attributes) {
    if (attribute.kind != AttributeKind::Layout) continue;
    const NamedLayout own(attribute.leadingAxes == "NC" ? "NHWC" : kernelLayoutOf(op),
                          attribute.leadingAxes);
    layouts.emplace(attribute.name, own.withSpatialRank(layoutOf(op, attribute).spatialRank()));
  }
  std::optional<Arrangement> arrangement = arrangeSpatial(op, layouts);
  return arrangement ? std::optional(std::move(arrangement->op)) : std::nullopt;
}

/// Writes the op into a subgraph of its own.
std::optional<Operations> writtenAlone(const Op& given, const std::string& activation) {
  static const NominalSizes kSizes(Graph(), {});
  const Mapping* mapping = findMapping(*given.def);
  if (mapping == nullptr || !mapping->write) return std::nullopt;
  const std::optional<Op> op = inOwnLayouts(given);
  if (!op || !isWritable(*op)) return std::nullopt;
  Emitter out(kSizes);
  TensorIds inputs;
  for (const Operand& operand : op->operands) {
    inputs.push_back(!operand.present ? kNoTensor
                     : operand.data   ? out.constant(*operand.data)
                                      : out.input(operand.type));
    if (operand.present) out.describe(inputs.back(), operand.type);
  }
  if (op->is("dequantize")) out.info(inputs[0]).quantization = quantizationOf(*op);
  try {
    mapping->write(out, *op, inputs);
  } catch (const Error&) {
    // It reads a dynamic extent that only another part of the graph has.
    return std::nullopt;
  }
  // Values of 8 bits are nearly always codes, whose parameters only the whole graph tells.
  for (TensorInfo& tensor : out.subgraph().tensors) {
    if (!tensor.quantization && (tensor.dtype == DType::I8 || tensor.dtype == DType::U8))
      tensor.quantization = Quantization{{1}, {0}};
  }
  OperationMaker maker(out.subgraph(), [&](TensorId id) { return out.type(id); });
  Operations operations;
  for (Operator& written : out.subgraph().operators) {
    if (!activation.empty() && !rowOf(written.code).activationOptions.empty())
      written.options.fields.set("fused_activation_function", activation);
    written.version = versionOf(out.subgraph(), written);
    operations.push_back(maker.next(written));
  }
  return operations;
}

/// What a scan costs in each iteration beyond its body: WHILE copies the results so far.
Operation iterationOf(const Op& scan) {
  Operation operation = {.name = "WHILE", .attributes = defaultOptions("WHILE")};
  for (const Type& copied : copiedInEachStep(scan)) operation.ports.push_back({.type = copied});
  return operation;
}

std::optional<Operations> trialOperations(const Op& op) {
  return op.is("scan") ? Operations{iterationOf(op)} : writtenAlone(op, "");
}

std::optional<Operations> trialWithActivation(const Op& host, const Op& activation) {
  return writtenAlone(host, activationOf(activation));
}

Strings optionNames(const std::string& code) {
  Strings names = code == "CUSTOM" ? Strings{"custom_code"} : Strings{};
  for (const auto& [name, value] : defaultOptions(code)) names.push_back(name);
  return names;
}

std::string mainOperator(const Op& op) {
  const Mapping* mapping = findMapping(*op.def);
  return mapping != nullptr && mapping->code ? mapping->code(op) : "";
}

void visitOperators(const Model& model, const Program::Visit& visit) {
  int64_t count = 0;
  for (const Subgraph& subgraph : model.subgraphs) {
    const Types types = typesOf(subgraph);
    OperationMaker maker(subgraph, [&](TensorId id) { return types[id]; });
    const int64_t first = count;
    Ints writers(subgraph.tensors.size(), -1);
    for (const Operator& op : subgraph.operators) {
      Operation operation = maker.next(op);
      Ints sources;
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        const int64_t writer = op.inputs[i] != kNoTensor ? writers[op.inputs[i]] : -1;
        if (writer < 0) continue;
        sources.push_back(writer);
        operation.ports[i].maker = subgraph.operators[writer - first].code;
      }
      visit(operation, op.outputs.empty() ? "" : subgraph.tensors[op.outputs[0]].name, sources);
      for (TensorId id : op.outputs) writers[id] = count;
      ++count;
    }
  }
}

}  // namespace

const Vocabulary& operatorVocabulary() {
  static constexpr Vocabulary kVocabulary = {operatorCodes, optionNames, mainOperator,
                                             trialOperations, trialWithActivation};
  return kVocabulary;
}

Program programOf(const Model& model) {
  const auto hasCodes = [](const Subgraph& subgraph) {
    return std::ranges::any_of(subgraph.tensors, [](const TensorInfo& tensor) {
      return tensor.quantization && !tensor.data;
    });
  };
  return {std::ranges::any_of(model.subgraphs, hasCodes),
          [&model](const Program::Visit& visit) { visitOperators(model, visit); }};
}

}  // namespace reaxis::tflite
