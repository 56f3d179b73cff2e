#include "frontends/tflite/import/kernel_types.h"

#include <algorithm>

#include "frontends/tflite/operator_table.h"

namespace reaxis::tflite {
namespace {

using Tensors = std::vector<const TensorInfo*>;

bool isPlainAndNarrow(const TensorInfo* tensor) {
  const DType dtype = tensor->dtype;
  return !tensor->quantization && (dtype == DType::I8 || dtype == DType::U8 || dtype == DType::I16);
}

bool agreesOnInt16Codes(Int16Kernel kernel, const Tensors& codes) {
  if (kernel == Int16Kernel::IgnoresParameters) {
    return std::ranges::all_of(codes, [&](const TensorInfo* tensor) {
      return tensor->quantization == codes[0]->quantization;
    });
  }
  if (kernel == Int16Kernel::TakesInt8Weights)
    return codes.size() > 1 && codes[1]->dtype == DType::I8;
  return kernel != Int16Kernel::Overflows;
}

}  // namespace

bool kernelAgreesWithReader(const Subgraph& subgraph, const Operator& op, Codes codes) {
  Tensors tensors;
  for (const TensorIds* ids : {&op.inputs, &op.outputs}) {
    for (TensorId id : *ids) {
      if (id != kNoTensor) tensors.push_back(&subgraph.tensors[id]);
    }
  }
  if (tensors.empty()) return true;
  const Reading& reading = rowOf(op.code).reading;
  for (size_t i = 0; i < std::min(tensors.size(), reading.knownTypes.size()); ++i) {
    const DTypes& known = reading.knownTypes[i];
    if (!known.empty() && !contains(known, tensors[i]->dtype)) return false;
  }
  if (codes != Codes::Rescaled) return true;

  const DType data = tensors[0]->dtype;
  Tensors quantized = tensors;
  std::erase_if(quantized, [](const TensorInfo* tensor) { return !isQuantized(*tensor); });
  if (std::ranges::any_of(tensors, isPlainAndNarrow))
    return quantized.empty() && contains(reading.plainIntegers, data);
  return data != DType::I16 || agreesOnInt16Codes(reading.int16, quantized);
}

}  // namespace reaxis::tflite
