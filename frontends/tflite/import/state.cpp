#include "frontends/tflite/import/state.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/support/permutation.h"
#include "frontends/tflite/kept.h"
#include "frontends/tflite/memory_plan.h"

namespace reaxis::tflite {
namespace {

bool changesItsVariables(const Operator& op) {
  return op.code == "SVDF" ||
         (op.code != "CUSTOM" && (op.code.ends_with("LSTM") || op.code.ends_with("RNN")));
}

/// The container and the name of the variable that a VAR_HANDLE stands for.
using VariableKey = std::pair<std::string, std::string>;

VariableKey keyOf(const Operator& handle) {
  const auto text = [&](const char* name) {
    const Attribute* value = handle.options.fields.find(name);
    return value != nullptr ? value->get<std::string>() : "";
  };
  return {text("container"), text("shared_name")};
}

/// The resource variables of a model, if it only reads and assigns them in its entries, and
/// initialises them with constants.
class ResourceVariables {
 public:
  struct Variable {
    /// As a tensor that holds its value; with the data that it starts with, if any.
    std::optional<TensorInfo> like;
    bool isAssigned = false;
  };

  explicit ResourceVariables(const Model& model) {
    std::set<int64_t> initialisers, called;
    for (const Subgraph& subgraph : model.subgraphs) {
      for (const Operator& op : subgraph.operators) {
        for (int64_t number : calledSubgraphs(model, op))
          (op.code == "CALL_ONCE" ? initialisers : called).insert(number);
      }
    }
    for (int64_t number : initialisers) isPlain_ = isPlain_ && note(model.subgraphs[number], true);
    for (int64_t number = 0; number < std::ssize(model.subgraphs); ++number) {
      const Subgraph& subgraph = model.subgraphs[number];
      const bool hasResources =
          std::ranges::count(subgraph.tensors, "RESOURCE", &TensorInfo::rawType) > 0;
      if (!hasResources || initialisers.contains(number)) continue;
      isPlain_ = isPlain_ && !called.contains(number) && note(subgraph, false);
    }
  }

  bool arePlain() const { return isPlain_; }
  const Variable& operator[](const VariableKey& key) const { return variables_.at(key); }

 private:
  bool note(const Subgraph& subgraph, bool initialises) {
    std::map<TensorId, Variable*> handles;
    const auto isResource = [&](TensorId id) {
      return id != kNoTensor && subgraph.tensors[id].rawType == "RESOURCE";
    };
    for (const Operator& op : subgraph.operators) {
      const bool reads =
          op.code == "READ_VARIABLE" && op.inputs.size() == 1 && op.outputs.size() == 1;
      const bool assigns = op.code == "ASSIGN_VARIABLE" && op.inputs.size() == 2 &&
                           op.inputs[1] != kNoTensor && op.outputs.empty();
      if (op.code == "VAR_HANDLE" && op.outputs.size() == 1) {
        handles[op.outputs[0]] = &variables_[keyOf(op)];
      } else if ((reads || assigns) && handles.contains(op.inputs[0])) {
        TensorInfo value = subgraph.tensors[reads ? op.outputs[0] : op.inputs[1]];
        if (!value.rawType.empty() || (initialises && !value.data)) return false;
        if (!initialises) value.data.reset();
        Variable& variable = *handles[op.inputs[0]];
        variable.isAssigned = variable.isAssigned || (assigns && !initialises);
        if (initialises || !variable.like) variable.like = std::move(value);
        if (assigns && !initialises) noteChangingExtents(subgraph.tensors[op.inputs[1]], variable);
      } else if (initialises || op.code.ends_with("_VARIABLE") || op.code == "VAR_HANDLE" ||
                 std::ranges::any_of(op.inputs, isResource) ||
                 std::ranges::any_of(op.outputs, isResource)) {
        return false;
      }
    }
    return std::ranges::none_of(subgraph.inputs, isResource) &&
           std::ranges::none_of(subgraph.outputs, isResource);
  }

  static void noteChangingExtents(const TensorInfo& assigned, Variable& variable) {
    Ints& shape = variable.like->shape;
    for (size_t axis = 0; axis < shape.size() && shape.size() == assigned.shape.size(); ++axis) {
      if (shape[axis] != assigned.shape[axis]) shape[axis] = kDynamic;
    }
  }

  std::map<VariableKey, Variable> variables_;
  bool isPlain_ = true;
};

class StateRewrite {
 public:
  /// `resources` is null if their operators are to stay.
  StateRewrite(Subgraph& subgraph, bool takesPorts, const ResourceVariables* resources)
      : subgraph_(subgraph), takesPorts_(takesPorts), resources_(resources) {}

  /// The tensors that became inputs, each with the one that has its last value.
  struct Piece {
    TensorId first, last;
    std::optional<Tensor> initial;
  };

  std::vector<Piece> run() {
    for (Operator& op : std::exchange(subgraph_.operators, {})) {
      for (TensorId& id : op.inputs) id = latest(id);
      if (resources_ != nullptr && rewriteResourceOperator(op)) continue;
      for (TensorId& id : op.outputs) {
        if (subgraph_.tensors[id].isVariable) id = newVersionOf(id);
      }
      rewriteVariableInputs(op);
      subgraph_.operators.push_back(std::move(op));
    }
    for (TensorId& id : subgraph_.outputs) id = latest(id);
    for (Piece& piece : pieces_) {
      TensorInfo next = subgraph_.tensors[latest(piece.first)];
      next.name = subgraph_.tensors[piece.first].name + "_next";
      next.data.reset();
      piece.last = addTensor(subgraph_, std::move(next));
      copy(latest(piece.first), piece.last);
    }
    return pieces_;
  }

