#include "frontends/onnx/runtime_kernels.h"

#include <map>
#include <sstream>

namespace reaxis::onnx {
namespace {

using KernelTable = std::map<std::string, KernelTypes, std::less<>>;

// ONNX Runtime runs f16 through its f32 kernel by itself, where the standard allows f16.
KernelTable cpuKernels() {
  KernelTable table;
  const auto add = [&](const std::string& kinds, const std::string& types,
                       const Ints& operands = {}) {
    KernelTypes row{{}, operands};
    std::istringstream names(types);
    for (std::string name; names >> name;) row.types.push_back(parseDType(name).value());
    std::istringstream words(kinds);
    for (std::string kind; words >> kind;) table.emplace(kind, row);
  };

  const std::string floats = " f16 f32 f64";
  const std::string numbers = "u8 i8 u16 i16 u32 i32 u64 i64" + floats;
  add("Acos Acosh Asin Asinh Atan Atanh Cosh Sinh Tan Erf Elu Selu Gelu HardSigmoid HardSwish "
      "LeakyRelu Mish PRelu Softplus Softsign ThresholdedRelu Mean Det Conv ConvTranspose "
      "AveragePool LpPool LRN GridSample GlobalAveragePool InstanceNormalization "
      "MeanVarianceNormalization",
      "f16 f32");
  add("GroupNorm", "f16 f32", {0, 1, 2});
  add("Celu", "f32");
  add("Ceil Floor Round Cos Sin Exp Log Reciprocal Sqrt Sigmoid Swish Tanh Sum Gemm Softmax "
      "LogSoftmax LpNormalization BatchNormalization LayerNormalization DeformConv",
      floats);
  add("RoiAlign", floats, {0, 1});
  add("AffineGrid", floats, {0});
  add("Add Sub Mul", numbers);
  add("Abs Sign Div Mod Shrink", numbers);
  add("Neg", "i8 i16 i32 i64" + floats);
  add("Relu", "i8 i32" + floats);
  add("Pow", "i32 i64" + floats, {0});

  add("MatMul", "u32 i32 u64 i64" + floats);
  add("Einsum", "i32 i64" + floats);
  add("CumProd", "u32 i32 u64 i64" + floats, {0});
  add("CumSum ReduceSum ReduceProd ReduceSumSquare", "i32 i64" + floats, {0});
  add("ReduceMean ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp", "i32 i64" + floats, {0});
  add("Range", "i16 i32 i64 f32 f64");
  add("Resize", "u8 i8 i32 f16 f32", {0});
  add("DynamicQuantizeLinear", "f32", {0});
  add("QuantizeLinear", "f16 f32", {0, 1});
  add("DequantizeLinear", "f16 f32", {1});
  add("QLinearConv QLinearMatMul", "f32", {1, 4, 6});
  add("Not", "bool");
  add("BitwiseNot", "u8 i8 u16 i16 u32 i32 u64 i64");
  add("Clip Max Min", "u8 i8 u32 i32 u64 i64" + floats);
  add("ReduceMax ReduceMin", "u8 i8 i32 i64" + floats, {0});
  add("ArgMax ArgMin", "u8 i8 i32 i64" + floats, {0});
  add("TopK", "u8 i8 i16 i32 i64" + floats, {0});
  add("MaxPool", "u8 i8" + floats);
  add("Hardmax MaxUnpool", "f16 f32", {0});
  add("Less LessOrEqual Greater GreaterOrEqual", numbers);
  add("Equal", "bool " + numbers);
  add("IsNaN", floats);
  add("IsInf", "f32 f64");
  add("Where", "u8 i32 i64" + floats, {1, 2});
  add("Pad", "bool u8 i8 u32 i32 u64 i64" + floats, {0});
  add("Expand Tile", "bool " + numbers, {0});
  add("Trilu", "bool i32 i64" + floats, {0});
  add("DepthToSpace SpaceToDepth", "u8 i8" + floats);
  add("NonZero", "bool u8 i32 i64 f16 f32", {0});
  add("Compress ReverseSequence ScatterElements ScatterND", "bool " + numbers, {0, 2});
  // OneHot has kernels only for some combinations, and these two cover its values.
  add("OneHot", "i64 f32", {2});

  return table;
}

}  // namespace

bool hasChannelsLastKernel(std::string_view kind, DType dtype, int opset) {
  struct Opsets {
    int first = 1, last = INT32_MAX;
  };
  static const std::map<std::string_view, Opsets> kKernels = {{"AveragePool", {7, 18}},
                                                              {"BatchNormalization", {}},
                                                              {"Conv", {}},
                                                              {"ConvTranspose", {}},
                                                              {"DepthToSpace", {11, 27}},
                                                              {"GlobalAveragePool", {}},
                                                              {"InstanceNormalization", {}},
                                                              {"MaxPool", {}}};
  const auto found = kKernels.find(kind);
  return found != kKernels.end() && opset >= found->second.first && opset <= found->second.last &&
         (dtype == DType::F32 || dtype == DType::F16);
}

const KernelTypes* cpuKernelOf(std::string_view kind) {
  static const KernelTable kTable = cpuKernels();
  const auto found = kTable.find(kind);
  return found == kTable.end() ? nullptr : &found->second;
}

}  // namespace reaxis::onnx
