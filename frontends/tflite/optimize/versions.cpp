// An operator's version tells an old runtime to refuse it, rather than ignore what is new in it.
// The facts are those of op_version.cc and runtime_version.cc in TensorFlow's converter.
#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>
#include <sstream>

#include "core/support/permutation.h"
#include "frontends/tflite/optimize/optimize.h"

namespace reaxis::tflite {
namespace {

using enum DType;

/// An operator with its tensors.
struct Use {
  const Subgraph& subgraph;
  const Operator& op;

  const TensorInfo& input(int i = 0) const { return subgraph.tensors[op.inputs.at(i)]; }
  const TensorInfo& output() const { return subgraph.tensors[op.outputs.at(0)]; }
};

using Condition = std::function<bool(const Use&)>;

Condition takes(const std::vector<DType>& types, int input = 0) {
  return [=](const Use& use) { return contains(types, use.input(input).dtype); };
}

Condition gives(const std::vector<DType>& types) {
  return [=](const Use& use) { return contains(types, use.output().dtype); };
}

Condition either(const Condition& a, const Condition& b) {
  return [=](const Use& use) { return a(use) || b(use); };
}

Condition casts(const std::vector<DType>& types) { return either(takes(types), gives(types)); }

Condition has(int input) {
  return [=](const Use& use) {
    return input < std::ssize(use.op.inputs) && use.op.inputs[input] != kNoTensor;
  };
}

Condition hasRank(size_t least, int input = 0) {
  return [=](const Use& use) { return use.input(input).shape.size() >= least; };
}

Condition sets(const char* option, const Attribute& usual = false) {
  return [=](const Use& use) {
    const Attribute* value = use.op.options.fields.find(option);
    return value != nullptr && *value != usual;
  };
}

bool always(const Use& /*use*/) { return true; }
bool hasTwoInputs(const Use& use) { return use.op.inputs.size() == 2; }
bool hasGroups(const Use& use) { return use.input(0).shape.back() != use.input(1).shape.back(); }
bool isNoImage(const Use& use) { return use.input().shape.size() != 4; }
bool isPlainInt16(const Use& use) { return use.input().dtype == I16 && !use.input().quantization; }
bool takesNumbers(const Use& use) { return use.input().dtype != Bool; }

bool isDilated(const Use& use) {
  return sets("dilation_w_factor", 1)(use) || sets("dilation_h_factor", 1)(use);
}

bool isPerChannel(const Use& use) {
  const TensorInfo& codes = use.op.code == "QUANTIZE" ? use.output() : use.input();
  return codes.quantization && codes.quantization->scales.size() > 1;
}

// Two dynamic extents may turn out to differ.
bool broadcastsAtRankFive(const Use& use) {
  const Ints& shape = use.input(0).shape;
  return use.output().shape.size() > 4 &&
         (shape != use.input(1).shape || contains(shape, kDynamic));
}

bool scalesUp(const Use& use) {
  const auto scale = [](const TensorInfo& tensor) {
    return tensor.quantization ? tensor.quantization->scales[0] : 0.0F;
  };
  return scale(use.output()) > 0 &&
         scale(use.input(0)) * scale(use.input(1)) / scale(use.output()) >= 1;
}

struct Version {
  /// The first runtime that has it.
  const char* release;
  /// When an operator needs it. Without one, only an operator that is kept from a source has it.
  Condition isNeeded;
};

/// The versions of each operator, from 1 on.
// clang-format off
const std::map<std::string, std::vector<Version>> kVersions = {
    {"ABS", {{"1.13.0"}, {"2.4.0", takes({I8, U8})}, {"2.5.0", takes({I16})},
        {"2.6.0", isPlainInt16}, {"2.12.0", takes({I32})}}},
    {"ADD", {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.4.0", takes({I16})}, {"2.6.0", takes({I64})},
        {"2.13.0", isPlainInt16}}},
    {"ADD_N", {{"1.14.0"}}},
    {"ARG_MAX", {{"1.9.0"}, {"1.14.0", takes({I8})}, {"2.9.0", takes({Bool})}}},
    {"ARG_MIN", {{"1.9.0"}, {"1.14.0", takes({I8})}, {"2.9.0", takes({Bool})}}},
    {"ASSIGN_VARIABLE", {{"2.6.0"}}},
    {"ATAN2", {{"2.10.0"}}},
    {"AVERAGE_POOL_2D", {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}},
    {"BATCH_MATMUL", {{"2.3.0"}, {"2.3.0", takes({I8})}, {"2.4.0", takes({I16})}, {"2.5.0"}}},
    {"BATCH_TO_SPACE_ND", {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.3.0", isNoImage},
        {"2.12.0", takes({I16})}}},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", {{"1.14.0"}, {"1.14.0"}, {"1.14.0"}}},
    {"BIDIRECTIONAL_SEQUENCE_RNN", {{"1.14.0"}, {"1.14.0"}, {"2.3.0"}}},
    {"BITCAST", {{"2.13.0"}}},
    {"BITWISE_XOR", {{"2.13.0"}}},
    {"BROADCAST_ARGS", {{"2.6.0"}}},
    {"BROADCAST_TO", {{"2.5.0"}, {"2.5.0", always}, {"2.5.0", takes({I8, I16})}}},
    {"BUCKETIZE", {{"2.8.0"}}},
    {"CALL_ONCE", {{"2.5.0"}}},
    {"CAST", {{"1.5.0"}, {"2.7.0", casts({U32})}, {"2.8.0", casts({I8})}, {"2.9.0", casts({U16})},
        {"2.12.0", casts({F16, F64})}, {"2.15.0"}, {"2.17.0", casts({BF16})}, {"2.21.0"}}},
    {"CEIL", {{"1.14.0"}}},
    {"COMPLEX_ABS", {{"2.5.0"}}},
    {"CONCATENATION", {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})},
        {"2.14.0", takes({U32})}, {"2.21.0"}}},
    {"CONV_2D", {{"1.5.0"}, {"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}, {"2.4.0"},
        {"2.9.0", hasGroups}, {"2.11.0"}, {"2.15.0"}}},
    {"CONV_3D", {{"2.5.0"}}},
    {"CONV_3D_TRANSPOSE", {{"2.6.0"}}},
    {"COS", {{"1.14.0"}}},
    {"CUMSUM", {{"2.4.0"}}},
    {"DENSIFY", {{"2.2.0"}}},
    {"DEPTHWISE_CONV_2D", {{"1.5.0"}, {"1.12.0", isDilated}, {"1.14.0", takes({I8})}, {"2.2.0"},
        {"2.3.0", takes({I16})}, {"2.3.0"}, {"2.11.0"}}},
    {"DEPTH_TO_SPACE", {{"2.1.0"}, {"2.5.0", takes({I8})}}},
    {"DEQUANTIZE", {{"1.13.1"}, {"1.14.0", takes({I8})}, {"1.15.0", takes({I16, F16})}, {"2.2.0"},
        {"2.7.0", isPerChannel}, {"2.18.0"}, {"2.21.0"}, {"2.22.0"}}},
    {"DILATE", {{"2.15.0"}}},
    {"DIV", {{"1.6.0"}, {"2.3.0", broadcastsAtRankFive}}},
    {"DYNAMIC_UPDATE_SLICE", {{"2.9.0"}, {"2.17.0", takes({I64}, 2)}, {"2.19.0", takes({F16})},
        {"2.20.0", takes({I16})}, {"2.21.0"}}},
    {"ELU", {{"1.14.0"}}},
    {"EMBEDDING_LOOKUP", {{"1.13.0"}, {"1.14.0"}, {"1.14.0"}, {"2.18.0"}, {"2.21.0"}}},
    {"EMBEDDING_LOOKUP_SPARSE", {{"1.5.0"}}},
    {"EQUAL", {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0"}, {"2.13.0"},
        {"2.21.0", takes({I16})}}},
    {"EXP", {{"1.7.0"}, {"2.12.0", takes({I8, I16})}}},
    {"EXPAND_DIMS", {{"1.10.0"}}},
    {"FAKE_QUANT", {{"1.5.0"}, {"1.10.0", sets("narrow_range")}}},
    {"FILL", {{"1.13.0"}, {"2.3.0", takes({Bool}, 1)}, {"2.5.0", takes({I8, I16}, 1)},
        {"2.12.0", takes({F16}, 1)}}},
    {"FLOOR", {{"1.9.0"}}},
    {"FLOOR_DIV", {{"1.14.0"}, {"1.14.0", takes({F32})}, {"2.13.0", takes({I8, I16})}}},
    {"FLOOR_MOD", {{"1.13.0"}, {"2.13.0", takes({I8, I16})}}},
    {"FULLY_CONNECTED", {{"1.5.0"}, {"1.10.0"}, {"1.14.0"}, {"1.14.0", takes({I8})},
        {"2.0.0", sets("keep_num_dims")}, {"2.1.0", hasTwoInputs}, {"2.3.0", takes({I16})},
        {"2.3.0"}, {"2.3.0"}, {"2.11.0"}, {"2.15.0"}, {"2.17.0"}, {"2.18.0"}, {"2.21.0"}}},
    {"GATHER", {{"1.6.0"}, {"1.14.0", takes({I8})}, {"1.15.0", takes({Bool})},
        {"2.4.0", takes({I16})}, {"2.5.0", sets("batch_dims", 0)}, {"2.13.0", takes({I16}, 1)},
        {"2.15.0"}}},
    {"GATHER_ND", {{"1.14.0"}, {"2.3.0"}, {"2.5.0", takes({I16})}, {"2.13.0", takes({I16}, 1)},
        {"2.16.0", takes({Bool})}}},
    {"GELU", {{"2.9.0"}, {"2.9.0", takes({I8, U8})}}},
    {"GREATER", {{"1.14.0"}, {"1.14.0", takes({I8})}}},
    {"GREATER_EQUAL", {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.13.0", takes({I16})}}},
    {"HARD_SWISH", {{"1.15.0"}}},
    {"HASHTABLE", {{"2.5.0"}}},
    {"HASHTABLE_FIND", {{"2.5.0"}}},
    {"HASHTABLE_IMPORT", {{"2.5.0"}}},
    {"HASHTABLE_LOOKUP", {{"1.5.0"}}},
    {"HASHTABLE_SIZE", {{"2.5.0"}}},
    {"IF", {{"1.15.0"}}},
    {"IMAG", {{"2.5.0"}}},
    {"L2_NORMALIZATION", {{"1.5.0"}, {"1.14.0", takes({I8})}}},
    {"L2_POOL_2D", {{"1.5.0"}}},
    {"LEAKY_RELU", {{"1.13.1"}, {"2.3.0", takes({I16})}}},
    {"LESS", {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.13.0", takes({I16})}}},
    {"LESS_EQUAL", {{"1.14.0"}, {"1.14.0", takes({I8})}}},
    {"LOCAL_RESPONSE_NORMALIZATION", {{"1.5.0"}}},
    {"LOG", {{"1.14.0"}, {"2.15.0", takes({I8, I16})}}},
    {"LOGICAL_AND", {{"1.11.0"}}},
    {"LOGICAL_NOT", {{"1.11.0"}}},
    {"LOGICAL_OR", {{"1.11.0"}}},
    {"LOGISTIC", {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}},
    {"LOG_SOFTMAX", {{"1.14.0"}, {"1.14.0", takes({I8})}}},
    {"LSH_PROJECTION", {{"1.5.0"}}},
    {"LSTM", {{"1.7.0"}, {"1.10.0"}, {"1.14.0"}, {"2.3.0"}}},
    {"MATRIX_DIAG", {{"1.14.0"}}},
    {"MATRIX_SET_DIAG", {{"1.14.0"}}},
    {"MAXIMUM", {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", broadcastsAtRankFive},
        {"2.3.0", takes({I16})}}},
    {"MAX_POOL_2D", {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}},
    {"MEAN", {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.4.0", takes({I16})}}},
    {"MINIMUM", {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", broadcastsAtRankFive},
        {"2.3.0", takes({I16})}}},
    {"MIRROR_PAD", {{"1.13.1"}, {"2.3.0", takes({I8})}, {"2.12.0", takes({I16})}}},
    {"MUL", {{"1.5.0"}, {"1.14.0", takes({I8})}, {"1.15.0", scalesUp}, {"2.3.0", takes({I16})},
        {"2.6.0", takes({I64})}, {"2.11.0"}, {"2.13.0", either(isPlainInt16, takes({U32}))}}},
    {"MULTINOMIAL", {{"2.8.0"}}},
    {"NEG", {{"1.9.0"}}},
    {"NON_MAX_SUPPRESSION_V4", {{"2.1.0"}}},
    {"NON_MAX_SUPPRESSION_V5", {{"2.1.0"}}},
    {"NOT_EQUAL", {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0"}, {"2.21.0", takes({I16})}}},
    {"ONE_HOT", {{"1.11.0"}}},
    {"PACK", {{"1.11.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})},
        {"2.13.0", takes({U32})}}},
    {"PAD", {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.4.0", takes({I16})}, {"2.6.0", hasRank(5)},
        {"2.20.0", takes({Bool})}}},
    {"PADV2", {{"1.9.0"}, {"1.14.0", takes({I8})}, {"2.4.0", takes({I16})}, {"2.6.0", hasRank(5)},
        {"2.20.0", takes({Bool})}}},
    {"POW", {{"1.10.0"}}},
    {"PRELU", {{"1.8.0"}}},
    {"QUANTIZE", {{"1.14.0"}, {"1.15.0", gives({I16})}, {"2.7.0", isPerChannel}, {"2.21.0"},
        {"2.21.0"}, {"2.21.0"}}},
    {"RANDOM_STANDARD_NORMAL", {{"2.8.0"}}},
    {"RANDOM_UNIFORM", {{"2.8.0"}}},
    {"RANGE", {{"1.13.0"}, {"2.14.0", takes({I64})}}},
    {"RANK", {{"1.14.0"}}},
    {"READ_VARIABLE", {{"2.6.0"}}},
    {"REAL", {{"2.5.0"}}},
    {"REDUCE_ALL", {{"2.6.0"}}},
    {"REDUCE_ANY", {{"1.11.0"}}},
    {"REDUCE_MAX", {{"1.11.0"}, {"1.14.0", takes({I8})}, {"2.5.0", takes({I16})}}},
    {"REDUCE_MIN", {{"1.11.0"}, {"1.14.0", takes({I8})}, {"2.5.0", takes({I16})}}},
    {"REDUCE_PROD", {{"1.11.0"}, {"2.6.0", takes({I8, I16})}}},
    {"REDUCE_WINDOW", {{"2.15.0"}}},
    {"RELU", {{"1.5.0"}, {"2.1.0", takes({I8, U8})}, {"2.5.0", takes({I16})}}},
    {"RELU6", {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.5.0", takes({I16})}}},
    {"RELU_0_TO_1", {{"2.10.0"}}},
    {"RELU_N1_TO_1", {{"1.5.0"}}},
    {"RESHAPE", {{"1.5.0"}}},
    {"RESIZE_BILINEAR", {{"1.7.0"}, {"1.14.0", takes({I8})}, {"2.2.0", sets("half_pixel_centers")},
        {"2.5.0", takes({I16})}}},
    {"RESIZE_NEAREST_NEIGHBOR", {{"1.13.1"}, {"1.14.0", takes({I8})},
        {"2.3.0", either(sets("half_pixel_centers"), sets("align_corners"))},
        {"2.4.0", takes({I16})}}},
    {"REVERSE_SEQUENCE", {{"1.14.0"}}},
    {"REVERSE_V2", {{"1.14.0"}, {"2.2.0", takes({Bool})}, {"2.5.0", takes({I8})}}},
    {"RFFT2D", {{"2.5.0"}}},
    {"RIGHT_SHIFT", {{"2.13.0"}}},
    {"RNN", {{"1.5.0"}, {"1.14.0"}, {"2.3.0"}}},
    {"ROUND", {{"1.14.0"}}},
    {"RSQRT", {{"1.10.0"}, {"2.5.0", takes({I8})}, {"2.15.0", takes({I16})}}},
    {"SCATTER_ND", {{"2.1.0"}}},
    {"SEGMENT_SUM", {{"2.2.0"}}},
    {"SELECT", {{"1.14.0"}, {"1.14.0"}, {"2.12.0", hasRank(5, 1)}, {"2.12.0"}}},
    {"SELECT_V2", {{"2.2.0"}, {"2.12.0"}}},
    {"SHAPE", {{"1.10.0"}}},
    {"SIGN", {{"2.11.0"}, {"2.12.0", takes({I32})}}},
    {"SIN", {{"1.9.0"}}},
    {"SKIP_GRAM", {{"1.5.0"}}},
    {"SLICE", {{"1.14.0"}, {"1.14.0", takes({I8})}, {"1.14.0"}, {"2.4.0", takes({I16})},
        {"2.5.0", hasRank(5)}, {"2.14.0", takes({U32})}, {"2.21.0"}}},
    {"SOFTMAX", {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}},
    {"SPACE_TO_BATCH_ND", {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.3.0", isNoImage},
        {"2.12.0", takes({I16})}}},
    {"SPACE_TO_DEPTH", {{"1.5.0"}, {"1.14.0", takes({I8})}}},
    {"SPARSE_TO_DENSE", {{"1.9.0"}, {"1.14.0", takes({I64}, 2)}, {"1.15.0", takes({I8, U8}, 2)}}},
    {"SPLIT", {{"1.5.0"}, {"1.14.0", takes({I8}, 1)}, {"1.14.0", takes({I32}, 1)},
        {"2.3.0", takes({I16}, 1)}}},
    {"SPLIT_V", {{"1.13.1"}, {"2.3.0", takes({I8})}}},
    {"SQRT", {{"1.10.0"}, {"2.21.0", takes({I8, I16})}}},
    {"SQUARE", {{"1.12.0"}}},
    {"SQUARED_DIFFERENCE", {{"1.13.1"}, {"2.5.0", takes({I8})}}},
    {"SQUEEZE", {{"1.6.0"}, {"2.5.0"}}},
    {"STABLEHLO_ADD", {{"2.16.0"}}},
    {"STABLEHLO_AND", {{"2.17.0"}}},
    {"STABLEHLO_CASE", {{"2.17.0"}}},
    {"STABLEHLO_CBRT", {{"2.17.0"}}},
    {"STABLEHLO_COMPOSITE", {{"2.17.0"}}},
    {"STABLEHLO_GATHER", {{"2.16.0"}}},
    {"STABLEHLO_MAXIMUM", {{"2.16.0"}}},
    {"STABLEHLO_MINIMUM", {{"2.16.0"}}},
    {"STABLEHLO_MULTIPLY", {{"2.16.0"}}},
    {"STABLEHLO_PAD", {{"2.16.0"}}},
    {"STABLEHLO_REDUCE_WINDOW", {{"2.16.0"}}},
    {"STABLEHLO_RNG_BIT_GENERATOR", {{"2.15.0"}}},
    {"STABLEHLO_SCATTER", {{"2.15.0"}}},
    {"STABLEHLO_SHIFT_LEFT", {{"2.17.0"}}},
    {"STRIDED_SLICE", {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.1.0", takes({Bool})},
        {"2.2.0", hasRank(5)}, {"2.5.0"},
        {"2.6.0", either(sets("ellipsis_mask", 0), sets("new_axis_mask", 0))},
        {"2.14.0", takes({U32})}, {"2.14.0", sets("offset")}}},
    {"SUB", {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.3.0", broadcastsAtRankFive},
        {"2.4.0", takes({I64})}, {"2.4.0", takes({I16})}}},
    {"SUM", {{"1.10.0"}, {"1.15.0", takes({I8})}}},
    {"SVDF", {{"1.5.0"}, {"1.14.0"}, {"2.2.0"}, {"2.3.0"}}},
    {"TANH", {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}},
    {"TILE", {{"1.10.1"}, {"2.2.0"}, {"2.8.0", takes({I8})}}},
    {"TOPK_V2", {{"1.7.0"}, {"1.14.0", takes({I8})}, {"2.13.0", takes({I16})}}},
    {"TRANSPOSE", {{"1.6.0"}, {"1.14.0", takes({I8})}, {"1.15.0", takes({Bool})},
        {"2.3.0", hasRank(5)}, {"2.4.0", takes({I16})}, {"2.12.0", hasRank(6)}, {"2.14.4"}}},
    {"TRANSPOSE_CONV", {{"1.9.0"}, {"2.2.0", takes({I8}, 1)}, {"2.3.0", has(3)},
        {"2.13.0", sets("fused_activation_function", "NONE")}, {"2.15.0"}}},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", {{"1.13.1"}, {"1.14.0"}, {"2.3.0"}, {"2.12.0"}}},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", {{"1.14.0"}, {"1.14.0"}, {"2.3.0"}}},
    {"UNIQUE", {{"1.14.0"}}},
    {"UNPACK", {{"1.11.0"}, {"1.14.0", takes({I8, U8})}, {"2.2.0", takes({Bool})},
        {"2.3.0", takes({I16})}, {"2.22.0", takes({F16, BF16})}}},
    {"UNSORTED_SEGMENT_MAX", {{"2.10.0"}}},
    {"UNSORTED_SEGMENT_MIN", {{"2.11.0"}}},
    {"UNSORTED_SEGMENT_PROD", {{"2.10.0"}}},
    {"UNSORTED_SEGMENT_SUM", {{"2.10.0"}}},
    {"VAR_HANDLE", {{"2.6.0"}}},
    {"WHERE", {{"1.14.0"}, {"2.8.0", takesNumbers}}},
    {"WHILE", {{"1.15.0"}}},
    {"ZEROS_LIKE", {{"1.12.0"}}},
};
// clang-format on

std::array<int, 3> numbersOf(const std::string& release) {
  std::array<int, 3> numbers{};
  char dot = 0;
  std::istringstream(release) >> numbers[0] >> dot >> numbers[1] >> dot >> numbers[2];
  return numbers;
}

}  // namespace

int versionOf(const Subgraph& subgraph, const Operator& op) {
  const auto row = kVersions.find(op.code);
  if (row == kVersions.end()) return 1;
  for (int version = static_cast<int>(row->second.size()); version > 1; --version) {
    const Condition& isNeeded = row->second[version - 1].isNeeded;
    if (isNeeded && isNeeded({subgraph, op})) return version;
  }
  return 1;
}

void noteOldestRuntime(Model& model) {
  constexpr const char* kName = "min_runtime_version";
  constexpr int64_t kBytes = 16;
  std::set<std::string> releases = {""};
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const Operator& op : subgraph.operators) {
      const auto row = kVersions.find(op.code);
      if (row == kVersions.end()) continue;
      // A version that is newer than the table needs at least the last release in it.
      const int64_t known = std::clamp<int64_t>(op.version, 1, std::ssize(row->second));
      releases.insert(row->second[known - 1].release);
    }
  }
  const std::string oldest = std::ranges::max(releases, {}, numbersOf);
  Ints text(oldest.begin(), oldest.end());
  text.resize(kBytes);
  std::erase_if(model.metadata, [&](const Metadata& entry) { return entry.name == kName; });
  model.metadata.push_back({kName, Tensor::of(U8, {kBytes}, text)});
}

}  // namespace reaxis::tflite
