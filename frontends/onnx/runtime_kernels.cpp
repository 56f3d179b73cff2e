#include "frontends/onnx/runtime_kernels.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis::onnx {
namespace {

/// What an op does with elements, which decides the types that can stand in for theirs.
enum class ElementUse : uint8_t {
  Moves,     ///< Any type that gives them back will do.
  Compares,  ///< Any type that holds their values.
  Wraps,     ///< Integers wrap around, so their sign does not matter.
  Computes,  ///< Integers must stay integers with their values, and floats must stay floats.
};

/// The element types that a kernel takes for some operands, which share one.
struct KernelTypes {
  ElementUse use;
  std::vector<DType> types;
  /// Empty for all.
  Ints operands;
  /// Whether the first result has that type too.
  bool typesResult;
};

using KernelTable = std::multimap<std::string, KernelTypes, std::less<>>;

// ONNX Runtime runs f16 through its f32 kernel by itself, where the standard allows f16.
KernelTable cpuKernels() {
  KernelTable table;
  const auto add = [&](const std::string& kinds, ElementUse use, const std::string& types,
                       const Ints& operands = {}, bool typesResult = true) {
    KernelTypes row{use, {}, operands, typesResult};
    std::istringstream names(types);
    for (std::string name; names >> name;) row.types.push_back(parseDType(name).value());
    std::istringstream words(kinds);
    for (std::string kind; words >> kind;) table.emplace(kind, row);
  };
  using enum ElementUse;
  const std::string floats = " f16 f32 f64";
  const std::string numbers = "u8 i8 u16 i16 u32 i32 u64 i64" + floats;
  add("Acos Acosh Asin Asinh Atan Atanh Cosh Sinh Tan Erf Elu Selu Gelu HardSigmoid HardSwish "
      "LeakyRelu Mish PRelu Softplus Softsign ThresholdedRelu Mean Det Conv ConvTranspose "
      "AveragePool LpPool LRN GridSample GlobalAveragePool InstanceNormalization "
      "MeanVarianceNormalization",
      Computes, "f16 f32");
  add("GroupNorm", Computes, "f16 f32", {0, 1, 2});
  add("Celu", Computes, "f32");
  add("Ceil Floor Round Cos Sin Exp Log Reciprocal Sqrt Sigmoid Swish Tanh Sum Gemm Softmax "
      "LogSoftmax LpNormalization BatchNormalization LayerNormalization DeformConv",
      Computes, floats);
  add("RoiAlign", Computes, floats, {0, 1});
  add("AffineGrid", Computes, floats, {0});
  add("Add Sub Mul", Wraps, numbers);
  add("Abs Sign Div Mod Shrink", Computes, numbers);
  add("Neg", Wraps, "i8 i16 i32 i64" + floats);
  add("Relu", Compares, "i8 i32" + floats);
  add("Pow", Computes, "i32 i64" + floats, {0});
  add("Pow", Compares, "i32 i64" + floats, {1}, false);
  add("MatMul", Wraps, "u32 i32 u64 i64" + floats);
  add("Einsum", Wraps, "i32 i64" + floats);
  add("CumProd", Wraps, "u32 i32 u64 i64" + floats, {0});
  add("CumSum ReduceSum ReduceProd ReduceSumSquare", Wraps, "i32 i64" + floats, {0});
  add("ReduceMean ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp", Computes, "i32 i64" + floats,
      {0});
  add("Range", Computes, "i16 i32 i64 f32 f64");
  add("Resize", Computes, "u8 i8 i32 f16 f32", {0});
  add("DynamicQuantizeLinear", Computes, "f32", {0}, false);
  add("QuantizeLinear", Computes, "f16 f32", {0, 1}, false);
  add("DequantizeLinear", Computes, "f16 f32", {1});
  add("QLinearConv QLinearMatMul", Computes, "f32", {1, 4, 6}, false);
  add("And Or Xor Not", Computes, "bool");
  add("BitwiseNot", Wraps, "u8 i8 u16 i16 u32 i32 u64 i64");
  add("Clip Max Min", Compares, "u8 i8 u32 i32 u64 i64" + floats);
  add("ReduceMax ReduceMin", Compares, "u8 i8 i32 i64" + floats, {0});
  add("ArgMax ArgMin", Compares, "u8 i8 i32 i64" + floats, {0}, false);
  add("TopK", Compares, "u8 i8 i16 i32 i64" + floats, {0});
  add("MaxPool", Compares, "u8 i8" + floats);
  add("Hardmax MaxUnpool", Compares, "f16 f32", {0});
  add("Less LessOrEqual Greater GreaterOrEqual", Compares, numbers, {}, false);
  add("Equal", Compares, "bool " + numbers, {}, false);
  add("IsNaN", Compares, floats, {}, false);
  add("IsInf", Compares, "f32 f64", {}, false);
  add("Where", Moves, "u8 i32 i64" + floats, {1, 2});
  add("Pad", Moves, "bool u8 i8 u32 i32 u64 i64" + floats, {0, 2});
  add("Expand Tile", Moves, "bool " + numbers, {0});
  add("Trilu", Moves, "bool i32 i64" + floats, {0});
  add("DepthToSpace SpaceToDepth", Moves, "u8 i8" + floats);
  add("NonZero", Moves, "bool u8 i32 i64 f16 f32", {0}, false);
  add("Compress ReverseSequence ScatterElements ScatterND", Moves, "bool " + numbers, {0, 2});
  // OneHot has kernels only for some combinations, and these two cover its values.
  add("OneHot", Moves, "i64 f32", {2});
  add("Gather GatherElements ScatterElements", Wraps, "i32 i64", {1}, false);
  add("CumSum CumProd", Wraps, "i32 i64", {1}, false);
  add("Trilu ReverseSequence MaxUnpool", Wraps, "i64", {1}, false);
  return table;
}

/// The bits of magnitude up to which a type holds every integer.
int exactBits(DType dtype) {
  if (dtype == DType::Bool) return 1;
  if (isInteger(dtype)) return bitWidth(dtype) - (isUnsigned(dtype) ? 0 : 1);
  return dtype == DType::F64 ? 53 : 24;
}

bool canStandIn(DType wide, DType narrow, ElementUse use) {
  using enum ElementUse;
  if (wide == DType::Bool || wide == DType::F16) return false;
  if (isFloat(narrow)) return isFloat(wide) && bitWidth(wide) > bitWidth(narrow);
  if (isFloat(wide) && use != Moves && use != Compares) return false;
  const bool keepsSign = !isUnsigned(wide) || isUnsigned(narrow) || narrow == DType::Bool;
  if (keepsSign && exactBits(wide) >= exactBits(narrow)) return true;
  return (use == Moves || use == Wraps) && isInteger(wide) && bitWidth(wide) >= bitWidth(narrow);
}

ValueId loweredCast(Builder& builder, ValueId x, DType to) {
  if (const Tensor* data = builder.graph().constant(x)) return builder.constant(data->cast(to));
  Type type = builder.type(x);
  type.dtype = to;
  return builder.insert({&opNamed("opaque"), {x}, {{"to", to}}, {.kind = "Cast"}}, {type})[0];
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

Replacement castToKernelTypes(Builder& builder, const Node& node, std::string_view kind) {
  static const KernelTable kTable = cpuKernels();
  const auto [first, end] = kTable.equal_range(kind);
  if (first == end) return std::nullopt;
  ValueIds operands = node.operands;
  std::vector<Type> results;
  for (ValueId result : node.results) results.push_back(builder.type(result));
  for (auto entry = first; entry != end; ++entry) {
    const KernelTypes& kernel = entry->second;
    for (int i = 0; i < std::ssize(operands); ++i) {
      if (operands[i] == ValueId::None ||
          !(kernel.operands.empty() || contains(kernel.operands, i)))
        continue;
      const DType dtype = builder.type(operands[i]).dtype;
      if (!isComputable(dtype) || contains(kernel.types, dtype)) continue;
      const auto wide = std::ranges::find_if(
          kernel.types, [&](DType other) { return canStandIn(other, dtype, kernel.use); });
      check(wide != kernel.types.end(), "ONNX Runtime has no {} for {}, only for {}", kind, dtype,
            fmt::join(kernel.types, ", "));
      operands[i] = loweredCast(builder, operands[i], *wide);
      if (kernel.typesResult && results.at(0).dtype == dtype) results[0].dtype = *wide;
    }
  }
  if (operands == node.operands) return std::nullopt;
  ValueIds values = builder.insert({node.def, operands, node.attributes, node.origin}, results);
  const DType wanted = builder.type(node.results[0]).dtype;
  if (results[0].dtype != wanted) values[0] = loweredCast(builder, values[0], wanted);
  return values;
}

}  // namespace reaxis::onnx
