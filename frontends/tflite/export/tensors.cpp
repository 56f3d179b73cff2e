#include <algorithm>
#include <utility>

#include "core/tensor/minifloat.h"
#include "frontends/tflite/export/storage.h"
#include "frontends/tflite/kept.h"

namespace reaxis::tflite {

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
