// LiteRT lets a reshape share its input's memory, and some arithmetic overwrite its input. Before
// overwriting, it counts the readers of only the first and the last tensor that share the memory:
//
//     m = ADD(a, b)   r = RESHAPE(m)   s = MUL(r, c)   y = SUB(m, d)
//
// Here a and r have one reader each, so s takes the place of a, m and r, and y is wrong.
#include <utility>

#include "core/support/permutation.h"
#include "core/tensor/strided.h"
#include "frontends/tflite/export/storage.h"
#include "frontends/tflite/operator_table.h"

namespace reaxis::tflite {
namespace {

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

bool isSmaller(const TensorInfo& a, const TensorInfo& b) {
  return a.hasRank && b.hasRank && !contains(a.shape, kDynamic) && !contains(b.shape, kDynamic) &&
         elementCount(a.shape) < elementCount(b.shape);
}

/// GPUs and NPUs take a slice of up to four axes. XNNPACK takes a maximum at any rank.
Operator copyOf(Subgraph& subgraph, TensorId from, TensorId to) {
  const Ints shape = subgraph.tensors[from].shape;
  if (shape.empty() || shape.size() > 4 || contains(shape, kDynamic))
    return {"MAXIMUM", {from, from}, {to}};
  const auto list = [&](const Ints& values) {
    const Tensor data = Tensor::list(values).cast(DType::I32);
    return addTensor(subgraph, {.dtype = DType::I32, .shape = data.shape(), .data = data});
  };
  return {"SLICE", {from, list(Ints(shape.size())), list(shape)}, {to}};
}

}  // namespace

void guardSharedMemory(Subgraph& subgraph) {
  const std::vector<int> readers = countReaders(subgraph);
  // Whether a tensor shares memory with an earlier one, and whether the planner then misses
  // readers.
  std::vector<bool> shares(readers.size());
  std::vector<bool> hidesReaders(readers.size());
  for (Operator& op : std::exchange(subgraph.operators, {})) {
    // A kept operator has whatever its file gave it.
    const bool isWhole =
        !op.inputs.empty() && !contains(op.inputs, kNoTensor) && !op.outputs.empty();
    if (isWhole && rowOf(op.code).memory == Memory::SharesInput) {
      const TensorId source = op.inputs[0];
      shares[op.outputs[0]] = true;
      hidesReaders[op.outputs[0]] = hidesReaders[source] || (shares[source] && readers[source] > 1);
    }
    const bool overwrites = isWhole && rowOf(op.code).memory == Memory::OverwritesInput;
    for (size_t i = 0; overwrites && i < op.inputs.size(); ++i) {
      const TensorId input = op.inputs[i];
      const TensorInfo info = subgraph.tensors[input];
      if (info.data || readers[input] > 1 || isSmaller(info, subgraph.tensors[op.outputs[0]]))
        continue;
      shares[op.outputs[0]] = true;
      if (!hidesReaders[input]) continue;
      op.inputs[i] = addTensor(subgraph, info);
      Operator copy = copyOf(subgraph, input, op.inputs[i]);
      copy.version = versionOf(subgraph, copy);
      subgraph.operators.push_back(std::move(copy));
    }
    subgraph.operators.push_back(std::move(op));
  }
}

}  // namespace reaxis::tflite
