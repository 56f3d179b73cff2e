// An operator's version tells an old runtime to refuse it, rather than ignore what is new in it.
#include <algorithm>
#include <map>

#include "frontends/tflite/optimize/optimize.h"

namespace reaxis::tflite {
namespace {

/// The version that first had int8 tensors, where that is not 1.
const std::map<std::string, int> kInt8Versions = {{"ADD", 2},
                                                  {"AVERAGE_POOL_2D", 2},
                                                  {"CONCATENATION", 2},
                                                  {"CONV_2D", 3},
                                                  {"DEPTHWISE_CONV_2D", 3},
                                                  {"DEQUANTIZE", 2},
                                                  {"FULLY_CONNECTED", 4},
                                                  {"GATHER", 2},
                                                  {"LOGISTIC", 2},
                                                  {"MAX_POOL_2D", 2},
                                                  {"MAXIMUM", 2},
                                                  {"MEAN", 2},
                                                  {"MUL", 2},
                                                  {"PAD", 2},
                                                  {"PADV2", 2},
                                                  {"RELU", 2},
                                                  {"RELU6", 2},
                                                  {"RESIZE_BILINEAR", 2},
                                                  {"RESIZE_NEAREST_NEIGHBOR", 2},
                                                  {"SLICE", 2},
                                                  {"SOFTMAX", 2},
                                                  {"SPACE_TO_DEPTH", 2},
                                                  {"SPLIT", 2},
                                                  {"STRIDED_SLICE", 2},
                                                  {"SUB", 2},
                                                  {"TANH", 2},
                                                  {"TRANSPOSE", 2},
                                                  {"TRANSPOSE_CONV", 2}};

/// The version that first had tensors of rank 5.
const std::map<std::string, int> kRankFiveVersions = {
    {"DIV", 2},   {"MAXIMUM", 3},       {"MINIMUM", 3}, {"PAD", 4},      {"PADV2", 4},
    {"SLICE", 5}, {"STRIDED_SLICE", 4}, {"SUB", 3},     {"TRANSPOSE", 4}};

int versionIn(const std::map<std::string, int>& versions, const Operator& op) {
  const auto found = versions.find(op.code);
  return found == versions.end() ? 1 : found->second;
}

bool differs(const Operator& op, std::string_view field, const Attribute& usual) {
  const Attribute* value = op.options.fields.find(field);
  return value != nullptr && *value != usual;
}

int versionForFeatures(const Subgraph& subgraph, const Operator& op) {
  const auto input = [&](int i) -> const TensorInfo& { return subgraph.tensors[op.inputs[i]]; };
  if (op.code == "BROADCAST_TO") return 2;
  if (op.code == "CONV_2D") return input(0).shape.back() != input(1).shape.back() ? 6 : 1;
  if (op.code == "DEPTHWISE_CONV_2D")
    return differs(op, "dilation_w_factor", 1) || differs(op, "dilation_h_factor", 1) ? 2 : 1;
  if (op.code == "TRANSPOSE_CONV") return differs(op, "fused_activation_function", "NONE") ? 4 : 3;
  if (op.code == "FULLY_CONNECTED") {
    if (op.inputs[2] == kNoTensor) return 6;
    return differs(op, "keep_num_dims", false) ? 5 : 1;
  }
  if (op.code == "DEQUANTIZE") {
    if (input(0).quantization && input(0).quantization->scales.size() > 1) return 5;
    return input(0).dtype == DType::F16 ? 3 : 1;
  }
  return differs(op, "half_pixel_centers", false) ? 3 : 1;
}

}  // namespace

int versionOf(const Subgraph& subgraph, const Operator& op) {
  int version = versionForFeatures(subgraph, op);
  for (TensorId id : op.inputs) {
    if (id == kNoTensor) continue;
    const TensorInfo& input = subgraph.tensors[id];
    if (input.dtype == DType::I8) version = std::max(version, versionIn(kInt8Versions, op));
    if (input.shape.size() > 4) version = std::max(version, versionIn(kRankFiveVersions, op));
  }
  return version;
}

}  // namespace reaxis::tflite
