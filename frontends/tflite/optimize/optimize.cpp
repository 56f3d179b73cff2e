#include "frontends/tflite/optimize/optimize.h"

#include <algorithm>
#include <utility>

#include "core/support/permutation.h"
#include "core/tensor/minifloat.h"
#include "frontends/tflite/kept.h"

namespace reaxis::tflite {
namespace {

bool takesActivation(const Subgraph& subgraph, const Operator& op) {
  static const Strings kCodes = {
      "CONV_2D", "DEPTHWISE_CONV_2D", "CONV_3D",     "FULLY_CONNECTED", "ADD", "SUB", "MUL",
      "DIV",     "AVERAGE_POOL_2D",   "MAX_POOL_2D", "TRANSPOSE_CONV"};
  return contains(kCodes, op.code) && subgraph.tensors[op.outputs[0]].dtype == DType::F32 &&
         !op.options.table.empty() && !op.options.fields.has("fused_activation_function");
}

}  // namespace

std::vector<int> countReaders(const Subgraph& subgraph) {
  std::vector<int> readers(subgraph.tensors.size());
  for (TensorId output : subgraph.outputs) ++readers[output];
  for (const Operator& op : subgraph.operators) {
    for (TensorId input : op.inputs) {
      if (input != kNoTensor) ++readers[input];
    }
  }
  return readers;
}

bool isView(const Operator& op) {
  static const Strings kViews = {"RESHAPE", "EXPAND_DIMS", "SQUEEZE", "TRANSPOSE"};
  return contains(kViews, op.code);
}

// Reshapes and transposes in between do not care whether the activation came before them.
void fuseActivations(Subgraph& subgraph) {
  const std::vector<int> readers = countReaders(subgraph);
  std::vector<Operator*> writers(subgraph.tensors.size());
  const auto soleSource = [&](const Operator& op) {
    return readers[op.inputs[0]] == 1 ? writers[op.inputs[0]] : nullptr;
  };
  for (Operator& op : subgraph.operators) {
    for (TensorId output : op.outputs) writers[output] = &op;
    if (op.code != "RELU" && op.code != "RELU6" && op.code != "RELU_N1_TO_1") continue;
    Operator* host = soleSource(op);
    while (host != nullptr && isView(*host)) host = soleSource(*host);
    if (host == nullptr || !takesActivation(subgraph, *host)) continue;
    host->options.fields.set("fused_activation_function", op.code);
    Operator* last = writers[op.outputs[0]] = soleSource(op);
    last->outputs = std::exchange(op.outputs, {});
  }
  removeUnused(subgraph);
}

void halveWeights(Subgraph& subgraph, bool mayRound) {
  // Below this the extra operator takes more room than it saves.
  constexpr int64_t kFewestElements = 64;
  std::vector<Operator> operators;
  const auto count = static_cast<TensorId>(subgraph.tensors.size());
  for (TensorId id = 0; id < count; ++id) {
    TensorInfo half = subgraph.tensors[id];
    if (!half.data || half.dtype != DType::F32 || half.data->size() < kFewestElements ||
        !(mayRound ? fitsFloat16(*half.data) : isExactInFloat16(*half.data))) {
      continue;
    }
    half.name += "_float16";
    half.dtype = DType::F16;
    half.data = asFloat16(*half.data);
    subgraph.tensors[id].data.reset();
    operators.push_back({"DEQUANTIZE", {addTensor(subgraph, std::move(half))}, {id}});
  }
  subgraph.operators.insert(subgraph.operators.begin(), operators.begin(), operators.end());
}

void removeUnused(Subgraph& subgraph) {
  std::vector<bool> used(subgraph.tensors.size());
  const auto isUsed = [&](TensorId id) -> bool { return used[id]; };
  const auto use = [&](TensorIds& ids) {
    for (TensorId id : ids) {
      if (id != kNoTensor) used[id] = true;
    }
  };
  const auto forEachList = [](Operator& op, const auto& visit) {
    for (TensorIds* ids : {&op.inputs, &op.outputs, &op.intermediates}) visit(*ids);
  };
  use(subgraph.outputs);
  use(subgraph.inputs);
  std::vector<Operator> kept;
  for (auto op = subgraph.operators.rbegin(); op != subgraph.operators.rend(); ++op) {
    if (op->code == kKeptCode || std::ranges::any_of(op->outputs, isUsed))
      forEachList(kept.emplace_back(std::move(*op)), use);
  }
  subgraph.operators.assign(std::move_iterator(kept.rbegin()), std::move_iterator(kept.rend()));

  TensorIds renumbered;
  for (TensorInfo& info : std::exchange(subgraph.tensors, {}))
    renumbered.push_back(used[renumbered.size()] ? addTensor(subgraph, std::move(info))
                                                 : kNoTensor);
  const auto renumber = [&](TensorIds& ids) {
    for (TensorId& id : ids) id = id == kNoTensor ? id : renumbered[id];
  };
  renumber(subgraph.inputs);
  renumber(subgraph.outputs);
  for (Operator& op : subgraph.operators) forEachList(op, renumber);
}

}  // namespace reaxis::tflite
