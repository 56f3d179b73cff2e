// The versions are those of op_version.cc and runtime_version.cc in TensorFlow's converter. Types
// and ranks were read from LiteRT's kernels, and the ranks of broadcasts tried on runtime 2.14.
#include "frontends/tflite/operator_table.h"

#include <cctype>
#include <unordered_map>

#include "core/support/permutation.h"

namespace reaxis::tflite {
namespace {

using enum DType;
using enum Int16Kernel;
using enum IntegerUse;
using enum Memory;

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

const DTypes kFloat = {F32};
const DTypes kNarrowNumbers = {F32, I32};
const DTypes kNumbers = {F32, I32, I64};
const DTypes kCopyable = {F32, I32, I64, I8, U8, Bool};
const DTypes kNarrowIntegers = {I8, U8, I16};
const DTypes kOfDiagonals = {F32, I8, U8, I16, I32, U32, I64};

// clang-format off
const std::unordered_map<std::string, OperatorRow> kOperatorRows = {
    {"ABS", {.types = kFloat, .rank = 6, .reading = {.plainIntegers = {I16}},
        .versions = {{"1.13.0"}, {"2.4.0", takes({I8, U8})}, {"2.5.0", takes({I16})},
        {"2.6.0", isPlainInt16}, {"2.12.0", takes({I32})}}}},
    {"ADD", {.types = kNumbers, .rank = 6, .failsAboveRank = true, .integer = {Rescales, 2},
        .activationOptions = "AddOptions", .memory = OverwritesInput,
        .reading = {.plainIntegers = {I16}},
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.4.0", takes({I16})},
        {"2.6.0", takes({I64})}, {"2.13.0", isPlainInt16}}}},
    {"ADD_N", {.versions = {{"1.14.0"}}}},
    {"ARG_MAX", {.types = kNarrowNumbers,
        .versions = {{"1.9.0"}, {"1.14.0", takes({I8})}, {"2.9.0", takes({Bool})}}}},
    {"ARG_MIN", {.types = kNarrowNumbers,
        .versions = {{"1.9.0"}, {"1.14.0", takes({I8})}, {"2.9.0", takes({Bool})}}}},
    {"ASSIGN_VARIABLE", {.versions = {{"2.6.0"}}}},
    {"ATAN2", {.types = kFloat, .versions = {{"2.10.0"}}}},
    {"AVERAGE_POOL_2D", {.types = kFloat, .integer = {Blends}, .activationOptions = "Pool2DOptions",
        .failsOnEmpty = true,
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}}},
    {"BATCH_MATMUL", {.types = kFloat, .failsAboveRank = true, .integer = {Contracts, 2},
        .failsOnEmpty = true,
        .versions = {{"2.3.0"}, {"2.3.0", takes({I8})}, {"2.4.0", takes({I16})}, {"2.5.0"}}}},
    {"BATCH_TO_SPACE_ND", {.versions = {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.3.0", isNoImage},
        {"2.12.0", takes({I16})}}}},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", {.versions = {{"1.14.0"}, {"1.14.0"}, {"1.14.0"}}}},
    {"BIDIRECTIONAL_SEQUENCE_RNN", {.versions = {{"1.14.0"}, {"1.14.0"}, {"2.3.0"}}}},
    {"BITCAST", {.versions = {{"2.13.0"}}}},
    {"BITWISE_XOR", {.types = {I32}, .rank = 4, .failsAboveRank = true, .versions = {{"2.13.0"}}}},
    {"BROADCAST_ARGS", {.versions = {{"2.6.0"}}}},
    {"BROADCAST_TO", {.types = kCopyable,
        .versions = {{"2.5.0"}, {"2.5.0", always}, {"2.5.0", takes({I8, I16})}}}},
    {"BUCKETIZE", {.versions = {{"2.8.0"}}}},
    {"CALL_ONCE", {.versions = {{"2.5.0"}}}},
    {"CAST", {.rank = 6, .reading = {.keepsAnyType = true},
        .versions = {{"1.5.0"}, {"2.7.0", casts({U32})}, {"2.8.0", casts({I8})},
        {"2.9.0", casts({U16})}, {"2.12.0", casts({F16, F64})}, {"2.15.0"},
        {"2.17.0", casts({BF16})}, {"2.21.0"}}}},
    {"CEIL", {.types = kFloat, .rank = 6, .versions = {{"1.14.0"}}}},
    {"COMPLEX_ABS", {.versions = {{"2.5.0"}}}},
    {"CONCATENATION", {.types = kCopyable, .rank = 6, .integer = {Copies},
        .reading = {.plainIntegers = kNarrowIntegers, .int16 = IgnoresParameters},
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})},
        {"2.14.0", takes({U32})}, {"2.21.0"}}}},
    {"CONV_2D", {.types = kFloat, .integer = {Weighs}, .activationOptions = "Conv2DOptions",
        .failsOnEmpty = true,
        .versions = {{"1.5.0"}, {"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})},
        {"2.4.0"}, {"2.9.0", hasGroups}, {"2.11.0"}, {"2.15.0"}}}},
    {"CONV_3D", {.types = kFloat, .activationOptions = "Conv3DOptions", .versions = {{"2.5.0"}}}},
    {"CONV_3D_TRANSPOSE", {.reading = {.options = "Conv3DOptions"},
        .versions = {{"2.6.0"}}}},
    {"COS", {.types = kFloat, .rank = 6, .versions = {{"1.14.0"}}}},
    {"CUMSUM", {.types = kNumbers, .versions = {{"2.4.0"}}}},
    {"DENSIFY", {.reading = {.keepsAnyType = true},
        .versions = {{"2.2.0"}}}},
    {"DEPTHWISE_CONV_2D", {.types = kFloat, .integer = {Weighs},
        .activationOptions = "DepthwiseConv2DOptions",
        .failsOnEmpty = true,
        .versions = {{"1.5.0"}, {"1.12.0", isDilated}, {"1.14.0", takes({I8})}, {"2.2.0"},
        {"2.3.0", takes({I16})}, {"2.3.0"}, {"2.11.0"}}}},
    {"DEPTH_TO_SPACE", {.types = {F32, I32, I64, I8, U8}, .integer = {Copies},
        .failsOnEmpty = true,
        .versions = {{"2.1.0"}, {"2.5.0", takes({I8})}}}},
    {"DEQUANTIZE", {.rank = 6, .reading = {.converts = true},
        .versions = {{"1.13.1"}, {"1.14.0", takes({I8})}, {"1.15.0", takes({I16, F16})}, {"2.2.0"},
        {"2.7.0", isPerChannel}, {"2.18.0"}, {"2.21.0"}, {"2.22.0"}}}},
    {"DILATE", {.versions = {{"2.15.0"}}}},
    {"DIV", {.types = kNarrowNumbers, .failsAboveRank = true, .activationOptions = "DivOptions",
        .memory = OverwritesInput, .versions = {{"1.6.0"}, {"2.3.0", broadcastsAtRankFive}}}},
    {"DYNAMIC_UPDATE_SLICE", {.types = {F32, I32, I64, Bool}, .memory = OverwritesInput,
        .versions = {{"2.9.0"}, {"2.17.0", takes({I64}, 2)}, {"2.19.0", takes({F16})},
        {"2.20.0", takes({I16})}, {"2.21.0"}}}},
    {"ELU", {.types = kFloat, .rank = 6, .versions = {{"1.14.0"}}}},
    {"EMBEDDING_LOOKUP", {.versions = {{"1.13.0"}, {"1.14.0"}, {"1.14.0"}, {"2.18.0"},
        {"2.21.0"}}}},
    {"EMBEDDING_LOOKUP_SPARSE", {.versions = {{"1.5.0"}}}},
    {"EQUAL", {.types = {F32, I32, I64, Bool}, .rank = 4, .failsAboveRank = true,
        .reading = {.plainIntegers = {I16}, .int16 = IgnoresParameters},
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0"}, {"2.13.0"},
        {"2.21.0", takes({I16})}}}},
    {"EXP", {.types = kFloat, .rank = 6, .versions = {{"1.7.0"}, {"2.12.0", takes({I8, I16})}}}},
    {"EXPAND_DIMS", {.integer = {Copies}, .memory = SharesInput, .reading = {.keepsAnyType = true},
        .versions = {{"1.10.0"}}}},
    {"FAKE_QUANT", {.reading = {.knownTypes = {kFloat}},
        .versions = {{"1.5.0"}, {"1.10.0", sets("narrow_range")}}}},
    {"FILL", {.versions = {{"1.13.0"}, {"2.3.0", takes({Bool}, 1)}, {"2.5.0", takes({I8, I16}, 1)},
        {"2.12.0", takes({F16}, 1)}}}},
    {"FLOOR", {.types = kFloat, .rank = 6, .versions = {{"1.9.0"}}}},
    {"FLOOR_DIV", {.versions = {{"1.14.0"}, {"1.14.0", takes({F32})},
        {"2.13.0", takes({I8, I16})}}}},
    {"FLOOR_MOD", {.types = kNumbers, .rank = 4, .failsAboveRank = true,
        .versions = {{"1.13.0"}, {"2.13.0", takes({I8, I16})}}}},
    {"FULLY_CONNECTED", {.types = kFloat, .rank = 6, .failsAboveRank = true, .integer = {Weighs},
        .activationOptions = "FullyConnectedOptions",
        .versions = {{"1.5.0"}, {"1.10.0"}, {"1.14.0"}, {"1.14.0", takes({I8})},
        {"2.0.0", sets("keep_num_dims")}, {"2.1.0", hasTwoInputs}, {"2.3.0", takes({I16})},
        {"2.3.0"}, {"2.3.0"}, {"2.11.0"}, {"2.15.0"}, {"2.17.0"}, {"2.18.0"}, {"2.21.0"}}}},
    {"GATHER", {.types = kCopyable, .integer = {Copies}, .reading = {.looksUp = true},
        .versions = {{"1.6.0"}, {"1.14.0", takes({I8})}, {"1.15.0", takes({Bool})},
        {"2.4.0", takes({I16})}, {"2.5.0", sets("batch_dims", 0)}, {"2.13.0", takes({I16}, 1)},
        {"2.15.0"}}}},
    {"GATHER_ND", {.types = kCopyable,
        .versions = {{"1.14.0"}, {"2.3.0"}, {"2.5.0", takes({I16})}, {"2.13.0", takes({I16}, 1)},
        {"2.16.0", takes({Bool})}}}},
    {"GELU", {.types = kFloat, .rank = 6, .integer = {LooksUp},
        .versions = {{"2.9.0"}, {"2.9.0", takes({I8, U8})}}}},
    {"GREATER", {.types = kNumbers, .rank = 4, .failsAboveRank = true,
        .reading = {.plainIntegers = {I16}, .int16 = IgnoresParameters},
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}}}},
    {"GREATER_EQUAL", {.types = kNumbers, .rank = 4, .failsAboveRank = true,
        .reading = {.plainIntegers = {I16}, .int16 = IgnoresParameters},
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.13.0", takes({I16})}}}},
    {"HARD_SWISH", {.types = kFloat, .rank = 6, .integer = {Rescales}, .versions = {{"1.15.0"}}}},
    {"HASHTABLE", {.versions = {{"2.5.0"}}}},
    {"HASHTABLE_FIND", {.versions = {{"2.5.0"}}}},
    {"HASHTABLE_IMPORT", {.versions = {{"2.5.0"}}}},
    {"HASHTABLE_LOOKUP", {.versions = {{"1.5.0"}}}},
    {"HASHTABLE_SIZE", {.versions = {{"2.5.0"}}}},
    {"IF", {.reading = {.keepsAnyType = true},
        .versions = {{"1.15.0"}}}},
    {"IMAG", {.versions = {{"2.5.0"}}}},
    {"L2_NORMALIZATION", {.reading = {.options = "L2NormOptions"},
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}}}},
    {"L2_POOL_2D", {.reading = {.options = "Pool2DOptions"},
        .versions = {{"1.5.0"}}}},
    {"LEAKY_RELU", {.types = kFloat, .rank = 6, .integer = {Rescales},
        .versions = {{"1.13.1"}, {"2.3.0", takes({I16})}}}},
    {"LESS", {.types = kNumbers, .rank = 4, .failsAboveRank = true,
        .reading = {.plainIntegers = {I16}, .int16 = IgnoresParameters},
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.13.0", takes({I16})}}}},
    {"LESS_EQUAL", {.types = kNumbers, .rank = 4, .failsAboveRank = true,
        .reading = {.plainIntegers = {I16}, .int16 = IgnoresParameters},
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}}}},
    {"LOCAL_RESPONSE_NORMALIZATION", {.types = kFloat, .versions = {{"1.5.0"}}}},
    {"LOG", {.types = kFloat, .rank = 6, .versions = {{"1.14.0"}, {"2.15.0", takes({I8, I16})}}}},
    {"LOGICAL_AND", {.types = {Bool}, .rank = 4, .failsAboveRank = true, .versions = {{"1.11.0"}}}},
    {"LOGICAL_NOT", {.types = {Bool}, .rank = 6, .versions = {{"1.11.0"}}}},
    {"LOGICAL_OR", {.types = {Bool}, .rank = 4, .failsAboveRank = true, .versions = {{"1.11.0"}}}},
    {"LOGISTIC", {.types = kFloat, .rank = 6, .integer = {Prescribes, 1, {{1.0F / 256}, {-128}}},
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}}},
    {"LOG_SOFTMAX", {.types = kFloat, .rank = 6, .failsAboveRank = true,
        .failsOnEmpty = true,
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}}}},
    {"LSH_PROJECTION", {.versions = {{"1.5.0"}}}},
    {"LSTM", {.versions = {{"1.7.0"}, {"1.10.0"}, {"1.14.0"}, {"2.3.0"}}}},
    {"MATRIX_DIAG", {.reading = {.knownTypes = {kOfDiagonals}},
        .versions = {{"1.14.0"}}}},
    {"MATRIX_SET_DIAG", {.reading = {.knownTypes = {kOfDiagonals}},
        .versions = {{"1.14.0"}}}},
    {"MAXIMUM", {.types = kNumbers, .failsAboveRank = true,
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", broadcastsAtRankFive},
        {"2.3.0", takes({I16})}}}},
    {"MAX_POOL_2D", {.types = kFloat, .integer = {Copies}, .activationOptions = "Pool2DOptions",
        .failsOnEmpty = true,
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}}},
    {"MEAN", {.types = kNumbers, .rank = 6, .failsAboveRank = true, .integer = {Rescales},
        .reading = {.options = "ReducerOptions"},
        .versions = {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.4.0", takes({I16})}}}},
    {"MINIMUM", {.types = kNumbers, .failsAboveRank = true,
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", broadcastsAtRankFive},
        {"2.3.0", takes({I16})}}}},
    {"MIRROR_PAD", {.types = kNumbers, .failsAboveRank = true, .integer = {Copies},
        .versions = {{"1.13.1"}, {"2.3.0", takes({I8})}, {"2.12.0", takes({I16})}}}},
    {"MUL", {.types = kNumbers, .rank = 6, .failsAboveRank = true, .broadcastRank = 4,
        .integer = {Multiplies, 2}, .activationOptions = "MulOptions", .memory = OverwritesInput,
        .reading = {.plainIntegers = {I16}},
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}, {"1.15.0", scalesUp},
        {"2.3.0", takes({I16})}, {"2.6.0", takes({I64})}, {"2.11.0"},
        {"2.13.0", either(isPlainInt16, takes({U32}))}}}},
    {"MULTINOMIAL", {.types = kFloat, .reading = {.options = "RandomOptions"},
        .versions = {{"2.8.0"}}}},
    {"NEG", {.types = kNumbers, .rank = 6, .versions = {{"1.9.0"}}}},
    {"NON_MAX_SUPPRESSION_V4", {.types = kFloat, .versions = {{"2.1.0"}}}},
    {"NON_MAX_SUPPRESSION_V5", {.types = kFloat, .versions = {{"2.1.0"}}}},
    {"NOT_EQUAL", {.types = {F32, I32, I64, Bool}, .rank = 4, .failsAboveRank = true,
        .reading = {.int16 = IgnoresParameters},
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0"}, {"2.21.0", takes({I16})}}}},
    {"ONE_HOT", {.versions = {{"1.11.0"}}}},
    {"PACK", {.reading = {.staysInteger = true},
        .versions = {{"1.11.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})},
        {"2.13.0", takes({U32})}}}},
    {"PAD", {.types = kNumbers, .failsAboveRank = true, .integer = {Copies},
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.4.0", takes({I16})},
        {"2.6.0", hasRank(5)}, {"2.20.0", takes({Bool})}}}},
    {"PADV2", {.types = kNumbers, .failsAboveRank = true, .integer = {Copies},
        .versions = {{"1.9.0"}, {"1.14.0", takes({I8})}, {"2.4.0", takes({I16})},
        {"2.6.0", hasRank(5)}, {"2.20.0", takes({Bool})}}}},
    {"POW", {.types = kNarrowNumbers, .rank = 4, .failsAboveRank = true, .versions = {{"1.10.0"}}}},
    {"PRELU", {.types = kFloat, .rank = 4, .failsAboveRank = true,
        .reading = {.int16 = TakesInt8Weights},
        .versions = {{"1.8.0"}}}},
    {"QUANTIZE", {.rank = 6, .reading = {.converts = true},
        .versions = {{"1.14.0"}, {"1.15.0", gives({I16})}, {"2.7.0", isPerChannel}, {"2.21.0"},
        {"2.21.0"}, {"2.21.0"}}}},
    {"RANDOM_STANDARD_NORMAL", {.reading = {.options = "RandomOptions"},
        .versions = {{"2.8.0"}}}},
    {"RANDOM_UNIFORM", {.reading = {.options = "RandomOptions"},
        .versions = {{"2.8.0"}}}},
    {"RANGE", {.types = kNumbers, .versions = {{"1.13.0"}, {"2.14.0", takes({I64})}}}},
    {"RANK", {.reading = {.keepsAnyType = true},
        .versions = {{"1.14.0"}}}},
    {"READ_VARIABLE", {.versions = {{"2.6.0"}}}},
    {"REAL", {.versions = {{"2.5.0"}}}},
    {"REDUCE_ALL", {.reading = {.options = "ReducerOptions"},
        .versions = {{"2.6.0"}}}},
    {"REDUCE_ANY", {.reading = {.options = "ReducerOptions"},
        .versions = {{"1.11.0"}}}},
    {"REDUCE_MAX", {.types = kNumbers, .rank = 6, .failsAboveRank = true,
        .reading = {.options = "ReducerOptions", .plainIntegers = kNarrowIntegers},
        .versions = {{"1.11.0"}, {"1.14.0", takes({I8})}, {"2.5.0", takes({I16})}}}},
    {"REDUCE_MIN", {.types = kNumbers, .rank = 6, .failsAboveRank = true,
        .reading = {.options = "ReducerOptions", .plainIntegers = kNarrowIntegers},
        .versions = {{"1.11.0"}, {"1.14.0", takes({I8})}, {"2.5.0", takes({I16})}}}},
    {"REDUCE_PROD", {.types = kNumbers, .rank = 6, .failsAboveRank = true,
        .reading = {.options = "ReducerOptions", .int16 = Overflows},
        .versions = {{"1.11.0"}, {"2.6.0", takes({I8, I16})}}}},
    {"REDUCE_WINDOW", {.versions = {{"2.15.0"}}}},
    {"RELU", {.types = kFloat, .rank = 6, .integer = {Rescales},
        .versions = {{"1.5.0"}, {"2.1.0", takes({I8, U8})}, {"2.5.0", takes({I16})}}}},
    {"RELU6", {.types = kFloat, .rank = 6, .integer = {Rescales},
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.5.0", takes({I16})}}}},
    {"RELU_0_TO_1", {.versions = {{"2.10.0"}}}},
    {"RELU_N1_TO_1", {.types = kFloat, .rank = 6, .versions = {{"1.5.0"}}}},
    {"RESHAPE", {.integer = {Copies}, .memory = SharesInput, .reading = {.keepsAnyType = true},
        .versions = {{"1.5.0"}}}},
    {"RESIZE_BILINEAR", {.types = kFloat, .rank = 6, .integer = {Blends},
        .failsOnEmpty = true,
        .versions = {{"1.7.0"}, {"1.14.0", takes({I8})}, {"2.2.0", sets("half_pixel_centers")},
        {"2.5.0", takes({I16})}}}},
    {"RESIZE_NEAREST_NEIGHBOR", {.types = kFloat, .rank = 6, .integer = {Copies},
        .versions = {{"1.13.1"}, {"1.14.0", takes({I8})},
        {"2.3.0", either(sets("half_pixel_centers"), sets("align_corners"))},
        {"2.4.0", takes({I16})}}}},
    {"REVERSE_SEQUENCE", {.types = kNumbers, .versions = {{"1.14.0"}}}},
    {"REVERSE_V2", {.types = kCopyable,
        .versions = {{"1.14.0"}, {"2.2.0", takes({Bool})}, {"2.5.0", takes({I8})}}}},
    {"RFFT2D", {.versions = {{"2.5.0"}}}},
    {"RIGHT_SHIFT", {.versions = {{"2.13.0"}}}},
    {"RNN", {.versions = {{"1.5.0"}, {"1.14.0"}, {"2.3.0"}}}},
    {"ROUND", {.types = kFloat, .rank = 6, .versions = {{"1.14.0"}}}},
    {"RSQRT", {.types = kFloat, .rank = 6,
        .versions = {{"1.10.0"}, {"2.5.0", takes({I8})}, {"2.15.0", takes({I16})}}}},
    {"SCATTER_ND", {.types = kNumbers, .versions = {{"2.1.0"}}}},
    {"SEGMENT_SUM", {.versions = {{"2.2.0"}}}},
    {"SELECT", {.versions = {{"1.14.0"}, {"1.14.0"}, {"2.12.0", hasRank(5, 1)}, {"2.12.0"}}}},
    {"SELECT_V2", {.types = kCopyable, .failsAboveRank = true,
        .versions = {{"2.2.0"}, {"2.12.0"}}}},
    {"SHAPE", {.reading = {.keepsAnyType = true, .staysInteger = true},
        .versions = {{"1.10.0"}}}},
    {"SIGN", {.types = kFloat, .rank = 6, .versions = {{"2.11.0"}, {"2.12.0", takes({I32})}}}},
    {"SIN", {.types = kFloat, .rank = 6, .versions = {{"1.9.0"}}}},
    {"SKIP_GRAM", {.versions = {{"1.5.0"}}}},
    {"SLICE", {.types = kCopyable, .failsAboveRank = true, .integer = {Copies},
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}, {"1.14.0"}, {"2.4.0", takes({I16})},
        {"2.5.0", hasRank(5)}, {"2.14.0", takes({U32})}, {"2.21.0"}}}},
    {"SOFTMAX", {.types = kFloat, .rank = 6, .failsAboveRank = true,
        .integer = {Prescribes, 1, {{1.0F / 256}, {-128}}}, .memory = OverwritesInput,
        .failsOnEmpty = true,
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}}},
    {"SPACE_TO_BATCH_ND", {.versions = {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.3.0", isNoImage},
        {"2.12.0", takes({I16})}}}},
    {"SPACE_TO_DEPTH", {.types = {F32, I32, I64, I8, U8}, .integer = {Copies},
        .failsOnEmpty = true,
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8})}}}},
    {"SPARSE_TO_DENSE", {.versions = {{"1.9.0"}, {"1.14.0", takes({I64}, 2)},
        {"1.15.0", takes({I8, U8}, 2)}}}},
    {"SPLIT", {.types = {F32, I32, I64, I8, U8}, .integer = {Copies},
        .versions = {{"1.5.0"}, {"1.14.0", takes({I8}, 1)}, {"1.14.0", takes({I32}, 1)},
        {"2.3.0", takes({I16}, 1)}}}},
    {"SPLIT_V", {.types = {F32, I32, I64, I8, U8}, .integer = {Copies},
        .versions = {{"1.13.1"}, {"2.3.0", takes({I8})}}}},
    {"SQRT", {.types = kFloat, .rank = 6, .versions = {{"1.10.0"}, {"2.21.0", takes({I8, I16})}}}},
    {"SQUARE", {.types = kFloat, .rank = 6, .versions = {{"1.12.0"}}}},
    {"SQUARED_DIFFERENCE", {.versions = {{"1.13.1"}, {"2.5.0", takes({I8})}}}},
    {"SQUEEZE", {.integer = {Copies}, .memory = SharesInput, .reading = {.keepsAnyType = true},
        .versions = {{"1.6.0"}, {"2.5.0"}}}},
    {"STABLEHLO_ADD", {.versions = {{"2.16.0"}}}},
    {"STABLEHLO_AND", {.versions = {{"2.17.0"}}}},
    {"STABLEHLO_CASE", {.versions = {{"2.17.0"}}}},
    {"STABLEHLO_CBRT", {.versions = {{"2.17.0"}}}},
    {"STABLEHLO_COMPOSITE", {.versions = {{"2.17.0"}}}},
    {"STABLEHLO_GATHER", {.versions = {{"2.16.0"}}}},
    {"STABLEHLO_MAXIMUM", {.versions = {{"2.16.0"}}}},
    {"STABLEHLO_MINIMUM", {.versions = {{"2.16.0"}}}},
    {"STABLEHLO_MULTIPLY", {.versions = {{"2.16.0"}}}},
    {"STABLEHLO_PAD", {.versions = {{"2.16.0"}}}},
    {"STABLEHLO_REDUCE_WINDOW", {.versions = {{"2.16.0"}}}},
    {"STABLEHLO_RNG_BIT_GENERATOR", {.versions = {{"2.15.0"}}}},
    {"STABLEHLO_SCATTER", {.versions = {{"2.15.0"}}}},
    {"STABLEHLO_SHIFT_LEFT", {.versions = {{"2.17.0"}}}},
    {"STRIDED_SLICE", {.types = kCopyable, .failsAboveRank = true, .integer = {Copies},
        .versions = {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.1.0", takes({Bool})},
        {"2.2.0", hasRank(5)}, {"2.5.0"},
        {"2.6.0", either(sets("ellipsis_mask", 0), sets("new_axis_mask", 0))},
        {"2.14.0", takes({U32})}, {"2.14.0", sets("offset")}}}},
    {"SUB", {.types = kNumbers, .rank = 6, .failsAboveRank = true, .broadcastRank = 5,
        .integer = {Rescales, 2}, .activationOptions = "SubOptions", .memory = OverwritesInput,
        .versions = {{"1.6.0"}, {"1.14.0", takes({I8})}, {"2.3.0", broadcastsAtRankFive},
        {"2.4.0", takes({I64})}, {"2.4.0", takes({I16})}}}},
    {"SUM", {.types = kNumbers, .rank = 6, .failsAboveRank = true,
        .reading = {.options = "ReducerOptions"},
        .versions = {{"1.10.0"}, {"1.15.0", takes({I8})}}}},
    {"SVDF", {.versions = {{"1.5.0"}, {"1.14.0"}, {"2.2.0"}, {"2.3.0"}}}},
    {"TANH", {.types = kFloat, .rank = 6, .integer = {Prescribes, 1, {{1.0F / 128}, {0}}},
        .versions = {{"1.14.0"}, {"1.14.0", takes({I8})}, {"2.3.0", takes({I16})}}}},
    {"TILE", {.types = kCopyable, .versions = {{"1.10.1"}, {"2.2.0"}, {"2.8.0", takes({I8})}}}},
    {"TOPK_V2", {.types = kNumbers,
        .versions = {{"1.7.0"}, {"1.14.0", takes({I8})}, {"2.13.0", takes({I16})}}}},
    {"TRANSPOSE", {.types = kCopyable, .rank = 6, .failsAboveRank = true, .integer = {Copies},
        .reading = {.knownTypes = {DTypes{}, DTypes{I32}}},
        .versions = {{"1.6.0"}, {"1.14.0", takes({I8})}, {"1.15.0", takes({Bool})},
        {"2.3.0", hasRank(5)}, {"2.4.0", takes({I16})}, {"2.12.0", hasRank(6)}, {"2.14.4"}}}},
    {"TRANSPOSE_CONV", {.types = kFloat, .integer = {Weighs},
        .activationOptions = "TransposeConvOptions",
        .failsOnEmpty = true,
        .versions = {{"1.9.0"}, {"2.2.0", takes({I8}, 1)}, {"2.3.0", has(3)},
        {"2.13.0", sets("fused_activation_function", "NONE")}, {"2.15.0"}}}},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", {.types = kFloat,
        .versions = {{"1.13.1"}, {"1.14.0"}, {"2.3.0"}, {"2.12.0"}}}},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", {.reading = {.options = "SequenceRNNOptions"},
        .versions = {{"1.14.0"}, {"1.14.0"}, {"2.3.0"}}}},
    {"UNIQUE", {.versions = {{"1.14.0"}}}},
    {"UNPACK", {.reading = {.staysInteger = true},
        .versions = {{"1.11.0"}, {"1.14.0", takes({I8, U8})}, {"2.2.0", takes({Bool})},
        {"2.3.0", takes({I16})}, {"2.22.0", takes({F16, BF16})}}}},
    {"UNSORTED_SEGMENT_MAX", {.versions = {{"2.10.0"}}}},
    {"UNSORTED_SEGMENT_MIN", {.versions = {{"2.11.0"}}}},
    {"UNSORTED_SEGMENT_PROD", {.versions = {{"2.10.0"}}}},
    {"UNSORTED_SEGMENT_SUM", {.versions = {{"2.10.0"}}}},
    {"VAR_HANDLE", {.versions = {{"2.6.0"}}}},
    {"WHERE", {.types = kCopyable, .versions = {{"1.14.0"}, {"2.8.0", takesNumbers}}}},
    {"WHILE", {.reading = {.keepsAnyType = true},
        .versions = {{"1.15.0"}}}},
    {"ZEROS_LIKE", {.versions = {{"1.12.0"}}}},
};
// clang-format on

}  // namespace

const OperatorRow& rowOf(const std::string& code) {
  static const OperatorRow kDefaults;
  const auto row = kOperatorRows.find(code);
  return row == kOperatorRows.end() ? kDefaults : row->second;
}

std::string optionsKey(std::string table) {
  std::erase(table, '_');
  for (char& letter : table)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return table;
}

std::string optionsKeyOf(const std::string& code) {
  const OperatorRow& row = rowOf(code);
  const std::string& named =
      row.activationOptions.empty() ? row.reading.options : row.activationOptions;
  return optionsKey(named.empty() ? code + "Options" : named);
}

}  // namespace reaxis::tflite
