#include "frontends/tflite/names.h"

#include <fmt/format.h>

#include <cctype>
#include <unordered_map>
#include <unordered_set>

#include "frontends/tflite/operator_table.h"

namespace reaxis::tflite {
namespace {

/// What makes each tensor, in lower case.
Strings makersOf(const Subgraph& subgraph) {
  Strings makers;
  for (const TensorInfo& tensor : subgraph.tensors)
    makers.emplace_back(tensor.data ? "constant" : "state");
  for (TensorId id : subgraph.inputs) makers[id] = "input";
  for (const Operator& op : subgraph.operators) {
    std::string code = op.code;
    for (char& letter : code)
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    for (TensorId id : op.outputs) makers[id] = code;
  }
  return makers;
}

/// For each tensor the name of the nearest one that has a name: a view belongs to what it shows,
/// and any other tensor to the result that it leads to.
Strings nearestNames(const Subgraph& subgraph) {
  Strings names;
  for (const TensorInfo& tensor : subgraph.tensors) names.push_back(tensor.name);
  const auto handOn = [&](const TensorIds& from, const TensorIds& to) {
    for (TensorId source : from) {
      if (source == kNoTensor || names[source].empty()) continue;
      for (TensorId id : to) {
        if (id != kNoTensor && names[id].empty()) names[id] = names[source];
      }
      return;
    }
  };
  for (const Operator& op : subgraph.operators) {
    if (isView(op) && !op.inputs.empty()) handOn({op.inputs[0]}, op.outputs);
  }
  for (auto op = subgraph.operators.rbegin(); op != subgraph.operators.rend(); ++op)
    handOn(op->outputs, op->inputs);
  for (const Operator& op : subgraph.operators) handOn(op.inputs, op.outputs);
  return names;
}

/// Each tensor of the model once, in the order of their right to keep a name.
std::vector<TensorInfo*> byPrecedence(Model& model) {
  std::vector<TensorInfo*> tensors;
  std::unordered_set<const TensorInfo*> listed;
  const auto list = [&](TensorInfo& tensor) {
    if (listed.insert(&tensor).second) tensors.push_back(&tensor);
  };
  const auto listPorts = [&](Subgraph& entry) {
    for (TensorId id : entry.inputs) list(entry.tensors[id]);
    for (TensorId id : entry.outputs) list(entry.tensors[id]);
  };
  listPorts(model.subgraphs[0]);
  for (const Signature& signature : model.signatures)
    listPorts(model.subgraphs[signature.subgraph]);
  for (Subgraph& subgraph : model.subgraphs) {
    for (TensorInfo& tensor : subgraph.tensors) list(tensor);
  }
  return tensors;
}

}  // namespace

void nameTensors(Model& model) {
  std::unordered_set<std::string> taken;
  std::vector<TensorInfo*> unsettled;
  for (TensorInfo* tensor : byPrecedence(model)) {
    if (tensor->name.empty() || !taken.insert(tensor->name).second) unsettled.push_back(tensor);
  }
  for (Subgraph& subgraph : model.subgraphs) {
    const Strings nearest = nearestNames(subgraph);
    const Strings makers = makersOf(subgraph);
    for (size_t id = 0; id < subgraph.tensors.size(); ++id) {
      const std::string& stem = nearest[id].empty() ? subgraph.name : nearest[id];
      std::string& name = subgraph.tensors[id].name;
      if (name.empty()) name = stem.empty() ? makers[id] : stem + "/" + makers[id];
    }
  }
  std::unordered_map<std::string, int> repeats;
  for (TensorInfo* tensor : unsettled) {
    const std::string wanted = tensor->name;
    while (!taken.insert(tensor->name).second)
      tensor->name = fmt::format("{}_{}", wanted, ++repeats[wanted]);
  }
}

}  // namespace reaxis::tflite
