#include "frontends/tflite/import/kernel_types.h"

#include <algorithm>

namespace reaxis::tflite {
namespace {

using Tensors = std::vector<const TensorInfo*>;

const Strings kComparisons = {"EQUAL",      "NOT_EQUAL", "LESS",
                              "LESS_EQUAL", "GREATER",   "GREATER_EQUAL"};

bool isPlainAndNarrow(const TensorInfo* tensor) {
  const DType dtype = tensor->dtype;
  return !tensor->quantization && (dtype == DType::I8 || dtype == DType::U8 || dtype == DType::I16);
}

/// The other kernels take such integers for codes with a scale of 0.
bool takesPlainNarrowIntegers(const std::string& code, DType dtype) {
  if (contains(Strings{"CONCATENATION", "REDUCE_MAX", "REDUCE_MIN"}, code)) return true;
  return dtype == DType::I16 && code != "NOT_EQUAL" &&
         (contains(Strings{"ABS", "ADD", "MUL"}, code) || contains(kComparisons, code));
}

bool agreesOnInt16Codes(const std::string& code, const Tensors& codes) {
  // These do not rescale, or not in every runtime.
  if (code == "CONCATENATION" || contains(kComparisons, code)) {
    return std::ranges::all_of(codes, [&](const TensorInfo* tensor) {
      return tensor->quantization == codes[0]->quantization;
    });
  }
  // PRELU reads its slopes as int8 whatever their type, and the partial products overflow.
  return code == "PRELU" ? codes.size() > 1 && codes[1]->dtype == DType::I8 : code != "REDUCE_PROD";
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
  // These take the bytes of a type that they do not know for float32.
  const DType data = tensors[0]->dtype;
  if (op.code == "FAKE_QUANT") return data == DType::F32;
  if (op.code == "MATRIX_DIAG" || op.code == "MATRIX_SET_DIAG")
    return contains(std::vector{DType::F32, DType::I8, DType::U8, DType::I16, DType::I32,
                                DType::U32, DType::I64},
                    data);
  // This one takes its order for int32.
  if (op.code == "TRANSPOSE") return tensors.size() < 2 || tensors[1]->dtype == DType::I32;
  if (codes != Codes::Rescaled) return true;

  Tensors quantized = tensors;
  std::erase_if(quantized, [](const TensorInfo* tensor) { return !isQuantized(*tensor); });
  if (std::ranges::any_of(tensors, isPlainAndNarrow))
    return quantized.empty() && takesPlainNarrowIntegers(op.code, data);
  return data != DType::I16 || agreesOnInt16Codes(op.code, quantized);
}

}  // namespace reaxis::tflite