 private:
  TensorId latest(TensorId id) const { return latest_.contains(id) ? latest_.at(id) : id; }

  void copy(TensorId from, TensorId to) {
    subgraph_.operators.push_back(
        {.code = "CAST", .inputs = {from}, .outputs = {to}, .isRespelled = true});
  }

  TensorId newVersionOf(TensorId variable) {
    TensorInfo plain = subgraph_.tensors[variable];
    plain.isVariable = false;
    const TensorId version = addTensor(subgraph_, std::move(plain));
    variableOf_[version] = variable;
    return latest_[variable] = version;
  }

  void addPiece(TensorId first, std::optional<Tensor> initial) {
    const auto isZero = [](std::byte byte) { return byte == std::byte{0}; };
    if (initial && initial->size() > 0 && std::ranges::all_of(initial->bytes(), isZero))
      initial.reset();
    pieces_.push_back({first, kNoTensor, std::move(initial)});
  }

  /// The runtime fills a variable tensor with zeros, or one of int8 with its zero point.
  void makeInput(TensorId variable) {
    TensorInfo& info = subgraph_.tensors[variable];
    info.isVariable = false;
    info.data.reset();
    variableOf_[variable] = variable;
    if (info.name.empty()) info.name = "state";
    std::optional<Tensor> initial;
    if (info.dtype == DType::I8 && info.quantization && !contains(info.shape, kDynamic)) {
      const auto zero = static_cast<std::byte>(info.quantization->zeroPoints[0]);
      initial = Tensor::deferred(DType::I8, info.shape, [zero](std::span<std::byte> out) {
        std::ranges::fill(out, zero);
      });
      if (zero == std::byte{0}) initial.reset();
    }
    pieces_.push_back({variable, kNoTensor, std::move(initial)});
  }

  void rewriteVariableInputs(Operator& op) {
    if (!changesItsVariables(op)) return;
    const auto isUnwritten = [&](TensorId id) {
      return id != kNoTensor && subgraph_.tensors[id].isVariable;
    };
    if (!takesPorts_ && std::ranges::any_of(op.inputs, isUnwritten)) return;
    for (TensorId id : op.inputs) {
      if (isUnwritten(id)) makeInput(id);
      if (!variableOf_.contains(id)) continue;
      op.outputs.push_back(newVersionOf(variableOf_[id]));
      op.isRespelled = true;
    }
  }

  /// A tensor that stands for the variable in this subgraph.
  TensorId tensorFor(const VariableKey& key) {
    if (resourceTensors_.contains(key)) return resourceTensors_[key];
    const ResourceVariables::Variable& variable = (*resources_)[key];
    TensorInfo info = *variable.like;
    info.name = key.second.empty() ? "state" : key.second;
    const bool changes = variable.isAssigned || !info.data;
    std::optional<Tensor> initial = changes ? std::exchange(info.data, {}) : std::nullopt;
    const TensorId id = resourceTensors_[key] = addTensor(subgraph_, std::move(info));
    if (changes) addPiece(id, std::move(initial));
    return id;
  }

  bool rewriteResourceOperator(const Operator& op) {
    if (op.code == "VAR_HANDLE") {
      handles_[op.outputs[0]] = keyOf(op);
    } else if (op.code == "READ_VARIABLE") {
      copy(latest(tensorFor(handles_.at(op.inputs[0]))), op.outputs[0]);
    } else if (op.code == "ASSIGN_VARIABLE") {
      latest_[tensorFor(handles_.at(op.inputs[0]))] = op.inputs[1];
    } else {
      return op.code == "CALL_ONCE";
    }
    return true;
  }

  Subgraph& subgraph_;
  bool takesPorts_;
  const ResourceVariables* resources_;
  std::vector<Piece> pieces_;
  /// From a variable to the tensor that has its value now, and back from each such tensor.
  std::map<TensorId, TensorId> latest_, variableOf_;
  std::map<TensorId, VariableKey> handles_;
  std::map<VariableKey, TensorId> resourceTensors_;
};

}  // namespace

std::vector<StatePort> makeStateExplicit(Model& model, const Ints& entries) {
  const ResourceVariables resources(model);
  std::vector<StatePort> ports;
  for (int64_t number = 0; number < std::ssize(model.subgraphs); ++number) {
    Subgraph& subgraph = model.subgraphs[number];
    if (isPlanned(subgraph)) continue;
    const bool isEntry = contains(entries, number);
    StateRewrite rewrite(subgraph, isEntry, isEntry && resources.arePlain() ? &resources : nullptr);
    for (const StateRewrite::Piece& piece : rewrite.run()) {
      subgraph.inputs.push_back(piece.first);
      subgraph.outputs.push_back(piece.last);
      for (Signature& signature : model.signatures) {
        if (signature.subgraph != number) continue;
        signature.inputs.push_back({subgraph.tensors[piece.first].name, piece.first});
        signature.outputs.push_back({subgraph.tensors[piece.last].name, piece.last});
      }
      ports.push_back({number, piece.initial});
    }
  }
  return ports;
}

bool writesVariableTensors(const Model& model) {
  return std::ranges::any_of(model.subgraphs, [](const Subgraph& subgraph) {
    return std::ranges::any_of(subgraph.operators, [&](const Operator& op) {
      return std::ranges::any_of(op.outputs,
                                 [&](TensorId id) { return subgraph.tensors[id].isVariable; });
    });
  });
}

}  // namespace reaxis::tflite
