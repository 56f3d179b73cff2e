#include "frontends/tflite/import/complex_parts.h"

#include <algorithm>
#include <map>

#include "core/support/permutation.h"

namespace reaxis::tflite {
namespace {

/// The operators on the parts, or nothing if there are none for `op`. Each complex tensor holds its
/// real part, and `imaginary` gives the other.
std::optional<std::vector<Operator>> onParts(Operator op,
                                             const std::map<TensorId, TensorId>& imaginary) {
  static const Strings kCopying = {"CONCATENATION", "EXPAND_DIMS", "GATHER",  "PACK",
                                   "RESHAPE",       "SLICE",       "SQUEEZE", "STRIDED_SLICE",
                                   "TRANSPOSE",     "UNPACK"};
  op.isRespelled = true;
  Operator twin = op;
  for (TensorIds* ids : {&twin.inputs, &twin.outputs}) {
    for (TensorId& id : *ids) id = imaginary.contains(id) ? imaginary.at(id) : id;
  }
  if (contains(kCopying, op.code)) return std::vector{op, twin};
  if (op.code == "RFFT2D" && op.inputs == twin.inputs && op.outputs.size() == 1) {
    op.outputs.push_back(twin.outputs[0]);
    return std::vector{op};
  }
  if (op.outputs != twin.outputs || op.inputs.size() != 1) return std::nullopt;
  if (op.code == "COMPLEX_ABS") op.inputs.push_back(twin.inputs[0]);
  if (op.code == "REAL" || op.code == "IMAG") {
    op.inputs = op.code == "REAL" ? op.inputs : twin.inputs;
    op.code = "CAST";
  }
  if (!contains(Strings{"CAST", "COMPLEX_ABS", "SHAPE"}, op.code)) return std::nullopt;
  return std::vector{op};
}

}  // namespace

void splitComplexTensors(Subgraph& subgraph) {
  if (std::ranges::count(subgraph.operators, "RFFT2D", &Operator::code) == 0) return;
  Subgraph split = subgraph;
  std::map<TensorId, TensorId> imaginary;
  for (TensorId id = 0; id < std::ssize(subgraph.tensors); ++id) {
    if (subgraph.tensors[id].dtype != DType::C64) continue;
    if (subgraph.tensors[id].data) return;
    split.tensors[id].dtype = DType::F32;
    TensorInfo part = split.tensors[id];
    part.name += "_imaginary";
    imaginary[id] = addTensor(split, std::move(part));
  }
  const auto hasComplex = [&](const TensorIds& ids) {
    return std::ranges::any_of(ids, [&](TensorId id) { return imaginary.contains(id); });
  };
  if (hasComplex(subgraph.inputs) || hasComplex(subgraph.outputs)) return;
  split.operators.clear();
  for (const Operator& op : subgraph.operators) {
    const auto parts =
        hasComplex(op.inputs) || hasComplex(op.outputs) ? onParts(op, imaginary) : std::vector{op};
    if (!parts) return;
    split.operators.insert(split.operators.end(), parts->begin(), parts->end());
  }
  subgraph = std::move(split);
}

}  // namespace reaxis::tflite
